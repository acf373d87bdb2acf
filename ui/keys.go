package ui

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"
)

func (s *Shell) press(key Key) {
	if key.Type == tea.KeyRunes && len(key.Runes) > 1 && !key.Paste {
		// Fast typing arrives as one message.
		for _, r := range key.Runes {
			s.press(Key{Type: tea.KeyRunes, Runes: []rune{r}})
		}
		return
	}
	if key.Alt && key.Type == tea.KeyRunes && s.typing() == nil || key.Alt && key.Type == tea.KeyEscape {
		// So does a key that follows escape closely.
		s.press(Key{Type: tea.KeyEscape})
		key.Alt = false
	}
	s.notice = notice{}
	switch {
	case key.Type == tea.KeyCtrlC:
		s.Quit()
	case s.dialog != nil:
		s.dialog.press(s, key)
	case s.prompt != nil:
		s.prompt.press(s, key)
	default:
		s.dispatch(key)
	}
}

func (s *Shell) dispatch(key Key) {
	field := s.typing()
	action, bound := find(s.actions(), key.String())
	switch {
	case field != nil && (printable(key) || !bound):
		field.Press(key)
	case bound && !key.Paste: // pasted text must never act as commands
		s.run(action)
	}
}

func printable(key Key) bool {
	return !key.Alt && (key.Type == tea.KeyRunes || key.Type == tea.KeySpace)
}

func (s *Shell) typing() *Input {
	if typist, ok := s.Top().(Typist); ok {
		return typist.Typing()
	}
	return nil
}

func (s *Shell) run(action Action) {
	if why := s.unavailable(action); why != "" {
		s.Notify(Warning(action.Label + " is unavailable: " + why))
		return
	}
	action.Run()
}

func (s *Shell) unavailable(action Action) string {
	if action.Writes && s.app.ReadOnly() {
		return "read-only mode is on"
	}
	return action.Unavailable
}

func (s *Shell) actions() []Action { return slices.Concat(s.Top().Actions(), s.GlobalActions()) }

// GlobalActions are those that apply on every screen.
func (s *Shell) GlobalActions() []Action {
	tabs := s.app.Tabs()
	for i := range tabs {
		tabs[i].Quiet = true
	}
	leave := Action{Keys: []string{"q"}, Label: "quit", Help: "quit, from a top-level screen", Run: s.Quit, Quiet: true}
	if len(s.stack) > 1 {
		leave = Action{Keys: []string{"esc", "q"}, Label: "back", Run: s.Back}
	}
	return slices.Concat(tabs, s.app.Actions(), []Action{
		leave,
		{Keys: []string{":"}, Label: "go to", Help: "find a screen, an action, a topic or a group by name", Run: s.openCommands},
		{Keys: []string{"?", "f1"}, Label: "help", Run: s.openHelp, Quiet: true},
		{Keys: []string{"ctrl+c"}, Label: "quit", Run: s.Quit, Quiet: true},
	})
}

// KeyName is how a key is written for the user.
func KeyName(key string) string {
	if name, ok := keyNames[key]; ok {
		return name
	}
	return key
}

var keyNames = map[string]string{" ": "space", "up": "↑", "down": "↓", "left": "←", "right": "→"}
