package browse

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"kwhere/internal/serde/filter"
	"kwhere/kafka"
)

// Hits are what a search has found so far.
type Hits struct {
	// Rows are the newest hits that fit in a window, the oldest first.
	Rows []*Row
	// Found counts all hits.
	Found    int64
	Progress Progress
	// Held counts the offsets behind open transactions, which were not searched.
	Held int64
	// Done is set in the last report, and Stopped if that came before the end.
	Done, Stopped bool
	// Unread and Doubts are why "no hit" may not mean "not there". Trouble is what holds the search up.
	Unread, Trouble error
	Doubts          filter.Doubts
}

// Complete reports that every record was read and judged.
func (h Hits) Complete() bool {
	return h.Done && !h.Stopped && h.Unread == nil && h.Doubts.Undecoded == 0 && h.Doubts.Failed == 0
}

// Search reads the whole source, and reports as it goes. A key, if the filter has one, says where to look first.
func (b Browser) Search(ctx context.Context, f *filter.Filter, key []byte, publish func(Hits)) {
	bounds, err := b.Source.Bounds(ctx, b.Uncommitted)
	if err != nil {
		publish(Hits{Done: true, Stopped: true, Unread: err})
		return
	}
	s := &search{hits: Hits{Unread: bounds.Missing, Held: bounds.Held}}
	scan := Scan{Source: b.Source, Bounds: bounds, Options: b.options(), Filter: f, Key: key}
	scan.Unread = func(err error) { s.update(func(h *Hits) { h.Unread = firstFew(h.Unread, err) }) }
	scan.Trouble = func(err error) { s.update(func(h *Hits) { h.Trouble = err }) }

	started := time.Now()
	decoded := map[*Record]*Row{}
	repeatDuring(func() {
		err := scan.Run(ctx, func() Sink { return s })
		s.update(func(h *Hits) { h.Done, h.Stopped, h.Trouble = true, err != nil, nil })
	}, func() {
		hits, records := s.snapshot()
		hits.Progress, hits.Doubts = scan.Progress(started), f.Doubts()
		known := decoded
		decoded = make(map[*Record]*Row, len(records))
		for _, r := range records {
			if decoded[r] = known[r]; decoded[r] == nil {
				decoded[r] = b.decode(ctx, []*Record{r})[0]
			}
			hits.Rows = append(hits.Rows, decoded[r])
		}
		publish(hits)
	})
}

// firstFew keeps a badly damaged log from piling up errors.
func firstFew(known, another error) error {
	const most = 100
	if partial, ok := errors.AsType[*kafka.PartialError](known); ok && len(partial.Failures) >= most {
		return known
	}
	return kafka.Partial(known, another)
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
	if s.hits.Found++; s.floor != nil && byTime(r, s.floor) < 0 {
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
