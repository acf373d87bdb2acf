package compare

import (
	"context"
	"encoding/binary"
	"sort"
)

// findTwins tells each entry where the other side has it, and sorts it into its lane.
func (c *comparison) findTwins(ctx context.Context) error {
	timed, err := c.keepsTimestamps(ctx)
	if err != nil {
		return err
	}
	c.timed = timed
	return c.byContent.groups(ctx, func(a, b *sequence) {
		all := [2]slice{{a, 0, a.length}, {b, 0, b.length}}
		lasts := [2]place{all[sideA].last(), all[sideB].last()}
		if !timed {
			c.addTwins(all, all, lasts)
			return
		}
		eachTime(a, b, func(same [2]slice) { c.addTwins(same, all, lasts) })
	})
}

// slice is a part of a sequence.
type slice struct {
	*sequence
	from, to int
}

func (s slice) size() int { return s.to - s.from }

func (s slice) last() (last place) {
	for i := s.from; i < s.to; i++ {
		if e := s.at(i); i == s.from || last.before(e.place) {
			last = e.place
		}
	}
	return last
}

// eachTime visits the entries of each timestamp, of two sequences that are in order of time.
func eachTime(a, b *sequence, visit func([2]slice)) {
	both := [2]slice{{sequence: a}, {sequence: b}}
	for both[sideA].to < a.length || both[sideB].to < b.length {
		var next *entry
		for _, s := range both {
			if s.to < s.length && (next == nil || s.at(s.to).timestamp < next.timestamp) {
				next = s.at(s.to)
			}
		}
		for i := range both {
			s := &both[i]
			s.from = s.to
			for s.to < s.length && s.at(s.to).timestamp == next.timestamp {
				s.to++
			}
		}
		visit(both)
	}
}

// keepsTimestamps reports that B's records have the timestamps of their originals, which then tell identical records apart.
// Most must, and no content may have been given another time: have one that only A has, and one that only B has.
// B's times from before all of A's prove nothing if A has lost records, and either the content repeats or A's is not copied yet.
func (c *comparison) keepsTimestamps(ctx context.Context) (bool, error) {
	var byContent, byTime int
	changed := false
	err := c.byContent.groups(ctx, func(a, b *sequence) {
		if a.length == 0 || b.length == 0 {
			return
		}
		lost, copied := c.across(b.at(0)), c.across(a.at(0))
		excusesEarly := lost.deleted+lost.compacted > 0 && (a.length+b.length > 2 || a.at(0).timestamp >= copied.newest)
		var onlyA, onlyB bool
		due := sort.Search(a.length, func(i int) bool { return a.at(i).timestamp > copied.newest })
		byContent += min(due, b.length)
		eachTime(a, b, func(same [2]slice) {
			byTime += min(same[sideA].size(), same[sideB].size())
			onlyA = onlyA || same[sideB].size() == 0
			onlyB = onlyB || same[sideA].size() == 0 && (same[sideA].to > 0 || !excusesEarly)
		})
		changed = changed || onlyA && onlyB
	})
	return !changed && byTime > 0 && 2*byTime >= byContent, err
}

// addTwins takes entries that count as the same record, among all of their content, whose last places are given.
func (c *comparison) addTwins(same, all [2]slice, lasts [2]place) {
	for s, own := range same {
		other := side(s).other()
		twin, there := lasts[other], same[other].size()
		traits := alike.when(all[other].size() > 0) | shared.when(there > 0) | manyThere.when(there > 1) | manyHere.when(own.size() > 1)
		if c.timed && there > 0 {
			twin = same[other].last()
		}
		for i := own.from; i < own.to; i++ {
			e := *own.at(i)
			e.traits, e.twin = e.traits|traits, twin
			if c.timed {
				binary.BigEndian.PutUint64(e.content[8:], binary.BigEndian.Uint64(e.content[8:])^uint64(e.timestamp))
			}
			c.group, c.order = c.startGroup(&e), e.appendOrder(c.order[:0])
			if c.laneIsKey(&e) && !e.is(keyless) {
				c.group = append(c.group, e.key[:]...)
			}
			c.byLane.add(c.group, c.order, &e)
		}
	}
}

// laneIsKey reports that only the order within each key is compared. Across partitions there is no other.
// Compaction leaves the end of each key's records, so only there can it be told from a loss.
func (c *comparison) laneIsKey(e *entry) bool {
	i := c.scopeOf(e.partition)
	return c.AnyPartition || c.scopes[sideA][i].compacted+c.scopes[sideB][i].compacted > 0
}
