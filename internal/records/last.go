package records

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"kwhere/kafka"
)

const (
	lastPageSize = 5000
	// lastWeight is how much of the newest records is kept in memory. More are read a second time.
	lastWeight = 32 << 20
)

// Last gives the sink the newest n records by timestamp, of those that are among the last n of their
// partitions. Partitions are merged by time, and each keeps its own order.
func (s *Scan) Last(ctx context.Context, n int, sink Sink) error {
	s.fail(s.Bounds.Missing)
	ranges := slices.Clone(s.Bounds.Ranges)
	ends := boundary{}
	for _, r := range s.awaitHeld(ctx) {
		ends[r.TopicPartition] = r.To
	}
	for i, r := range ranges {
		ranges[i].To = max(r.To, ends[r.TopicPartition])
	}

	set := &newest{wanted: n, seen: map[kafka.TopicPartition]int{}}
	var err error
	if int64(n) >= countOffsets(ranges) {
		err = s.pageForwards(ctx, ranges, set, sink)
	} else {
		err = s.findNewest(ctx, ranges, set)
		if err == nil {
			err = s.giveNewest(ctx, ranges, set, sink)
		}
	}
	if err == nil {
		s.checkUnchanged(ctx)
	}
	return cmp.Or(sink.Flush(), err, ctx.Err())
}

// page reads one page from either end, and adds it to the scan's coverage.
func (s *Scan) page(ctx context.Context, ranges []kafka.Range, n int, backwards bool) (Page, error) {
	pager := Pager{Source: s.Source, Options: s.Bounds.readOptions(s.Options), Filter: s.Filter,
		times: s.Bounds.times, progress: &s.counters}
	pager.Options.Follow = false
	page, err := (&merge{Pager: pager, wanted: n, backwards: backwards}).run(ctx, ranges)
	s.Coverage.Want(page.read...)
	s.Coverage.Pass(page.read...)
	s.fail(page.Unread)
	return page, err
}

// findNewest first takes n records off the partitions' ends. If timestamps are in order, those are the
// answer. Otherwise the time index tells which partitions still hold a record that is as new as they.
func (s *Scan) findNewest(ctx context.Context, ranges []kafka.Range, set *newest) error {
	looked := false
	for ranges = set.open(ranges); len(ranges) > 0; ranges = set.open(ranges) {
		room := set.wanted - len(set.entries)
		if room <= 0 {
			room = set.wanted
		}
		if len(set.entries) >= set.wanted && !looked {
			looked = true
			set.settle()
			firsts, _ := s.Source.offsetsAt(ctx, time.UnixMilli(set.floor.timestamp)) // where it fails, more is read
			for i, r := range ranges {
				ranges[i].From = max(r.From, firsts[r.TopicPartition])
			}
			continue
		}
		page, err := s.page(ctx, ranges, min(room, lastPageSize), true)
		if err != nil {
			return err
		}
		for _, r := range slices.Backward(page.Records) {
			set.add(r)
		}
		ranges = page.readable()
	}
	set.settle()
	return nil
}

func (s *Scan) giveNewest(ctx context.Context, ranges []kafka.Range, set *newest, sink Sink) error {
	if set.weight <= lastWeight {
		for _, r := range set.merged() {
			if err := sink.Add(r); err != nil {
				return err
			}
		}
		return nil
	}
	firsts := boundary{}
	for _, e := range set.entries {
		if first, found := firsts[e.partition]; !found || e.offset < first {
			firsts[e.partition] = e.offset
		}
	}
	var again []kafka.Range
	for _, r := range ranges {
		if first, found := firsts[r.TopicPartition]; found {
			again = append(again, kafka.Range{TopicPartition: r.TopicPartition, From: first, To: r.To})
		}
	}
	return s.pageForwards(ctx, again, set, sink)
}

// pageForwards gives the sink the records of the ranges that are new enough for the set.
func (s *Scan) pageForwards(ctx context.Context, ranges []kafka.Range, set *newest, sink Sink) error {
	for len(ranges) > 0 {
		page, err := s.page(ctx, ranges, lastPageSize, false)
		if err != nil {
			return err
		}
		for _, r := range page.Records {
			if !set.admits(entryOf(r)) {
				continue
			}
			if err := sink.Add(r); err != nil {
				return err
			}
		}
		ranges = page.readable()
	}
	return nil
}

// newest picks the newest records of those that it is given, each partition's from its end.
type newest struct {
	wanted  int
	seen    map[kafka.TopicPartition]int
	entries []entry
	floor   *entry // the oldest of wanted entries, once there are that many
	weight  int    // of the entries' records. Once past lastWeight it stays there, and no record is kept
}

type entry struct {
	timestamp, offset int64
	partition         kafka.TopicPartition
	record            *Record
}

func entryOf(r *Record) entry { return entry{r.Timestamp, r.Offset, r.Batch.TopicPartition, r} }

func (e entry) compare(other entry) int {
	return cmp.Or(cmp.Compare(e.timestamp, other.timestamp), e.partition.Compare(other.partition), cmp.Compare(e.offset, other.offset))
}

func (n *newest) admits(e entry) bool { return n.floor == nil || e.compare(*n.floor) >= 0 }

// open returns the ranges that may still give a record.
func (n *newest) open(ranges []kafka.Range) []kafka.Range {
	return slices.DeleteFunc(slices.Clone(ranges), func(r kafka.Range) bool {
		return r.From >= r.To || n.seen[r.TopicPartition] >= n.wanted
	})
}

func (n *newest) add(r *Record) {
	n.seen[r.Batch.TopicPartition]++
	e := entryOf(r)
	if n.seen[r.Batch.TopicPartition] > n.wanted || !n.admits(e) {
		return
	}
	if n.weight > lastWeight {
		e.record = nil
	} else {
		n.weight += r.weight()
	}
	n.entries = append(n.entries, e)
	if len(n.entries)/2 >= n.wanted {
		n.settle()
	}
}

// settle drops all but the newest.
func (n *newest) settle() {
	if len(n.entries) < n.wanted || n.wanted == 0 {
		return
	}
	slices.SortFunc(n.entries, entry.compare)
	drop := len(n.entries) - n.wanted
	if n.weight <= lastWeight {
		for _, e := range n.entries[:drop] {
			n.weight -= e.record.weight()
		}
	}
	n.entries = slices.Delete(n.entries, 0, drop)
	n.floor = new(n.entries[0])
}

// merged returns the records in the order that a [Pager] gives them: by the highest timestamp so far in their partition.
func (n *newest) merged() []*Record {
	byPartition := map[kafka.TopicPartition][]entry{}
	for _, e := range n.entries {
		byPartition[e.partition] = append(byPartition[e.partition], e)
	}
	var all []entry
	for _, entries := range byPartition {
		slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.offset, b.offset) })
		highest := int64(math.MinInt64)
		for _, e := range entries {
			highest = max(highest, e.timestamp)
			e.timestamp = highest
			all = append(all, e)
		}
	}
	slices.SortFunc(all, entry.compare)
	records := make([]*Record, len(all))
	for i, e := range all {
		records[i] = e.record
	}
	return records
}
