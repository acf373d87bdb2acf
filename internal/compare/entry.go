package compare

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"kwhere/internal/spill"
)

// side is one of the two topics.
type side int

const (
	sideA side = iota
	sideB
)

func (s side) other() side { return 1 - s }

// place is where a record lies. Its index counts the partition's records before it, so that markers do not break a run.
type place struct {
	partition     int32
	offset, index int64
}

func (p place) before(other place) bool {
	return p.partition < other.partition || p.partition == other.partition && p.offset < other.offset
}

// appendOrder appends bytes that sort as places do.
func (p place) appendOrder(order []byte) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(order, uint32(p.partition)), uint64(p.offset))
}

// trait is something known of an entry.
type trait uint16

const (
	keyless trait = 1 << iota
	tombstone
	// shared says that the other side has the same record, and manyThere that it has it more than once.
	shared
	manyThere
	// manyHere says that the entry's own side has it more than once.
	manyHere
	// alike says that the other side has the same content, if perhaps at another time.
	alike
	// old says that the entry lies before all that its lane has in common, where the other side may have deleted it.
	old
	// replaced says that compaction may have removed it from the other side.
	replaced
	// unordered says that its lane has no order to keep.
	unordered
	// moved says that the other side has it elsewhere, at twin.
	moved
	// recurring says that its key may have had one value twice, and nothing tells those records apart: see [blur].
	recurring
)

func (t trait) when(holds bool) trait {
	if holds {
		return t
	}
	return 0
}

// entry stands for a record.
type entry struct {
	place
	side   side
	traits trait
	// content and key are the starts of SHA-256 sums.
	content   [16]byte
	key       [12]byte
	timestamp int64
	// twin is the other side's last record that is the same, or else alike.
	twin place
}

func (e *entry) is(t trait) bool { return e.traits&t != 0 }

func (e *entry) unique() bool { return !e.is(manyHere | manyThere) }

func (e *entry) appendTo(data []byte) []byte {
	for _, n := range [...]int64{
		int64(e.side), int64(e.traits), int64(e.partition), e.offset, e.index, e.timestamp,
		int64(e.twin.partition), e.twin.offset, e.twin.index,
	} {
		data = binary.AppendVarint(data, n)
	}
	return append(append(data, e.content[:]...), e.key[:]...)
}

func parseEntry(f *spill.Fields) (e entry) {
	e.side, e.traits, e.place = side(f.Varint()), trait(f.Varint()), place{int32(f.Varint()), f.Varint(), f.Varint()}
	e.timestamp, e.twin = f.Varint(), place{int32(f.Varint()), f.Varint(), f.Varint()}
	copy(e.content[:], f.Take(len(e.content)))
	copy(e.key[:], f.Take(len(e.key)))
	return e
}

// stage gathers entries, and gives them back a group at a time.
type stage struct {
	sorter spill.Sorter
	data   []byte
	err    error // the first failure to add
}

// add sorts by the group, and within it by the order. All orders of a group have one length.
func (s *stage) add(group, order []byte, e *entry) {
	if s.err == nil {
		s.data = e.appendTo(spill.AppendBytes(spill.AppendBytes(s.data[:0], group), order))
		s.err = s.sorter.Add(s.data)
	}
}

// each visits the entries in order. The group's bytes are reused.
func (s *stage) each(ctx context.Context, visit func(group []byte, e *entry) error) error {
	if s.err != nil {
		return s.err
	}
	var e entry
	for data, err := range s.sorter.Sorted(ctx) {
		if err != nil {
			return err
		}
		fields := spill.Fields(data)
		group, _ := fields.Bytes(), fields.Bytes()
		e = parseEntry(&fields)
		if err := visit(group, &e); err != nil {
			return err
		}
	}
	return nil
}

// groups visits each group as its two sides' entries.
func (s *stage) groups(ctx context.Context, visit func(a, b *sequence)) error {
	var current []byte
	both := [2]sequence{{memory: s.sorter.Memory}, {memory: s.sorter.Memory}}
	finish := func() error {
		if both[sideA].length+both[sideB].length > 0 {
			visit(&both[sideA], &both[sideB])
		}
		return cmp.Or(both[sideA].reset(), both[sideB].reset())
	}
	defer func() { _, _ = both[sideA].reset(), both[sideB].reset() }() // after a failure, which is reported
	err := s.each(ctx, func(group []byte, e *entry) (err error) {
		if !bytes.Equal(group, current) {
			current, err = append(current[:0], group...), finish()
		}
		both[e.side].add(e)
		return err
	})
	if err != nil {
		return err
	}
	return finish()
}
