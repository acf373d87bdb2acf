package browse

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"kwhere/internal/serde/filter"
	"kwhere/kafka"
)

const (
	// pageWeight ends a page of large records early. Its partitions' queues share as much again.
	pageWeight = 8 << 20
	// A partition is read in spans of offsets that grow while they yield little,
	// so that the gaps of a compacted topic take few round trips.
	firstSpan, longestSpan = 16, 1 << 24
)

// Pager merges partitions by time, from any place and in either direction.
// Each partition keeps its own order, so where timestamps go back and forth no
// record is repeated or left out.
type Pager struct {
	Source  Source
	Options kafka.ReadOptions
	Filter  *filter.Filter

	progress *counters
}

// Page is a run of records, the oldest first.
type Page struct {
	Records []*Record
	// Rest is what is left of the ranges. Where a partition failed, that is all that it had left.
	Rest []kafka.Range
	// More reports that Rest is worth reading.
	More bool
	// Unread names what could not be read.
	Unread []error
}

// First returns up to n records from the start of the ranges. Its only error is the context's.
func (p Pager) First(ctx context.Context, ranges []kafka.Range, n int) (Page, error) {
	return (&merge{Pager: p, wanted: n}).run(ctx, ranges)
}

// Last is First from the end.
func (p Pager) Last(ctx context.Context, ranges []kafka.Range, n int) (Page, error) {
	page, err := (&merge{Pager: p, wanted: n, backwards: true}).run(ctx, ranges)
	slices.Reverse(page.Records)
	return page, err
}

type merge struct {
	Pager
	backwards bool
	wanted    int
	queues    []*queue
	page      Page
}

// queue holds a partition's next records, in the order of the merge.
type queue struct {
	unread  kafka.Range
	records []*Record
	filled  int // len(records) after the last read
	span    int64
	failed  bool
}

func (q *queue) readable() bool { return !q.failed && q.unread.From < q.unread.To }

func (m *merge) run(ctx context.Context, ranges []kafka.Range) (Page, error) {
	for _, r := range ranges {
		m.queues = append(m.queues, &queue{unread: r, span: firstSpan})
	}
	for weight := 0; len(m.page.Records) < m.wanted && weight < pageWeight; {
		next, starved := m.next()
		if starved {
			if err := m.refill(ctx); err != nil {
				return Page{}, err
			}
			continue
		}
		if next == nil {
			break
		}
		m.page.Records, weight = append(m.page.Records, next.records[0]), weight+next.records[0].weight()
		next.records = next.records[1:]
	}
	for _, q := range m.queues {
		m.page.More = m.page.More || len(q.records) > 0 || q.readable()
		if len(q.records) > 0 {
			m.putBack(&q.unread, q.records[0])
		}
		m.page.Rest = append(m.page.Rest, q.unread)
	}
	return m.page, nil
}

// putBack widens a range to take in a record again.
func (m *merge) putBack(unread *kafka.Range, r *Record) {
	if m.backwards {
		unread.To = r.Offset + 1
	} else {
		unread.From = r.Offset
	}
}

// next picks the queue whose record comes next, unless that depends on one that has to be read first.
func (m *merge) next() (best *queue, starved bool) {
	for _, q := range m.queues {
		switch {
		case len(q.records) == 0 && q.readable():
			return nil, true
		case len(q.records) == 0:
		case best == nil, m.backwards == (q.records[0].Timestamp >= best.records[0].Timestamp):
			best = q
		}
	}
	return best, false
}

// refill reads on in every partition that is running low, so that a page takes few round trips.
func (m *merge) refill(ctx context.Context) error {
	reads := map[kafka.TopicPartition]*spanRead{}
	var ranges []kafka.Range
	for _, q := range m.queues {
		if q.readable() && len(q.records) <= q.filled/2 {
			read := m.newSpanRead(q)
			reads[q.unread.TopicPartition], ranges = read, append(ranges, read.Range)
		}
	}
	var read *spanRead
	for r, err := range m.Source.read(ctx, ranges, m.Options, cmp.Or(m.progress, new(counters))) {
		if err == nil {
			if read == nil || read.TopicPartition != r.Batch.TopicPartition {
				read = reads[r.Batch.TopicPartition]
			}
			if r.matches(ctx, m.Filter) {
				read.add(r)
			}
			continue
		}
		m.page.Unread = append(m.page.Unread, err)
		if failure, ok := errors.AsType[*kafka.ReadError](err); ok && !isGap(err) {
			reads[failure.TopicPartition].queue.failed = true
		}
	}
	for _, read := range reads {
		read.finish()
	}
	return ctx.Err()
}

// spanRead is one read of one partition. Of the records in its span it keeps those that are due first.
type spanRead struct {
	kafka.Range
	*merge
	queue        *queue
	kept         []*Record
	weight, room int
	cut          bool
}

func (m *merge) newSpanRead(q *queue) *spanRead {
	read := &spanRead{Range: q.unread, merge: m, queue: q, room: pageWeight / len(m.queues)}
	if m.backwards {
		read.From = max(read.From, read.To-q.span)
	} else {
		read.To = min(read.To, read.From+q.span)
	}
	return read
}

func (s *spanRead) add(r *Record) {
	s.kept, s.weight = append(s.kept, r.clone()), s.weight+r.weight()
	for len(s.kept) > 1 && (len(s.kept) > s.wanted || s.weight > s.room) {
		if s.cut = true; !s.backwards {
			s.kept, s.To, r.enough = s.kept[:len(s.kept)-1], r.Offset, true
			return
		}
		s.From, s.weight = s.kept[0].Offset+1, s.weight-s.kept[0].weight()
		s.kept[0], s.kept = nil, s.kept[1:]
	}
}

func (s *spanRead) finish() {
	q := s.queue
	if q.failed {
		return
	}
	if s.backwards {
		slices.Reverse(s.kept)
		q.unread.To = s.From
	} else {
		q.unread.From = s.To
	}
	q.records = append(q.records, s.kept...)
	q.filled, q.span = len(q.records), s.To-s.From
	if !s.cut && 4*s.weight < s.room && len(s.kept) < s.wanted {
		q.span = min(4*q.span, longestSpan)
	}
}
