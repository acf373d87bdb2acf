package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"kwhere/themes"
)

// Prompt asks for one line at the bottom of the screen.
type Prompt struct {
	Label, Text, Placeholder string
	// Change, if set, follows the typing. Cancel, if set, is called on escape.
	Change func(text string)
	Cancel func()
	// Submit, if set, is called on enter. An error is shown, and the prompt stays.
	Submit func(text string) error
	// Move, if set, gets the up and down keys as -1 and 1.
	Move func(step int)
	// History, if set, names the history that a submitted text goes into. The up key recalls it, unless Move needs that key.
	History string
}

type prompt struct {
	Prompt
	input  Input
	recall *recall
	err    error

	// The ":" prompt also lists what matches.
	matches []*Action
	chosen  int
}

// Prompt opens a prompt.
func (s *Shell) Prompt(p Prompt) {
	s.prompt = &prompt{Prompt: p, input: Input{Placeholder: p.Placeholder}, recall: s.newRecall(p.History)}
	input := &s.prompt.input
	input.Set(p.Text)
	if p.Change != nil {
		input.Changed = func() { p.Change(input.Value()) }
	}
}

func (p *prompt) press(s *Shell, key Key) {
	p.err = nil
	switch {
	case key.Type == tea.KeyEscape:
		s.prompt = nil
		if p.Cancel != nil {
			p.Cancel()
		}
	case key.Type == tea.KeyEnter:
		s.prompt = nil
		if p.Submit != nil {
			p.err = p.Submit(p.input.Value())
		}
		if p.err != nil {
			s.prompt = p
		} else {
			s.remember(p.History, p.input.Value())
		}
	case key.Type == tea.KeyUp && p.recalls():
		p.recall.step(&p.input, 1)
	case key.Type == tea.KeyDown && p.recall.active(&p.input):
		p.recall.step(&p.input, -1)
	case p.Move != nil && (key.Type == tea.KeyUp || key.Type == tea.KeyShiftTab):
		p.Move(-1)
	case p.Move != nil && (key.Type == tea.KeyDown || key.Type == tea.KeyTab):
		p.Move(1)
	default:
		p.input.Press(key)
	}
}

// recalls reports that the up key goes back in the history.
func (p *prompt) recalls() bool {
	return len(p.recall.entries) > 0 && p.chosen == 0 && (p.Move == nil || p.input.Value() == "" || p.recall.active(&p.input))
}

func (p *prompt) render(width int) Text {
	label, hints := Accent(p.Label+" "), Hint("esc", "cancel")
	if p.recalls() {
		hints = Join(Space(2), Hint("up", "history"), hints)
	}
	return Spread(width, Cat(label, p.input.Render(width-label.Width(), true)), hints)
}

func (p *prompt) choiceLines(width, height int) []Text {
	if p.err != nil {
		return notice{err: p.err}.render(width)
	}
	if len(p.matches) == 0 {
		return nil
	}
	height = min(height-1, len(p.matches))
	first := max(p.chosen-height+1, 0)
	inView, labelWidth := p.matches[first:first+height], width-18
	labels := make([]string, len(inView))
	for i, action := range inView {
		labels[i] = Plain(action.Label).String()
	}
	names, lines := NewNames(labels...), []Text{Rule(width, nil, nil)}
	if chosen := Strong(p.matches[p.chosen].Label); chosen.Width() > labelWidth {
		lines = slices.Concat(lines, chosen.Wrap(width), lines)
	}
	for i, action := range inView {
		var key Text
		if len(action.Keys) > 0 {
			key = Accent(KeyName(action.Keys[0]))
		}
		label := names.Abridge(Plain(action.Label), labelWidth)
		line := Cat(key.Fit(7), label.Fit(max(label.Width()+2, 22)), Dim(action.Help))
		lines = append(lines, Row(width, line, first+i == p.chosen))
	}
	return lines
}

// Row is a line of a list, marked if the cursor is on it.
func Row(width int, line Text, selected bool) Text {
	if selected {
		return Cat(Styled(themes.Accent, "▸ "), line).Fit(width).Selected()
	}
	return Cat(Space(2), line).Clip(width)
}

const commandHistory = "go to"

// openCommands offers every action and destination by name.
func (s *Shell) openCommands() {
	own, destinations := slices.Concat(s.app.Tabs(), s.actions()), s.app.Destinations()
	all := make([]*Action, 0, len(own)+len(destinations))
	seen := map[string]bool{"go to": true}
	for i, action := range own {
		if !seen[action.Label] && !isMovement(action) {
			seen[action.Label] = true
			all = append(all, &own[i])
		}
	}
	for i := range destinations {
		if !seen[destinations[i].Label] {
			all = append(all, &destinations[i])
		}
	}
	index := newActionIndex(all)
	var p *prompt
	s.Prompt(Prompt{
		Label: ":", Placeholder: "a screen, an action, a topic or a group",
		Change: func(text string) { p.matches, p.chosen = index.matching(strings.TrimSpace(text)), 0 },
		Move:   func(step int) { p.chosen = max(min(p.chosen+step, len(p.matches)-1), 0) },
		Submit: func(text string) error {
			switch {
			case text == "q":
				s.Quit()
			case len(p.matches) == 0:
				s.Notify(Warning("nothing is called " + text + ": ? lists the actions"))
			default:
				// The label, since the letters that were typed may match something else tomorrow.
				s.remember(commandHistory, p.matches[p.chosen].Label)
				s.run(*p.matches[p.chosen])
			}
			return nil
		},
	})
	p = s.prompt
	p.matches, p.recall = all, s.newRecall(commandHistory)
}
