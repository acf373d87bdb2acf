package cli

import (
	"io"
	"math"
	"slices"
	"strings"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// printedRecord is a record and what is known about it. Nothing of it is kept after printing.
type printedRecord struct {
	*record.Record
	topic     string // empty if unknown
	partition int32  // -1 if unknown

	transaction string // "committed", "aborted", "open" or "unknown"; empty if there is none to tell of
	marker      string // for a control record: "commit" or "abort"

	// Readable forms, if a decoder ran. They add to the bytes and replace them only in a table.
	decodedKey, decodedValue *serde.Decoded

	// For a record from disk: its file's name, and the position of its batch.
	segment  string
	position int64
	deleted  bool // it lies below the log's start offset
}

func (r *printedRecord) aborted() bool { return r.transaction == "aborted" }

// recordPrinter writes records in the chosen format, at the latest by the next flush.
type recordPrinter interface {
	print(*printedRecord) error
	flush() error
}

// newRecordPrinter is for records from brokers.
func newRecordPrinter(e *env) recordPrinter {
	switch e.format {
	case jsonFormat:
		return &jsonRecords{lineBuffer{out: e.Out}}
	case csvFormat:
		return recordRows[recordCSV]{newPrinter[recordCSV](e), newRecordCSV}
	}
	widths := cellWidthsFor(e.Out)
	type row struct {
		Partition int32 `json:"partition"`
		recordCells
	}
	return recordRows[row]{newPrinter[row](e), func(r *printedRecord) row { return row{r.partition, newRecordCells(r, widths)} }}
}

// newDiskRecordPrinter is for records from segment files, and has columns for where they lie.
// A table has a column for deleted records only if there may be some.
func newDiskRecordPrinter(e *env, someDeleted bool) recordPrinter {
	switch e.format {
	case jsonFormat:
		return &jsonRecords{lineBuffer{out: e.Out}}
	case csvFormat:
		return recordRows[diskRecordCSV]{newPrinter[diskRecordCSV](e), newDiskRecordCSV}
	}
	widths := cellWidthsFor(e.Out)
	if someDeleted {
		type row struct {
			Position int64   `json:"position"`
			State    *string `json:"state"`
			recordCells
		}
		return recordRows[row]{newPrinter[row](e), func(r *printedRecord) row {
			return row{r.position, known("deleted", r.deleted), newRecordCells(r, widths)}
		}}
	}
	type row struct {
		Position int64 `json:"position"`
		recordCells
	}
	return recordRows[row]{newPrinter[row](e), func(r *printedRecord) row { return row{r.position, newRecordCells(r, widths)} }}
}

type recordRows[Row any] struct {
	*printer[Row]
	row func(*printedRecord) Row
}

func (p recordRows[Row]) print(r *printedRecord) error { return p.printer.print(p.row(r)) }

// cellWidths are how many cells a table gives to each part. JSON and CSV cut nothing.
type cellWidths struct{ key, headers, value int }

// cellWidthsFor cuts only for a terminal: a pipe or a file may be searched for what was cut.
func cellWidthsFor(out io.Writer) cellWidths {
	if stream, ok := out.(consoleStream); ok {
		out = stream.to
	}
	if isTerminal(out) {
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

func newRecordCells(r *printedRecord, widths cellWidths) recordCells {
	cells := recordCells{
		Offset: r.Offset, Timestamp: knownTime(r.Timestamp), Transaction: nonEmpty(r.transaction),
		Key: previewOf(r.Key, r.decodedKey, widths.key), Value: previewOf(r.Value, r.decodedValue, widths.value),
	}
	if r.marker != "" {
		cells.Key, cells.Value = "-", "<"+r.marker+" marker>"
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
