package records

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// hitSet counts a search's hits and keeps the newest. All of a scan's workers share it.
type hitSet struct {
	mu     sync.Mutex
	hits   Hits
	bounds Bounds
	topics map[string]bool // that have a hit
	kept   []*Record
	weight int
	// floor is the newest hit that had to go: none older is worth keeping.
	floor *Record
	// spans reach from each partition's first hit past its last. counted is their state when the present run began:
	// a run may read again the batch within which the last one ended, or offsets that were held back.
	spans, counted map[kafka.TopicPartition]kafka.Range
}

func byTime(a, b *Record) int {
	return cmp.Or(cmp.Compare(a.Timestamp, b.Timestamp), a.Batch.Compare(b.Batch.TopicPartition), cmp.Compare(a.Offset, b.Offset))
}

func (s *hitSet) begin(selection Selection, span Span, bounds Bounds) {
	s.update(func(h *Hits) {
		h.Selection, h.Span, s.bounds = selection, span, bounds
		s.topics, s.spans = map[string]bool{}, map[kafka.TopicPartition]kafka.Range{}
	})
}

func (s *hitSet) resume(change func(*Hits)) {
	s.update(func(h *Hits) {
		s.counted = maps.Clone(s.spans)
		change(h)
	})
}

func (s *hitSet) update(change func(*Hits)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.hits)
}

func (s *hitSet) Flush() error { return nil }

func (s *hitSet) Add(r *Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	which, from := r.Batch.TopicPartition, s.hits.Span.From
	if r.Offset < s.counted[which].To || from.Kind == when.Offset && r.Offset < from.Offset {
		return nil
	}
	span, known := s.spans[which]
	if !known {
		span, s.topics[which.Topic] = kafka.Range{TopicPartition: which, From: r.Offset}, true
		s.hits.InTopics = len(s.topics)
	}
	span.From, span.To = min(span.From, r.Offset), max(span.To, r.Offset+1)
	s.spans[which] = span
	s.hits.Found++
	if s.hits.Following {
		s.hits.Arrived++
	}
	if s.floor != nil && byTime(r, s.floor) < 0 {
		return nil
	}
	s.kept, s.weight = append(s.kept, r.clone()), s.weight+r.weight()
	if len(s.kept) > 2*windowRows || s.weight > windowWeight+pageWeight {
		s.settle()
	}
	return nil
}

func (s *hitSet) settle() {
	slices.SortFunc(s.kept, byTime)
	drop := 0
	for ; len(s.kept)-drop > 1 && (len(s.kept)-drop > windowRows || s.weight > windowWeight); drop++ {
		s.floor, s.weight = s.kept[drop], s.weight-s.kept[drop].weight()
	}
	s.kept = slices.Delete(s.kept, 0, drop)
}

func (s *hitSet) snapshot() (Hits, []*Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle()
	return s.hits, slices.Clone(s.kept)
}

// around returns bounds that hold every hit so far.
func (s *hitSet) around() Bounds {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Bounds{Ranges: slices.Collect(maps.Values(s.spans)), times: s.bounds.times, topics: s.bounds.topics, extents: s.bounds.extents}
}
