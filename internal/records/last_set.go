package records

import (
	"cmp"
	"context"
	"math"
	"slices"

	"kwhere/kafka"
)

// newest picks the newest records of those that it is given, each partition's from its end.
type newest struct {
	wanted  int
	numbers map[kafka.TopicPartition]int32 // in the order of partitions. They keep an entry small
	seen    []int                          // by number
	entries []entry
	floor   *entry // the oldest of wanted entries, once there are that many
	spool   spool
}

func newNewest(wanted int, ranges []kafka.Range) *newest {
	n := &newest{wanted: wanted, numbers: map[kafka.TopicPartition]int32{}, seen: make([]int, len(ranges))}
	n.spool = spool{inMemory: spoolMemory, limit: spoolLimit, batches: make([]spooledBatch, len(ranges))}
	for i, r := range slices.SortedFunc(slices.Values(ranges), func(a, b kafka.Range) int { return a.Compare(b.TopicPartition) }) {
		n.numbers[r.TopicPartition] = int32(i)
	}
	return n
}

type entry struct {
	timestamp, offset int64
	partition         int32 // its number
	stored            spoolPlace
}

func (n *newest) entryOf(r *Record) entry {
	return entry{timestamp: r.Timestamp, offset: r.Offset, partition: n.numbers[r.Batch.TopicPartition]}
}

func (e entry) compare(other entry) int {
	if e.timestamp != other.timestamp {
		return cmp.Compare(e.timestamp, other.timestamp)
	}
	return e.comparePlaces(other)
}

func (e entry) comparePlaces(other entry) int {
	return cmp.Or(cmp.Compare(e.partition, other.partition), cmp.Compare(e.offset, other.offset))
}

func (n *newest) admits(e entry) bool { return n.floor == nil || e.compare(*n.floor) >= 0 }

func (n *newest) full() bool { return len(n.entries) >= n.wanted }

// room is how many more records a partition may give.
func (n *newest) room(r kafka.Range) int64 {
	return int64(n.wanted - n.seen[n.numbers[r.TopicPartition]])
}

// open returns the ranges that may still give a record.
func (n *newest) open(ranges []kafka.Range) []kafka.Range {
	return slices.DeleteFunc(slices.Clone(ranges), func(r kafka.Range) bool { return r.From >= r.To || n.room(r) <= 0 })
}

func (n *newest) add(r *Record) { n.addStored(n.store(r)) }

// store keeps a record for addStored, unless it is too old already.
func (n *newest) store(r *Record) entry {
	e := n.entryOf(r)
	if n.admits(e) {
		e.stored = n.spool.put(e.partition, r)
	}
	return e
}

func (n *newest) addStored(e entry) {
	n.seen[e.partition]++
	if n.seen[e.partition] > n.wanted || !n.admits(e) {
		return
	}
	n.entries = append(n.entries, e)
	if len(n.entries)-n.wanted > n.wanted/2 {
		n.settle()
	}
}

// settle drops all but the newest.
func (n *newest) settle() {
	if !n.full() || n.wanted == 0 {
		return
	}
	slices.SortFunc(n.entries, entry.compare)
	n.entries = slices.Delete(n.entries, 0, len(n.entries)-n.wanted)
	n.floor = new(n.entries[0])
}

// give hands the records over in the order of a [Pager]: by the highest timestamp so far in their partition. It spoils the set.
func (n *newest) give(ctx context.Context, sink Sink) error {
	slices.SortFunc(n.entries, entry.comparePlaces)
	var highest int64
	for i, e := range n.entries {
		if i == 0 || e.partition != n.entries[i-1].partition {
			highest = math.MinInt64
		}
		highest = max(highest, e.timestamp)
		n.entries[i].timestamp = highest
	}
	slices.SortFunc(n.entries, entry.compare)
	for _, e := range n.entries {
		r, err := n.spool.get(e.partition, e.stored)
		if err == nil {
			err = cmp.Or(sink.Add(r), ctx.Err())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
