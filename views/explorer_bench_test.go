package views

import (
	"fmt"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"kwhere/internal/demo/sim"
	"kwhere/kafka"
	"kwhere/ui"
)

// BenchmarkKeyToFrame runs at 100,000 partitions and 2,000 groups. Each case
// presses its keys over and over, and one key with its frame is one operation.
func BenchmarkKeyToFrame(b *testing.B) {
	cluster, settings := simulate(b, sim.Options{EmptyTopics: 10_000})
	client := kafka.NewClient(kafka.Config{Brokers: cluster.Brokers})
	defer client.Close()
	for i := range 2000 {
		read := kafka.TopicPartition{Topic: fmt.Sprintf("topic-%05d", i)}
		check(b, client.SetCommits(b.Context(), fmt.Sprintf("group-%04d", i), kafka.Offsets{read: 0}))
	}
	screen, x := explore(b, settings)
	screen.Resize(160, 48)
	screen.WaitFor("100,000 partitions", "group-0000")

	letter := func(r rune) ui.Key { return ui.Key{Type: tea.KeyRunes, Runes: []rune{r}} }
	down, up := ui.Key{Type: tea.KeyDown}, ui.Key{Type: tea.KeyUp}
	erase, escape := ui.Key{Type: tea.KeyBackspace}, ui.Key{Type: tea.KeyEscape}
	for _, list := range []struct{ name, key, loaded string }{{"topics", "1", "topic-00030"}, {"groups", "2", "group-0030"}} {
		screen.Press("esc", "esc", list.key)
		screen.WaitFor(list.loaded) // only here: a sort takes that row off the screen
		for _, c := range []struct {
			name   string
			before []string
			keys   []ui.Key
		}{
			{"move", nil, []ui.Key{down, up}},
			{"filter", []string{"/"}, []ui.Key{letter('o'), letter('p'), erase, erase}},
			{"open the prompt", nil, []ui.Key{letter(':'), escape}},
			{"type at the prompt", []string{":"}, []ui.Key{letter('o'), letter('p'), letter('1'), erase, erase, erase}},
			{"sort", nil, []ui.Key{letter('>'), letter('~')}},
		} {
			b.Run(list.name+"/"+c.name, func(b *testing.B) {
				screen.Press("esc", "esc", list.key)
				screen.Press(c.before...)
				for i := 0; b.Loop(); i++ {
					x.shell.Update(c.keys[i%len(c.keys)])
					x.shell.View()
				}
			})
		}
	}
}
