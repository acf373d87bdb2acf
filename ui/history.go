package ui

import (
	"slices"
	"strings"
)

// Historian is an [App] that keeps what was typed into prompts and fields. Each history has a name.
type Historian interface {
	// Recall returns a history, the newest entry last.
	Recall(history string) []string
	Remember(history, text string)
}

func (s *Shell) remember(history, text string) {
	if historian, ok := s.app.(Historian); ok && history != "" && strings.TrimSpace(text) != "" {
		historian.Remember(history, text)
	}
}

// recall steps through a history, as a shell does.
type recall struct {
	entries []string
	// back is how many entries ago the one in the input is. At 0 the input has the draft, which the user typed.
	back  int
	draft string
}

func (s *Shell) newRecall(history string) *recall {
	if historian, ok := s.app.(Historian); ok && history != "" {
		return &recall{entries: historian.Recall(history)}
	}
	return &recall{}
}

// active reports that the input has an entry as it was recalled.
func (r *recall) active(input *Input) bool {
	return r.back > 0 && input.Value() == r.entries[len(r.entries)-r.back]
}

// step goes back by 1 or forward by -1. An entry that has been edited is the new draft.
func (r *recall) step(input *Input, by int) {
	if !r.active(input) {
		r.back, r.draft = 0, input.Value()
	}
	r.back = max(min(r.back+by, len(r.entries)), 0)
	if r.back == 1 && r.entries[len(r.entries)-1] == r.draft && len(r.entries) > 1 { // it would seem that nothing happened
		r.back += by
	}
	input.Set(append(slices.Clip(r.entries), r.draft)[len(r.entries)-r.back])
	if input.Changed != nil {
		input.Changed()
	}
}
