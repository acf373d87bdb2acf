package filter

// KeyOnly returns a filter with only f's condition on the key, and doubts of its own. It is nil if f has no such condition.
func (f *Filter) KeyOnly() *Filter {
	if f == nil || f.key == nil {
		return nil
	}
	return &Filter{key: f.key, decoder: f.decoder}
}
