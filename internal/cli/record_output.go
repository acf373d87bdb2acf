package cli

import (
	"encoding/base64"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"kwhere/internal/recordjson"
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
		return &jsonRecords{out: e.Out}
	case csvFormat:
		return recordRows[recordCSV]{newPrinter[recordCSV](e), newRecordCSV}
	}
	type row struct {
		Partition int32 `json:"partition"`
		recordCells
	}
	return recordRows[row]{newPrinter[row](e), func(r *printedRecord) row { return row{r.partition, newRecordCells(r)} }}
}

// newDiskRecordPrinter is for records from segment files, and has columns for where they lie.
func newDiskRecordPrinter(e *env) recordPrinter {
	switch e.format {
	case jsonFormat:
		return &jsonRecords{out: e.Out}
	case csvFormat:
		return recordRows[diskRecordCSV]{newPrinter[diskRecordCSV](e), newDiskRecordCSV}
	}
	type row struct {
		Position int64 `json:"position"`
		recordCells
	}
	return recordRows[row]{newPrinter[row](e), func(r *printedRecord) row { return row{r.position, newRecordCells(r)} }}
}

type jsonRecords struct {
	out   io.Writer
	buf   []byte
	extra int // how much more than usual to gather before a write
}

func (p *jsonRecords) print(r *printedRecord) error {
	if p.buf = append(appendRecordJSON(p.buf, r), "}\n"...); len(p.buf) < 64<<10+p.extra {
		return nil
	}
	return p.flush()
}

func (p *jsonRecords) flush() error {
	if len(p.buf) == 0 {
		return nil
	}
	_, err := p.out.Write(p.buf)
	p.buf = p.buf[:0]
	return outputError(err)
}

type recordRows[Row any] struct {
	*printer[Row]
	row func(*printedRecord) Row
}

func (p recordRows[Row]) print(r *printedRecord) error { return p.printer.print(p.row(r)) }

// How many cells a table gives to each part. JSON and CSV cut nothing.
const (
	tableKeyWidth     = 48
	tableHeadersWidth = 48
	tableValueWidth   = 400
)

type recordCells struct {
	Offset      int64   `json:"offset"`
	Timestamp   *int64  `json:"timestamp" table:"time"`
	Transaction *string `json:"txn"`
	Key         string  `json:"key"`
	Headers     *string `json:"headers"`
	Value       string  `json:"value"`
}

func newRecordCells(r *printedRecord) recordCells {
	cells := recordCells{
		Offset: r.Offset, Timestamp: knownTime(r.Timestamp), Transaction: nonEmpty(r.transaction),
		Key: previewOf(r.Key, r.decodedKey, tableKeyWidth), Value: previewOf(r.Value, r.decodedValue, tableValueWidth),
	}
	if r.marker != "" {
		cells.Key, cells.Value = "-", "<"+r.marker+" marker>"
	}
	if len(r.Headers) > 0 {
		var pairs []string
		for _, h := range r.Headers[:min(len(r.Headers), tableHeadersWidth)] {
			pairs = append(pairs, h.Key+"="+previewOf(h.Value, nil, tableHeadersWidth))
		}
		text := serde.Decoded{Kind: serde.Text, Data: []byte(strings.Join(pairs, ", "))}
		cells.Headers = new(text.Preview(tableHeadersWidth))
	}
	return cells
}

func previewOf(raw []byte, decoded *serde.Decoded, width int) string {
	plain := len(raw) > 0 && len(raw) <= width && !slices.ContainsFunc(raw, func(c byte) bool { return c < ' ' || c > '~' })
	if plain && (decoded == nil || !decoded.Converted && decoded.Kind != serde.Binary) {
		return string(raw) // the usual case, and much quicker
	}
	if decoded == nil {
		return serde.Detect(raw).Preview(width)
	}
	return decoded.Preview(width)
}

func knownTime(ms int64) *int64 { return known(ms, ms != record.NoTimestamp) }

// recordCSV says beside a key or value how to read it, since a cell cannot be null or binary.
type recordCSV struct {
	Topic         string `json:"topic"`
	Partition     *int32 `json:"partition"`
	Offset        int64  `json:"offset"`
	Timestamp     *int64 `json:"timestamp"`
	Key           string `json:"key"`
	Value         string `json:"value"`
	Headers       string `json:"headers"` // as in JSON
	KeyEncoding   string `json:"key_encoding"`
	ValueEncoding string `json:"value_encoding"`
	KeyDecoded    string `json:"key_decoded"`
	ValueDecoded  string `json:"value_decoded"`
	Aborted       bool   `json:"aborted"`
	Transaction   string `json:"transaction"`
	Marker        string `json:"marker"`
}

func newRecordCSV(r *printedRecord) recordCSV {
	row := recordCSV{
		Topic: r.topic, Partition: known(r.partition, r.partition >= 0), Offset: r.Offset, Timestamp: knownTime(r.Timestamp),
		Headers:    string(recordjson.AppendHeaders(nil, r.Headers)),
		KeyDecoded: convertedText(r.decodedKey), ValueDecoded: convertedText(r.decodedValue),
		Aborted: r.aborted(), Transaction: r.transaction, Marker: r.marker,
	}
	row.Key, row.KeyEncoding = csvBytes(r.Key)
	row.Value, row.ValueEncoding = csvBytes(r.Value)
	return row
}

type diskRecordCSV struct {
	recordCSV
	Segment  string `json:"segment"`
	Position int64  `json:"position"`
}

func newDiskRecordCSV(r *printedRecord) diskRecordCSV {
	return diskRecordCSV{newRecordCSV(r), r.segment, r.position}
}

// csvBytes gives base64 also for text with control characters, which CSV cannot escape.
func csvBytes(b []byte) (cell, encoding string) {
	control := func(r rune) bool { return r < ' ' && r != '\t' && r != '\n' || r >= 0x7f && r < 0xa0 }
	switch text := string(b); {
	case b == nil:
		return "", "null"
	case utf8.Valid(b) && !strings.ContainsFunc(text, control):
		return text, "text"
	}
	return base64.StdEncoding.EncodeToString(b), "base64"
}

func convertedText(d *serde.Decoded) string {
	if d == nil || !d.Converted {
		return ""
	}
	return string(recordjson.AppendJSON(nil, []byte(d.String())))
}
