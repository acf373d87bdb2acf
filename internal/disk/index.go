package disk

import (
	"context"
	"fmt"
	"strings"

	"kwhere/logreader"
)

// IndexEntry is an entry of any of a segment's indexes.
type IndexEntry struct {
	Number int64
	// Offset is the one that the entry leads to: in a .txnindex, the marker's.
	Offset int64
	// HasPosition is true in a .index.
	HasPosition bool
	Position    int64
	Timestamp   int64
	Aborted     logreader.TxnEntry
}

// Locate returns the byte position of the entry's batch.
func (e IndexEntry) Locate(ctx context.Context, segment *logreader.Segment) (int64, error) {
	if e.HasPosition {
		return e.Position, nil
	}
	position, err := segment.PositionOf(ctx, e.Offset)
	if err == nil && position < 0 {
		err = fmt.Errorf("the entry names offset %d, which the segment does not reach: verify the segment", e.Offset)
	}
	return position, err
}

// IndexKind is one of a segment's three indexes.
type IndexKind struct {
	Suffix    string
	EntrySize int64
	// Read returns up to n entries from a number on, and how many the file has.
	Read func(segment *logreader.Segment, from int64, n int) (entries []IndexEntry, total int64, err error)
}

// The kinds of index.
var (
	OffsetIndex = IndexKind{".index", 8, indexReader((*logreader.Segment).OffsetIndex, func(e logreader.OffsetEntry) IndexEntry {
		return IndexEntry{Offset: e.Offset, HasPosition: true, Position: e.Position}
	})}
	TimeIndex = IndexKind{".timeindex", 12, indexReader((*logreader.Segment).TimeIndex, func(e logreader.TimeEntry) IndexEntry {
		return IndexEntry{Offset: e.Offset, Timestamp: e.Timestamp}
	})}
	TxnIndex = IndexKind{".txnindex", 34, indexReader((*logreader.Segment).TxnIndex, func(e logreader.TxnEntry) IndexEntry {
		return IndexEntry{Offset: e.LastOffset, Aborted: e}
	})}
)

// Is reports whether a path names an index of this kind.
func (k IndexKind) Is(path string) bool { return strings.HasSuffix(path, k.Suffix) }

func indexReader[E logreader.IndexEntry](open func(*logreader.Segment) (*logreader.Index[E], error), convert func(E) IndexEntry,
) func(*logreader.Segment, int64, int) ([]IndexEntry, int64, error) {
	return func(segment *logreader.Segment, from int64, n int) (entries []IndexEntry, total int64, err error) {
		index, err := open(segment)
		if err != nil {
			return nil, 0, err
		}
		defer index.Close()
		for stored, err := range index.Entries(int(from)) {
			if err != nil || len(entries) == n {
				return entries, int64(index.Len), err
			}
			entry := convert(stored)
			entry.Number = from + int64(len(entries))
			entries = append(entries, entry)
		}
		return entries, int64(index.Len), nil
	}
}
