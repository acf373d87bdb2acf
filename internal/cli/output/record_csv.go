package output

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
)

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

func newRecordCSV(r *Record) recordCSV {
	row := recordCSV{
		Topic: r.Topic, Partition: null.IfNegative(r.Partition), Offset: r.Offset, Timestamp: null.IfNoTimestamp(r.Timestamp),
		Headers:    string(recordjson.AppendHeaders(nil, r.Headers)),
		KeyDecoded: convertedText(r.DecodedKey), ValueDecoded: convertedText(r.DecodedValue),
		Aborted: r.aborted(), Transaction: r.Transaction, Marker: r.Marker,
	}
	row.Key, row.KeyEncoding = csvBytes(r.Key)
	row.Value, row.ValueEncoding = csvBytes(r.Value)
	return row
}

// DiskRecordCSV is the CSV row of a record from a segment file.
type DiskRecordCSV struct {
	recordCSV
	Segment  string `json:"segment"`
	Position int64  `json:"position"`
	Deleted  bool   `json:"deleted"`
}

// NewDiskRecordCSV returns the row for r.
func NewDiskRecordCSV(r *Record) DiskRecordCSV {
	return DiskRecordCSV{newRecordCSV(r), r.Segment, r.Position, r.Deleted}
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
