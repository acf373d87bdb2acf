package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/serde/filter"
)

// Hits are what a search has found so far.
type Hits struct {
	// Rows are the newest hits that fit in a window, the oldest first.
	Rows []*Row
	// Found counts all hits.
	Found    int64
	Progress Progress
	// Done is set in the last report, and Stopped if that came before the end.
	Done, Stopped bool
	// Unread and Doubts are why "no hit" may not mean "not there". Trouble is what holds the search up.
	Unread, Trouble error
	Doubts          filter.Doubts

	verdict coverage.Verdict // once done
}

// Complete reports that every record was read and judged.
func (h Hits) Complete() bool { return h.Done && !h.Stopped && h.verdict.Whole() }

// Search reads the whole source, and reports as it goes. A key, if the filter has one, says where to look first.
func (b Browser) Search(ctx context.Context, f *filter.Filter, key []byte, publish func(Hits)) {
	bounds, err := b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil {
		publish(Hits{Done: true, Stopped: true, Unread: err})
		return
	}
	s := &search{}
	scan := Scan{Source: b.Source, Bounds: bounds, Options: b.options(), Filter: f, Key: key}
	scan.Trouble = func(err error) { s.update(func(h *Hits) { h.Trouble = err }) }

	started := time.Now()
	decoded := map[*Record]*Row{}
	repeatDuring(func() {
		err := scan.Run(ctx, func() Sink { return s })
		unread := scan.Coverage.Failures()
		for _, note := range f.Doubts().Notes() {
			scan.Coverage.Fail(errors.New(note))
		}
		s.update(func(h *Hits) {
			h.Done, h.Stopped, h.Trouble, h.Unread, h.verdict = true, err != nil, nil, unread, scan.Coverage.Verdict()
		})
	}, func() {
		hits, records := s.snapshot()
		hits.Progress, hits.Doubts = scan.Progress(started), f.Doubts()
		if !hits.Done {
			hits.Unread = scan.Coverage.Failures()
		}
		known := decoded
		decoded = make(map[*Record]*Row, len(records))
		for _, r := range records {
			decoded[r] = known[r]
			if decoded[r] == nil {
				decoded[r] = b.decode(ctx, []*Record{r})[0]
			}
			hits.Rows = append(hits.Rows, decoded[r])
		}
		publish(hits)
	})
}

// search is the sink of all of a scan's workers.
type search struct {
	mu     sync.Mutex
	hits   Hits
	kept   []*Record
	weight int
	// floor is the newest hit that had to go: none older is worth keeping.
	floor *Record
}

func byTime(a, b *Record) int {
	return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), cmp.Compare(a.Batch.Partition, b.Batch.Partition), cmp.Compare(a.Offset, b.Offset))
}

func (s *search) update(change func(*Hits)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.hits)
}

func (s *search) Flush() error { return nil }

func (s *search) Add(r *Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hits.Found++
	if s.floor != nil && byTime(r, s.floor) < 0 {
		return nil
	}
	s.kept, s.weight = append(s.kept, r.clone()), s.weight+r.weight()
	if len(s.kept) > 2*windowRows || s.weight > windowWeight+pageWeight {
		s.settle()
	}
	return nil
}

func (s *search) settle() {
	slices.SortFunc(s.kept, byTime)
	drop := 0
	for ; len(s.kept)-drop > 1 && (len(s.kept)-drop > windowRows || s.weight > windowWeight); drop++ {
		s.floor, s.weight = s.kept[drop], s.weight-s.kept[drop].weight()
	}
	s.kept = slices.Delete(s.kept, 0, drop)
}

func (s *search) snapshot() (Hits, []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	return s.hits, slices.Clone(s.kept)
}
