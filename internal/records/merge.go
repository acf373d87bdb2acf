package records

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/serde/filter"
	"kwhere/kafka"
)

const (
	// pageWeight ends a page of large records early. Its partitions' queues share as much again.
	pageWeight = 8 << 20
	// cacheBytes of batches are kept from one page to the next: one of Java's size for each of 1,500 partitions.
	cacheBytes = 24 << 20
	// A partition is read in spans of offsets that grow while they yield little,
	// so that the gaps of a compacted topic take few round trips.
	minSpan, maxSpan = 16, 1 << 24
)

// Pager merges partitions by time, from any place and in either direction.
// Each partition keeps its own order, so where timestamps go back and forth no
// record is repeated or left out.
type Pager struct {
	Source  Source
	Options kafka.ReadOptions
	Filter  *filter.Filter

	times    timeRange
	progress *counters
}

// Page is a run of records, the oldest first.
type Page struct {
	Records []*Record
	// Rest is what is left of the ranges. Where a partition failed, that is all that it had left.
	Rest []kafka.Range
	// More reports that Rest is worth reading.
	More bool
	// Unread names what could not be read, of the offsets on which the page depends.
	Unread error

	read   []kafka.Range
	failed map[kafka.TopicPartition]bool
}

// readable is Rest without what the failed partitions had left.
func (p Page) readable() []kafka.Range {
	return slices.DeleteFunc(slices.Clone(p.Rest), func(r kafka.Range) bool { return p.failed[r.TopicPartition] || r.From >= r.To })
}

// First returns up to n records from the start of the ranges. Its only error is the context's.
func (p Pager) First(ctx context.Context, ranges []kafka.Range, n int) (Page, error) {
	return (&merge{Pager: p, wanted: n}).run(ctx, ranges)
}

// Last is First from the end. An old record at a partition's end, such as a replayed one, does not
// hide the newer ones before it: it is merged by the newest timestamp among the n records up to it.
func (p Pager) Last(ctx context.Context, ranges []kafka.Range, n int) (Page, error) {
	m := &merge{Pager: p, wanted: n, backwards: true, looksAhead: true}
	page, err := m.run(ctx, ranges)
	if err != nil || !page.More || len(ranges) == 1 {
		return page, err
	}
	spans := m.hiddenSpans(ctx)
	if len(spans) == 0 {
		return page, nil
	}
	return (&merge{Pager: p, wanted: n, backwards: true, looksAhead: true, firstSpans: spans}).run(ctx, ranges)
}

// hiddenSpans finds the partitions that have an unread record newer than the page's oldest,
// and returns how many offsets of each to read at once.
func (m *merge) hiddenSpans(ctx context.Context) map[kafka.TopicPartition]int64 {
	newer, _ := m.Source.offsetsAt(ctx, time.UnixMilli(m.lastTime+1)) // a failure costs only order
	spans := map[kafka.TopicPartition]int64{}
	for _, q := range m.queues {
		offset, known := newer[q.unread.TopicPartition]
		if known && !q.failed && offset < q.readFrom && q.end-q.readFrom < int64(m.wanted) {
			spans[q.unread.TopicPartition] = min(q.end-offset, int64(m.wanted))
		}
	}
	return spans
}

type merge struct {
	Pager
	backwards, looksAhead bool
	wanted                int
	firstSpans            map[kafka.TopicPartition]int64
	queues                []*queue
	page                  Page
	lastTime              int64 // by which the record taken last was merged
	coverage              coverage.Coverage
}

// queue holds a partition's next records, in the order of the merge.
type queue struct {
	unread  kafka.Range
	records []*Record
	times   []int64 // by which the records are merged
	filled  int     // len(records) after the last read
	span    int64
	failed  bool
	// Going backwards, the offsets from readFrom to end have been read.
	readFrom, end int64
}

// setTimes merges each record by its timestamp or, looking ahead, by the highest in the queue from it on.
// One in the future is not passed on, or all that follows it would hide the other partitions.
func (q *queue) setTimes(looksAhead bool) {
	now, highest := time.Now().UnixMilli(), int64(math.MinInt64)
	q.times = make([]int64, len(q.records))
	for i, r := range slices.Backward(q.records) {
		q.times[i] = max(r.Timestamp, highest)
		if looksAhead && r.Timestamp <= now {
			highest = q.times[i]
		}
	}
}

func (q *queue) readable() bool { return !q.failed && q.unread.From < q.unread.To }

func (m *merge) run(ctx context.Context, ranges []kafka.Range) (Page, error) {
	span := int64(minSpan)
	if m.Filter == nil {
		span = min(span, int64(max(m.wanted, 1)))
	}
	for _, r := range ranges {
		m.queues = append(m.queues, &queue{unread: r, span: max(span, m.firstSpans[r.TopicPartition]), readFrom: r.To, end: r.To})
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
		m.lastTime, next.records, next.times = next.times[0], next.records[1:], next.times[1:]
	}
	m.page.failed = map[kafka.TopicPartition]bool{}
	for _, q := range m.queues {
		m.page.failed[q.unread.TopicPartition] = q.failed && len(q.records) == 0
		m.page.More = m.page.More || len(q.records) > 0 || q.readable()
		if len(q.records) > 0 {
			m.putBack(&q.unread, q.records[0])
		}
		m.page.Rest = append(m.page.Rest, q.unread)
	}
	if m.backwards {
		slices.Reverse(m.page.Records)
	}
	verdict := m.coverage.Verdict()
	m.page.read, m.page.Unread = verdict.Read, verdict.Err()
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
		case best == nil, m.backwards == (q.times[0] >= best.times[0]):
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
	for r, err := range m.Source.read(ctx, readRequest{ranges, m.Options, m.progress, &m.coverage}) {
		if err == nil {
			if read == nil || read.TopicPartition != r.Batch.TopicPartition {
				read = reads[r.Batch.TopicPartition]
			}
			if m.times.contains(r.Timestamp) && r.matches(ctx, m.Filter) {
				read.add(r)
			}
			continue
		}
		if failure, ok := errors.AsType[*kafka.ReadError](err); ok && !isGap(err) {
			q := reads[failure.TopicPartition].queue
			q.failed, err = true, &kafka.ReadError{Range: q.unread, Err: failure.Err} // no more of it is tried
		}
		m.coverage.Fail(err)
	}
	for _, read := range reads {
		read.finish()
	}
	return ctx.Err()
}
