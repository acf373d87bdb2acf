package kit

import "kwhere/internal/config/userstate"

// Histories has what was typed into the prompts and fields that have a history.
func (s *Session) Histories() *userstate.Typed {
	return Keep(s, "", func() *userstate.Typed { return userstate.NewTyped(s.Settings.State, s.Settings.Name) })
}
