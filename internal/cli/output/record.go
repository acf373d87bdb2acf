package output

import (
	"io"
	"math"
	"slices"
	"strings"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// Record is a record and what is known about it. Nothing of it is kept after printing.
type Record struct {
	*record.Record
	Topic     string // empty if unknown
	Partition int32  // -1 if unknown

	Transaction string // "committed", "aborted", "open" or "unknown"; empty if there is none to tell of
	Marker      string // for a control record: "commit" or "abort"

	// Readable forms, if a decoder ran. They add to the bytes and replace them only in a table.
	DecodedKey, DecodedValue *serde.Decoded
	// Fields are those that the user asked for. See [WithFields].
	Fields []Field

	// For a record from disk: its file's name, and the position of its batch.
	Segment  string
	Position int64
	Deleted  bool // it lies below the log's start offset
}

func (r *Record) aborted() bool { return r.Transaction == "aborted" }

// RecordPrinter writes records in the chosen format, at the latest by the next flush.
type RecordPrinter interface {
	Print(*Record) error
	Flush() error
}

// NewRecordPrinter is for records from brokers.
func NewRecordPrinter(out io.Writer, f Format) RecordPrinter {
	switch f {
	case JSON:
		return NewJSONRecords(out, 0)
	case CSV:
		return recordRows[recordCSV]{NewPrinter[recordCSV](out, f), newRecordCSV}
	}
	widths := cellWidthsFor(out)
	type row struct {
		Partition int32 `json:"partition"`
		recordCells
	}
	return recordRows[row]{NewPrinter[row](out, f), func(r *Record) row { return row{r.Partition, newRecordCells(r, widths)} }}
}

// NewTopicsRecordPrinter is for records of several topics, which a table then names too.
func NewTopicsRecordPrinter(out io.Writer, f Format) RecordPrinter {
	if f != Table {
		return NewRecordPrinter(out, f)
	}
	widths := cellWidthsFor(out)
	type row struct {
		Topic     string `json:"topic"`
		Partition int32  `json:"partition"`
		recordCells
	}
	return recordRows[row]{NewPrinter[row](out, f), func(r *Record) row { return row{r.Topic, r.Partition, newRecordCells(r, widths)} }}
}

// NewDiskRecordPrinter is for records from segment files, and has columns for where they lie.
// A table has a column for deleted records only if there may be some.
func NewDiskRecordPrinter(out io.Writer, f Format, someDeleted bool) RecordPrinter {
	switch f {
	case JSON:
		return NewJSONRecords(out, 0)
	case CSV:
		return recordRows[DiskRecordCSV]{NewPrinter[DiskRecordCSV](out, f), NewDiskRecordCSV}
	}
	widths := cellWidthsFor(out)
	if someDeleted {
		type row struct {
			Position int64   `json:"position"`
			State    *string `json:"state"`
			recordCells
		}
		return recordRows[row]{NewPrinter[row](out, f), func(r *Record) row {
			return row{r.Position, null.Unless("deleted", r.Deleted), newRecordCells(r, widths)}
		}}
	}
	type row struct {
		Position int64 `json:"position"`
		recordCells
	}
	return recordRows[row]{NewPrinter[row](out, f), func(r *Record) row { return row{r.Position, newRecordCells(r, widths)} }}
}

type recordRows[Row any] struct {
	*Printer[Row]
	row func(*Record) Row
}

func (p recordRows[Row]) Print(r *Record) error { return p.Printer.Print(p.row(r)) }

// cellWidths are how many cells a table gives to each part. JSON and CSV cut nothing.
type cellWidths struct{ key, headers, value int }

// cellWidthsFor cuts only for a terminal: a pipe or a file may be searched for what was cut.
func cellWidthsFor(out io.Writer) cellWidths {
	if wrapper, ok := out.(interface{ Unwrap() io.Writer }); ok {
		out = wrapper.Unwrap()
	}
	if IsTerminal(out) {
		return cellWidths{key: 48, headers: 48, value: 400}
	}
	return cellWidths{math.MaxInt32, math.MaxInt32, math.MaxInt32}
}

type recordCells struct {
	Offset      int64   `json:"offset"`
	Timestamp   *int64  `json:"timestamp" table:"time"`
	Transaction *string `json:"txn"`
	Key         string  `json:"key"`
	Headers     *string `json:"headers"`
	Value       string  `json:"value"`
}

func newRecordCells(r *Record, widths cellWidths) recordCells {
	cells := recordCells{
		Offset: r.Offset, Timestamp: null.IfNoTimestamp(r.Timestamp), Transaction: null.IfEmpty(r.Transaction),
		Key: previewOf(r.Key, r.DecodedKey, widths.key), Value: previewOf(r.Value, r.DecodedValue, widths.value),
	}
	if r.Marker != "" {
		cells.Key, cells.Value = "-", "<"+r.Marker+" marker>"
	}
	if len(r.Headers) > 0 {
		var pairs []string
		for _, h := range r.Headers[:min(len(r.Headers), widths.headers)] {
			pairs = append(pairs, h.Key+"="+headerPreview(h, widths.headers))
		}
		text := serde.Decoded{Kind: serde.Text, Data: []byte(strings.Join(pairs, ", "))}
		cells.Headers = new(text.Preview(widths.headers))
	}
	return cells
}

// isPlain reports text that shows as it is.
func isPlain(raw []byte, width int) bool {
	return len(raw) > 0 && len(raw) <= width && !slices.ContainsFunc(raw, func(c byte) bool { return c < ' ' || c > '~' || c == '\\' })
}

func headerPreview(h record.Header, width int) string {
	if isPlain(h.Value, width) {
		return string(h.Value)
	}
	return serde.Header(h).Preview(width)
}

func previewOf(raw []byte, decoded *serde.Decoded, width int) string {
	if isPlain(raw, width) && (decoded == nil || !decoded.Converted && decoded.Kind != serde.Binary) {
		return string(raw) // the usual case, and much quicker
	}
	if decoded == nil {
		return serde.Detect(raw).Preview(width)
	}
	return decoded.Preview(width)
}
