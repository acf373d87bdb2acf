package compare

import "context"

// alignLanes matches the entries that both sides have in the same order, and sorts the others by content.
func (c *comparison) alignLanes(ctx context.Context) error {
	var aligner aligner
	return c.byLane.groups(ctx, func(a, b *sequence) {
		l := lane{comparison: c, sides: [2]*sequence{a, b}}
		sample := l.sample()
		l.isKey = c.laneIsKey(sample)
		c.result.ByKey = c.result.ByKey || l.isKey
		l.always = recurring.when(c.blur.covers(a, b, sample))
		if c.AnyPartition && (sample.is(keyless) || isScattered(a) || isScattered(b)) {
			l.leaveAll()
			return
		}
		if a.length > 0 && b.length > 0 {
			i, j := l.start()
			aligner.align(ctx, a, b, i, j, l.match)
		}
		l.finish()
	})
}

func isScattered(s *sequence) bool {
	return s.length > 0 && s.at(0).partition != s.at(s.length-1).partition
}

// lane is the two sides' records of one partition or key.
type lane struct {
	*comparison
	sides   [2]*sequence
	isKey   bool
	next    [2]int // after the last match
	matched bool
	always  trait // of all its entries
}

func (l *lane) sample() *entry {
	if l.sides[sideA].length > 0 {
		return l.sides[sideA].at(0)
	}
	return l.sides[sideB].at(0)
}

// start returns where the sides begin to agree, if one may have lost its first records. Left to the alignment,
// identical records would be matched with the earliest of their kind, and the gap would show up later as a loss.
func (l *lane) start() (i, j int) {
	var best shift
	for s, own := range l.sides {
		lost := l.across(own.at(0))
		if lost.deleted+lost.compacted == 0 {
			continue
		}
		found := findShift(own, l.sides[side(s).other()], int(min(lost.deleted+lost.compacted, int64(own.length))), lost.compacted > 0)
		if found.beats(best) {
			best, i, j = found, found.skip, 0
			if side(s) == sideB {
				i, j = j, i
			}
		}
	}
	return i, j
}

func (l *lane) match(i, j int) {
	for s, to := range [2]int{i, j} {
		// Only one side of a partition can reach further back. If both do by as much, a record was changed.
		head := !l.matched && (l.isKey || to > i+j-to)
		l.leave(side(s), to, old.when(head)|replaced.when(head && l.isKey))
		l.next[s]++
	}
	l.matched = true
	l.result.Same++
	l.noteMatch(l.sides[sideA].at(i), l.sides[sideB].at(j))
	if l.always != recurring {
		l.blur.noteSure(l.sides[sideA].at(i))
	}
}

// finish takes what follows the last match.
func (l *lane) finish() {
	for s, own := range l.sides {
		alone := l.sides[side(s).other()].length == 0
		switch {
		case l.matched:
			l.leave(side(s), own.length, 0)
		case !l.isKey:
			l.leave(side(s), own.length, old.when(alone))
		case alone: // compaction drops a deleted key whole
			l.leave(side(s), afterTombstone(own), old|replaced)
			l.leave(side(s), own.length, old)
		default: // a copy that is behind has values that A has replaced
			l.leave(side(s), own.length, old|replaced.when(side(s) == sideB))
		}
	}
}

func afterTombstone(s *sequence) int {
	for i := s.length; i > 0; i-- {
		if s.at(i - 1).is(tombstone) {
			return i
		}
	}
	return 0
}

// leaveAll is for a lane without an order, whose entries are matched by content alone.
func (l *lane) leaveAll() {
	for s, own := range l.sides {
		gone := afterTombstone(own)
		if l.sides[side(s).other()].length > 0 {
			gone = own.length
		}
		l.leave(side(s), gone, unordered|old|replaced)
		l.leave(side(s), own.length, unordered|old)
	}
}

// leave hands on a side's entries up to an index as unmatched, with those of the traits that the other side's losses allow.
func (l *lane) leave(s side, to int, traits trait) {
	for ; l.next[s] < to; l.next[s]++ {
		e := *l.sides[s].at(l.next[s])
		lost := l.across(&e)
		e.traits |= l.always | traits&^(old.when(lost.deleted == 0)|replaced.when(lost.compacted == 0 || e.is(keyless)))
		if !e.is(shared) {
			l.addByOffset(&e)
			continue
		}
		l.group, l.order = append(l.startGroup(&e), e.content[:]...), e.appendOrder(l.order[:0])
		l.leftOver.add(l.group, l.order, &e)
	}
}

func (c *comparison) noteMatch(a, b *entry) {
	pair := [2]int32{a.partition, b.partition}
	first := c.firsts[pair]
	if first == nil {
		first = &[2]int64{a.offset, b.offset}
		c.firsts[pair] = first
	}
	for s, e := range [2]*entry{a, b} {
		first[s], c.lasts[s][e.partition] = min(first[s], e.offset), max(c.lasts[s][e.partition], e.offset)
	}
	c.translation.match(a, b)
}

// pairLeftOvers finds the records that both sides have, though not in order.
func (c *comparison) pairLeftOvers(ctx context.Context) error {
	// One of several identical records that the other side may have deleted is not taken for a later one.
	staysSingle := func(e *entry) bool { return e.is(old|replaced) && !e.is(unordered) && !e.unique() }
	return c.leftOver.groups(ctx, func(a, b *sequence) {
		for i, j := 0, 0; i < a.length || j < b.length; {
			switch {
			case i < a.length && (j == b.length || staysSingle(a.at(i))):
				c.addByOffset(a.at(i))
				i++
			case i == a.length || staysSingle(b.at(j)) || c.recurs(a.at(i), b.at(j)):
				c.addByOffset(b.at(j))
				j++
			default:
				c.pair(*a.at(i), b.at(j))
				i, j = i+1, j+1
			}
		}
	})
}

// recurs reports that b may be an old record that A has lost, and a the same content again, which is not copied yet.
func (c *comparison) recurs(a, b *entry) bool {
	return !c.timed && b.is(old|replaced) && !b.is(unordered) && a.offset > c.lasts[sideA][a.partition]
}

func (c *comparison) pair(a entry, b *entry) {
	c.noteMatch(&a, b)
	if !a.is(recurring) {
		c.blur.noteSure(&a)
	}
	if a.is(unordered) {
		c.result.Same++
		return
	}
	a.traits, a.twin = a.traits|moved, b.place
	c.addByOffset(&a)
}

// addByOffset puts B's entries before A's, since they decide whether A's last ones may still be on their way.
func (c *comparison) addByOffset(e *entry) {
	c.group, c.order = append(c.startGroup(e), byte(e.side.other())), e.appendOrder(c.order[:0])
	c.byOffset.add(c.group, c.order, e)
}
