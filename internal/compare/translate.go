package compare

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"kwhere/kafka"
)

// Offset is a group's place in a partition of B.
type Offset struct {
	Partition int32
	Offset    int64
	// From is its commit in the same partition of A, or -1 if records change partitions.
	From int64
}

// translation finds in each partition of B the offset that parts what a group has read from what it has not.
// A nil translation does nothing.
type translation struct {
	c       *comparison
	borders []border
	// fuzzy has the scopes in which one of several identical records has no match, so that nobody can say which.
	fuzzy    map[int32]bool
	refusals map[int32]error // the first, by A's partition
}

type border struct {
	// read is the highest offset of a record that the group has read, and next the lowest of one that it has not.
	// nextAgain is next if of a doubled record only the last copy counts.
	read, next, nextAgain  int64
	readUnique, nextUnique bool
}

func newTranslation(c *comparison) *translation {
	t := &translation{c: c, fuzzy: map[int32]bool{}, refusals: map[int32]error{}}
	t.borders = slices.Repeat([]border{{read: -1, next: math.MaxInt64, nextAgain: math.MaxInt64}}, len(c.topics[sideB].partitions))
	for i, p := range c.topics[sideA].partitions {
		switch commit, has := c.commits[int32(i)]; {
		case !has && c.AnyPartition && p.records > 0:
			t.refuse(int32(i), "the group has no commit there, and its records are mixed with the others in the copy")
		case has && commit < p.start:
			t.refuse(int32(i), "the commit, %d, lies before the oldest record that is kept, %d", commit, p.start)
		case has && commit > p.end:
			t.refuse(int32(i), "the commit, %d, lies past the end, %d", commit, p.end)
		}
	}
	return t
}

func (t *translation) refuse(partition int32, format string, args ...any) {
	if t.refusals[partition] == nil {
		t.refusals[partition] = fmt.Errorf("partition %d: %s", partition, fmt.Sprintf(format, args...))
	}
}

func (t *translation) hasRead(inA place) bool { return inA.offset < t.c.commits[inA.partition] }

func (t *translation) markRead(b *entry) {
	if border := &t.borders[b.partition]; b.offset > border.read {
		border.read, border.readUnique = b.offset, !b.is(manyThere)
	}
}

func (t *translation) match(a, b *entry) {
	switch {
	case t == nil:
		return
	case t.hasRead(a.place):
		t.markRead(b)
		return
	}
	border, again := &t.borders[b.partition], b.offset
	if b.offset < border.next {
		border.next, border.nextUnique = b.offset, !a.is(manyHere)
	}
	if !a.is(manyHere) && a.twin.partition == b.partition {
		again = a.twin.offset
	}
	border.nextAgain = min(border.nextAgain, again)
}

func (t *translation) leftOver(e *entry, kind fate) {
	if t == nil {
		return
	}
	if e.side == sideA && e.is(manyHere) && kind != pending || e.side == sideB && (e.is(manyThere) || kind == expired && e.is(shared)) {
		t.fuzzy[t.c.scopeOf(e.partition)] = true
	}
	_, committed := t.c.commits[e.partition]
	switch {
	case kind == unsettled:
		t.refuse(t.c.scopeOf(e.partition), "compaction leaves open which records the copy has; try again when it has caught up")
	case e.side == sideB:
		if kind == expired || kind == Doubled && t.hasRead(e.twin) {
			t.markRead(e)
		}
	case !committed:
	case kind == pending && t.hasRead(e.place):
		t.refuse(e.partition, "the group has read offset %d, which is not copied yet; try again when it is", e.offset)
	case (kind == Missing || kind == expired) && !t.hasRead(e.place):
		t.refuse(e.partition, "the group has not read offset %d, and the copy lacks it", e.offset)
	}
}

// offsets returns all of the group's offsets, or none.
func (t *translation) offsets() (offsets []Offset, err error) {
	for i, p := range t.c.topics[sideB].partitions {
		from, committed := t.c.commits[int32(i)]
		if t.c.AnyPartition {
			from = -1
		} else if !committed {
			continue
		}
		offset, err := t.borders[i].offset(p, t.fuzzy[t.c.scopeOf(int32(i))])
		if err != nil {
			t.refuse(int32(i), "%v", err)
		}
		offsets = append(offsets, Offset{int32(i), offset, from})
	}
	var refusals []error
	for i := range int32(max(len(t.borders), len(t.c.topics[sideA].partitions))) {
		refusals = append(refusals, t.refusals[i])
	}
	if err := kafka.Partial(refusals...); err != nil {
		return nil, err
	}
	return offsets, nil
}

func (b border) offset(p partition, fuzzy bool) (int64, error) {
	switch {
	case b.next == math.MaxInt64 && (p.records == 0 || b.read == p.lastOffset):
		return p.end, nil
	case b.next == math.MaxInt64:
		return max(b.read+1, p.start), nil
	case fuzzy && !b.readUnique && !b.nextUnique:
		return 0, errors.New("the commit lies among identical records, of which one side has fewer, so its place is not certain")
	case b.read < b.next:
		return b.next, nil
	case b.read < b.nextAgain:
		return b.nextAgain, nil
	}
	return 0, fmt.Errorf("in the copy, the group has read offset %d and not offset %d, so any commit would skip or repeat records",
		b.read, b.next)
}
