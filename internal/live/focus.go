package live

import (
	"slices"
	"sync"
)

// focus is the names of the rows on screen, which are the ones worth a costly poll.
type focus struct {
	mu    sync.Mutex
	names []string
}

// set reports whether a name is new.
func (f *focus) set(names []string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	grown := slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(f.names, name) })
	f.names = names
	return grown
}

func (f *focus) get() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.names
}
