package views

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestEachTopicKeepsItsFormatAmongOthers(t *testing.T) {
	r := newRecordsRig(t, 1)
	check(t, r.sim.CreateTopic("invoices", 1, nil))
	// As an int, AAAA is 1094795585.
	r.write(&kgo.Record{Key: []byte("k"), Value: []byte("AAAA")}, &kgo.Record{Key: []byte("k"), Value: []byte("AAAA")},
		&kgo.Record{Topic: "invoices", Value: []byte("AAAA")})
	follow(r.Driver, []string{"?invoices", "m", "?k AAAA", "d", "=int", "enter", "?k 1094795585"})
	follow(r.Driver, []string{"t", "?expires", "?1094795585", "esc", "J", "?journey", "?1094795585", "1"})
	withoutCommand := func() {
		t.Helper()
		r.Press("ctrl+e")
		if got := r.WaitFor("CSV"); strings.Contains(got, "copy command") {
			t.Errorf("a command would read both topics in one format:\n%s", got)
		}
		r.Press("esc")
	}

	r.Press("g", " ", " ")
	follow(r.Driver, []string{"#", "?a bar", "b", "=.value", "enter", "?2 groups", "?in its own format", "?1094795585 2", "?AAAA 1"})
	withoutCommand()
	follow(r.Driver, []string{"b", "ctrl+u tab tab", "=.value == 1094795585", "enter", "?2 records", "?exact"})
	follow(r.Driver, []string{"enter", "?2 hits", "?searched in"})
	withoutCommand()

	follow(r.Driver, []string{"1", ":invoices", "m", "?AAAA", "d", "=int", "enter", "?1094795585", "1"})
	follow(r.Driver, []string{"F", "=1094795585", "enter", "?3 hits", "?searched in", "?values as int", "ctrl+e", "?--value-format"})
}
