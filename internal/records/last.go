package records

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kwhere/kafka"
)

const lastPageSize = 5000

// Last gives the sink the newest n records by timestamp, of those that are among the last n of their
// partitions. Partitions are merged by time, and each keeps its own order.
func (s *Scan) Last(ctx context.Context, n int, sink Sink) error {
	return s.last(ctx, newNewest(n, s.Bounds.Ranges), sink)
}

func (s *Scan) last(ctx context.Context, set *newest, sink Sink) error {
	defer set.spool.close()
	s.fail(s.Bounds.Missing)
	ranges := slices.Clone(s.Bounds.Ranges)
	ends := boundary{}
	for _, r := range s.awaitHeld(ctx) {
		ends[r.TopicPartition] = r.To
	}
	for i, r := range ranges {
		ranges[i].To = max(r.To, ends[r.TopicPartition])
	}

	l := &lastRead{Scan: s, set: set, options: s.Bounds.readOptions(s.Options), cache: kafka.NewCache(cacheBytes)}
	l.options.Follow = false
	var err error
	if int64(set.wanted) >= countOffsets(ranges) {
		err = l.giveMerged(ctx, set.open(ranges), sink)
	} else {
		err = l.findNewest(ctx, ranges)
		if err == nil {
			err = l.giveNewest(ctx, ranges, sink)
		}
	}
	if err == nil {
		s.checkUnchanged(ctx)
	}
	return cmp.Or(sink.Flush(), err, ctx.Err())
}

// lastRead is one call of [Scan.Last].
type lastRead struct {
	*Scan
	set     *newest
	options kafka.ReadOptions
	cache   *kafka.Cache
	// offsetsRead and recordsRead add up the spans.
	offsetsRead, recordsRead int64
}

// page reads one page from either end, and adds it to the scan's coverage.
func (l *lastRead) page(ctx context.Context, ranges []kafka.Range, n int, backwards bool) (Page, error) {
	pager := Pager{Source: l.Source, Options: l.options, Filter: l.Filter, times: l.Bounds.times, progress: &l.counters}
	pager.Options.Cache = l.cache
	m := &merge{Pager: pager, wanted: n, backwards: backwards, firstSpans: map[kafka.TopicPartition]int64{}}
	if !backwards { // every offset will be needed
		for _, r := range ranges {
			m.firstSpans[r.TopicPartition] = int64(2 * n / len(ranges))
		}
	}
	page, err := m.run(ctx, ranges)
	l.Coverage.Want(page.read...)
	l.Coverage.Pass(page.read...)
	l.fail(page.Unread)
	return page, err
}

// findNewest first takes n records off the partitions' ends. The time index then tells which partitions still hold a record
// that is as new as the oldest of those, and they are read on until none does. How far each step reads is a guess, on which
// only the cost depends.
func (l *lastRead) findNewest(ctx context.Context, ranges []kafka.Range) error {
	set, lookedUp := l.set, false
	ranges, err := l.readLikelySpans(ctx, set.open(ranges))
	for ranges = set.open(ranges); len(ranges) > 0 && err == nil; ranges = set.open(ranges) {
		switch {
		case set.full() && !lookedUp:
			lookedUp = true
			set.settle()
			firsts, _ := l.Source.offsetsAt(ctx, time.UnixMilli(set.floor.timestamp)) // where it fails, more is read
			for i, r := range ranges {
				ranges[i].From = max(r.From, firsts[r.TopicPartition])
			}
		case l.dense():
			lookedUp = false
			ranges, err = l.readSpans(ctx, ranges, l.nextSpan(len(ranges)))
		default:
			ranges, err = l.readPage(ctx, ranges)
		}
	}
	set.settle()
	return err
}

// readPage suits matches and the records of a compacted topic, of which nobody knows how many offsets they take.
func (l *lastRead) readPage(ctx context.Context, ranges []kafka.Range) (rest []kafka.Range, _ error) {
	room := l.set.wanted
	if !l.set.full() {
		room -= len(l.set.entries)
	}
	page, err := l.page(ctx, ranges, min(room, lastPageSize), true)
	for _, r := range slices.Backward(page.Records) {
		l.set.add(r)
	}
	return page.readable(), err
}

// giveNewest reads the records a second time if the spool could not keep them.
func (l *lastRead) giveNewest(ctx context.Context, ranges []kafka.Range, sink Sink) error {
	if !l.set.spool.lost {
		return l.set.give(ctx, sink)
	}
	firsts := map[int32]int64{}
	for _, e := range l.set.entries {
		if first, found := firsts[e.partition]; !found || e.offset < first {
			firsts[e.partition] = e.offset
		}
	}
	var again []kafka.Range
	for _, r := range ranges {
		if first, found := firsts[l.set.numbers[r.TopicPartition]]; found {
			again = append(again, kafka.Range{TopicPartition: r.TopicPartition, From: first, To: r.To})
		}
	}
	return l.giveMerged(ctx, again, sink)
}

// giveMerged gives the sink the records of the ranges that are new enough for the set.
func (l *lastRead) giveMerged(ctx context.Context, ranges []kafka.Range, sink Sink) error {
	give := func(r *Record) error {
		if !l.set.admits(l.set.entryOf(r)) {
			return nil
		}
		return sink.Add(r)
	}
	if len(ranges) == 1 {
		return l.stream(ctx, ranges, give, func(failure *kafka.ReadError) { l.fail(failure) })
	}
	for len(ranges) > 0 {
		page, err := l.page(ctx, ranges, lastPageSize, false)
		if err != nil {
			return err
		}
		for _, r := range page.Records {
			if err := give(r); err != nil {
				return err
			}
		}
		ranges = page.readable()
	}
	return nil
}
