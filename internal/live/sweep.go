package live

import "sync"

// Sweep tracks a read of all the rows of a long list, which a sort needs. Without one, a feed
// reads only the rows in its [Focus]. The zero value is ready, and is safe for concurrent use.
type Sweep struct {
	mu          sync.Mutex
	wanted      bool
	done, total int
	// complete is the version of the first snapshot that has all rows, or 0.
	complete uint64
}

// SweepProgress is how far the first read of all rows has got.
type SweepProgress struct {
	// Running is false before all rows are wanted, and after they have been read.
	Running     bool
	Done, Total int
}

// Want starts or ends the sweep, and reports whether this call started it.
func (s *Sweep) Want(wanted bool) (started bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wanted == s.wanted {
		return false
	}
	s.wanted, s.complete, s.done, s.total = wanted, 0, 0, 0
	return wanted
}

// Wanted reports whether all rows are to be read.
func (s *Sweep) Wanted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.wanted
}

// Advance notes how many rows the present read has covered.
func (s *Sweep) Advance(done, total int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.done, s.total = done, total
}

// Finish is called by a poll that has read all rows, before it publishes them. version is the feed's present one.
func (s *Sweep) Finish(version uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.complete == 0 {
		s.complete = version + 1
	}
}

// Progress is as of the feed's snapshot with that version.
func (s *Sweep) Progress(version uint64) SweepProgress {
	s.mu.Lock()
	defer s.mu.Unlock()
	return SweepProgress{Running: s.wanted && (s.complete == 0 || version < s.complete), Done: s.done, Total: s.total}
}
