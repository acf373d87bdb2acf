package live

import (
	"slices"
	"sync"
)

// Focus is the names of the rows on screen, which are the ones worth a costly poll.
type Focus struct {
	mu    sync.Mutex
	names []string
}

// Set replaces the names, and reports whether any is new.
func (f *Focus) Set(names []string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	grown := slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(f.names, name) })
	f.names = names
	return grown
}

// Get returns the names.
func (f *Focus) Get() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.names
}
