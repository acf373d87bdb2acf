package disk

import (
	"fmt"
	"slices"

	"kwhere/internal/disk"
	"kwhere/logreader"
	"kwhere/ui"
)

type indexKind struct {
	disk.IndexKind
	// about explains an entry, empty a file with none, and absent a missing file.
	about, empty, absent string
	columns              []ui.Column[disk.IndexEntry]
}

const rebuiltIndex = "The file is missing. Lookups scan the segment, and a broker rebuilds it when it starts."

var indexKinds = []indexKind{
	{
		IndexKind: disk.OffsetIndex, absent: rebuiltIndex,
		about: "To find an offset, a broker starts reading at the last entry not above it.",
		empty: "No entries: a broker adds one for each index.interval.bytes of log.",
		columns: []ui.Column[disk.IndexEntry]{
			indexColumn("OFFSET", func(e disk.IndexEntry) int64 { return e.Offset }),
			indexColumn("BYTE", func(e disk.IndexEntry) int64 { return e.Position }),
		},
	},
	{
		IndexKind: disk.TimeIndex, absent: rebuiltIndex,
		about: "Up to an entry's offset, no record of the segment is later than its time.",
		empty: "No entries: a broker adds them with those of the .index, and when the segment rolls.",
		columns: []ui.Column[disk.IndexEntry]{
			{Title: "TIME", Cell: func(e disk.IndexEntry) ui.Text { return ui.Plain(timeText(e.Timestamp)) }},
			indexColumn("UNIX MS", func(e disk.IndexEntry) int64 { return e.Timestamp }),
			indexColumn("OFFSET", func(e disk.IndexEntry) int64 { return e.Offset }),
		},
	},
	{
		IndexKind: disk.TxnIndex, absent: "There is no such file, as is usual where no transaction was aborted.",
		about: "Each entry is an aborted transaction, which read_committed consumers skip.",
		empty: "The index lists no aborted transaction.",
		columns: []ui.Column[disk.IndexEntry]{
			indexColumn("PRODUCER", func(e disk.IndexEntry) int64 { return e.Aborted.ProducerID }),
			indexColumn("FIRST OFFSET", func(e disk.IndexEntry) int64 { return e.Aborted.FirstOffset }),
			indexColumn("MARKER", func(e disk.IndexEntry) int64 { return e.Aborted.LastOffset }),
			indexColumn("LAST STABLE", func(e disk.IndexEntry) int64 { return e.Aborted.LastStableOffset }),
		},
	},
}

// indexKindOf returns a place in indexKinds, or -1 for a .log file.
func indexKindOf(path string) int {
	return slices.IndexFunc(indexKinds, func(kind indexKind) bool { return kind.Is(path) })
}

// indexColumn shows even a negative number, which only damage puts there.
func indexColumn(title string, value func(disk.IndexEntry) int64) ui.Column[disk.IndexEntry] {
	return ui.Column[disk.IndexEntry]{Title: title, Numeric: true, Cell: func(e disk.IndexEntry) ui.Text {
		return ui.Plain(fmt.Sprint(value(e)))
	}}
}

func newIndexTable(shell *ui.Shell, segment *logreader.Segment, kind indexKind) *pagedTable[disk.IndexEntry] {
	number := indexColumn("ENTRY", func(e disk.IndexEntry) int64 { return e.Number })
	table := newPagedTable(shell, kind.Pager(segment), kind.empty, append([]ui.Column[disk.IndexEntry]{number}, kind.columns...))
	table.ifMissing = kind.absent
	return table
}
