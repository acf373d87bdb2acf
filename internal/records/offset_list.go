package records

import (
	"cmp"
	"encoding/binary"
	"slices"

	"kwhere/kafka"
)

const (
	offsetsPerBlock = 256
	// minSkip is the least gap between two offsets of a list that is worth another request rather than reading through it.
	minSkip = 50_000
)

// offsetList is rising offsets of one partition, in about a byte each.
type offsetList struct {
	steps  []byte // from each offset to the next, as uvarints
	blocks []offsetCursor
	count  int
	// clusters cover the offsets, and leave out the long gaps.
	clusters []kafka.Range
}

// offsetCursor is at one offset of a list, or at [kafka.NoEnd] after the last.
type offsetCursor struct {
	list   *offsetList
	offset int64
	next   int // in steps
}

func (l *offsetList) add(which kafka.TopicPartition, offset int64) {
	last := len(l.clusters) - 1
	if last >= 0 {
		l.steps = binary.AppendUvarint(l.steps, uint64(offset-l.clusters[last].To+1))
	}
	if last >= 0 && offset-l.clusters[last].To < minSkip {
		l.clusters[last].To = offset + 1
	} else {
		l.clusters = append(l.clusters, kafka.Range{TopicPartition: which, From: offset, To: offset + 1})
	}
	if l.count%offsetsPerBlock == 0 {
		l.blocks = append(l.blocks, offsetCursor{l, offset, len(l.steps)})
	}
	l.count++
}

// from returns a cursor at the first offset that is not below the given one. A nil list is empty.
func (l *offsetList) from(offset int64) offsetCursor {
	if l == nil {
		return offsetCursor{offset: kafka.NoEnd}
	}
	i, _ := slices.BinarySearchFunc(l.blocks, offset, func(c offsetCursor, offset int64) int { return cmp.Compare(c.offset, offset) })
	c := l.blocks[max(i-1, 0)]
	c.skipTo(offset)
	return c
}

// within returns the parts of a range that have to be read for the list's offsets.
func (l *offsetList) within(r kafka.Range) (parts []kafka.Range) {
	first := l.from(r.From).offset
	if first >= r.To {
		return nil
	}
	for _, part := range l.clusters {
		part.From, part.To = max(part.From, first), min(part.To, r.To)
		if part.From < part.To {
			parts = append(parts, part)
		}
	}
	return parts
}

func (c *offsetCursor) skipTo(offset int64) {
	for c.offset < offset {
		if c.next == len(c.list.steps) {
			c.offset = kafka.NoEnd
			return
		}
		step, size := binary.Uvarint(c.list.steps[c.next:])
		c.offset, c.next = c.offset+int64(step), c.next+size
	}
}
