package ui

import (
	"cmp"
	"strings"

	"kwhere/themes"
)

func (s *Shell) openHelp() {
	width := min(s.width-6, 96)
	var body []Text
	section := func(title string, actions []Action) {
		if len(actions) == 0 {
			return
		}
		if body != nil {
			body = append(body, nil)
		}
		body = append(body, Styled(themes.Header, title))
		keyWidth := 0
		for _, action := range actions {
			keyWidth = max(keyWidth, Plain(action.KeyNames()).Width()+2)
		}
		for _, action := range actions {
			what := Plain(action.Description())
			if why := s.unavailable(action); why != "" {
				what = Dim(what.String() + " (unavailable: " + why + ")")
			}
			body = append(body, Hang(width, Accent(action.KeyNames()).Fit(keyWidth), what)...)
		}
	}
	var own, moves []Action
	for _, action := range s.Top().Actions() {
		if isMovement(action) {
			moves = append(moves, action)
		} else {
			own = append(own, action)
		}
	}
	section("This screen", own)
	section("Moving", moves)
	section("Everywhere", s.GlobalActions())
	s.Ask(&Dialog{Title: "Keys", Body: body, Width: width})
}

// Description is the label, with the help if there is one.
func (a Action) Description() string {
	if a.Help == "" || strings.HasPrefix(a.Help, a.Label) {
		return cmp.Or(a.Help, a.Label)
	}
	return a.Label + ": " + a.Help
}

// KeyNames says how to run the action: its keys, or what to type at the prompt.
func (a Action) KeyNames() string {
	if len(a.Keys) == 0 {
		return ":" + a.Label
	}
	names := make([]string, len(a.Keys))
	for i, key := range a.Keys {
		names[i] = KeyName(key)
	}
	return strings.Join(names, " ")
}
