package views

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"kwhere/logreader"
	"kwhere/ui"
)

// indexEntry is an entry of any of a segment's indexes.
type indexEntry struct {
	number int64
	// offset is the one that the entry leads to: in a .txnindex, the marker's.
	offset int64
	// placed says that it has a position, as only a .index gives.
	placed    bool
	position  int64
	timestamp int64
	aborted   logreader.TxnEntry
}

// locate returns the byte position of the entry's batch.
func (e indexEntry) locate(ctx context.Context, segment *logreader.Segment) (int64, error) {
	if e.placed {
		return e.position, nil
	}
	position, err := segment.PositionOf(ctx, e.offset)
	if err == nil && position < 0 {
		err = fmt.Errorf("the entry names offset %d, which the segment does not reach: v verifies it", e.offset)
	}
	return position, err
}

// indexReader returns up to n entries from a number on, and how many the file has.
type indexReader func(segment *logreader.Segment, from int64, n int) (entries []indexEntry, total int64, err error)

type indexKind struct {
	suffix    string
	entrySize int64
	// about explains an entry, empty a file with none, and absent a missing file.
	about, empty, absent string
	read                 indexReader
	columns              []ui.Column[indexEntry]
}

const rebuiltIndex = "The file is missing. Lookups scan the segment, and a broker rebuilds it when it starts."

var indexKinds = []indexKind{
	{
		suffix: ".index", entrySize: 8, absent: rebuiltIndex,
		about: "To find an offset, a broker starts reading at the last entry not above it.",
		empty: "No entries: a broker adds one for each index.interval.bytes of log.",
		read: readIndex((*logreader.Segment).OffsetIndex, func(e logreader.OffsetEntry) indexEntry {
			return indexEntry{offset: e.Offset, placed: true, position: e.Position}
		}),
		columns: []ui.Column[indexEntry]{
			indexColumn("OFFSET", func(e indexEntry) int64 { return e.offset }),
			indexColumn("BYTE", func(e indexEntry) int64 { return e.position }),
		},
	},
	{
		suffix: ".timeindex", entrySize: 12, absent: rebuiltIndex,
		about: "Up to an entry's offset, no record of the segment is later than its time.",
		empty: "No entries: a broker adds them with those of the .index, and when the segment rolls.",
		read: readIndex((*logreader.Segment).TimeIndex, func(e logreader.TimeEntry) indexEntry {
			return indexEntry{offset: e.Offset, timestamp: e.Timestamp}
		}),
		columns: []ui.Column[indexEntry]{
			{Title: "TIME", Cell: func(e indexEntry) ui.Text { return ui.Plain(diskTime(e.timestamp)) }},
			indexColumn("UNIX MS", func(e indexEntry) int64 { return e.timestamp }),
			indexColumn("OFFSET", func(e indexEntry) int64 { return e.offset }),
		},
	},
	{
		suffix: ".txnindex", entrySize: 34, absent: "There is no such file, as is usual where no transaction was aborted.",
		about: "Each entry is an aborted transaction, which read_committed consumers skip.",
		empty: "No transaction was aborted in this segment.",
		read: readIndex((*logreader.Segment).TxnIndex, func(e logreader.TxnEntry) indexEntry {
			return indexEntry{offset: e.LastOffset, aborted: e}
		}),
		columns: []ui.Column[indexEntry]{
			indexColumn("PRODUCER", func(e indexEntry) int64 { return e.aborted.ProducerID }),
			indexColumn("FIRST OFFSET", func(e indexEntry) int64 { return e.aborted.FirstOffset }),
			indexColumn("MARKER", func(e indexEntry) int64 { return e.aborted.LastOffset }),
			indexColumn("LAST STABLE", func(e indexEntry) int64 { return e.aborted.LastStableOffset }),
		},
	},
}

// indexKindOf returns a place in indexKinds, or -1 for a .log file.
func indexKindOf(path string) int {
	return slices.IndexFunc(indexKinds, func(kind indexKind) bool { return strings.HasSuffix(path, kind.suffix) })
}

// indexColumn shows even a negative number, which only damage puts there.
func indexColumn(title string, value func(indexEntry) int64) ui.Column[indexEntry] {
	return ui.Column[indexEntry]{Title: title, Numeric: true, Cell: func(e indexEntry) ui.Text { return ui.Plain(fmt.Sprint(value(e))) }}
}

func readIndex[E logreader.IndexEntry](open func(*logreader.Segment) (*logreader.Index[E], error), convert func(E) indexEntry) indexReader {
	return func(segment *logreader.Segment, from int64, n int) (entries []indexEntry, total int64, err error) {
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
			entry.number = from + int64(len(entries))
			entries = append(entries, entry)
		}
		return entries, int64(index.Len), nil
	}
}

func newIndexPages(shell *ui.Shell, segment *logreader.Segment, kind indexKind) *diskPages[indexEntry] {
	read := func(from int64, n int) ([]indexEntry, int64, error) {
		entries, total, err := kind.read(segment, from, n)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New(kind.absent)
		}
		return entries, total, err
	}
	return &diskPages[indexEntry]{
		shell: shell, key: func(e indexEntry) int64 { return e.number },
		from: func(_ context.Context, number int64, n int) ([]indexEntry, error) {
			entries, _, err := read(number, n)
			return entries, err
		},
		before: func(_ context.Context, number int64, n int) ([]indexEntry, error) {
			_, total, err := read(0, 0)
			if err != nil {
				return nil, err
			}
			end := min(number, total)
			entries, _, err := read(max(end-int64(n), 0), int(min(end, int64(n))))
			return entries, err
		},
		table: ui.Table[indexEntry]{
			ID:      func(e indexEntry) string { return fmt.Sprint(e.number, e.offset) },
			Empty:   ui.Dim(kind.empty),
			Columns: append([]ui.Column[indexEntry]{indexColumn("ENTRY", func(e indexEntry) int64 { return e.number })}, kind.columns...),
		},
	}
}
