package cli

import (
	"encoding/base64"
	"strings"
	"unicode/utf8"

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

func newRecordCSV(r *printedRecord) recordCSV {
	row := recordCSV{
		Topic: r.topic, Partition: nonNegative(r.partition), Offset: r.Offset, Timestamp: knownTime(r.Timestamp),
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
	Deleted  bool   `json:"deleted"`
}

func newDiskRecordCSV(r *printedRecord) diskRecordCSV {
	return diskRecordCSV{newRecordCSV(r), r.segment, r.position, r.deleted}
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
