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
}

type prompt struct {
	Prompt
	input Input
	err   error

	// The ":" prompt also lists what matches.
	matches []*Action
	chosen  int
}

// Prompt opens a prompt.
func (s *Shell) Prompt(p Prompt) {
	s.prompt = &prompt{Prompt: p, input: Input{Placeholder: p.Placeholder}}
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
			if p.err != nil {
				s.prompt = p
			}
		}
	case p.Move != nil && (key.Type == tea.KeyUp || key.Type == tea.KeyShiftTab):
		p.Move(-1)
	case p.Move != nil && (key.Type == tea.KeyDown || key.Type == tea.KeyTab):
		p.Move(1)
	default:
		p.input.Press(key)
	}
}

func (p *prompt) render(width int) Text {
	label := Accent(p.Label + " ")
	return Spread(width, Cat(label, p.input.Render(width-label.Width(), true)), Hint("esc", "cancel"))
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
	lines := []Text{Rule(width, nil, nil)}
	for i, action := range p.matches[first : first+height] {
		var key Text
		if len(action.Keys) > 0 {
			key = Accent(KeyName(action.Keys[0]))
		}
		label := Plain(action.Label).Abridge(width - 18)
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
				s.run(*p.matches[p.chosen])
			}
			return nil
		},
	})
	p = s.prompt
	p.matches = all
}
