package output

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"strconv"
	"unicode/utf8"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
)

// JSONRecords prints records as JSON lines, without reflection.
type JSONRecords struct{ lineBuffer }

// NewJSONRecords returns a printer that buffers extra bytes more than usual before it writes.
func NewJSONRecords(out io.Writer, extra int) *JSONRecords {
	return &JSONRecords{lineBuffer{out: out, extra: extra}}
}

// SetOutput changes where the buffered lines and all later ones go.
func (p *JSONRecords) SetOutput(out io.Writer) { p.out = out }

// Print buffers the line for one record.
func (p *JSONRecords) Print(r *Record) error {
	return p.endLine(append(AppendRecordJSON(p.buf, r), '}'))
}

// AppendRecordJSON leaves the object open, so that a command can add fields.
func AppendRecordJSON(out []byte, r *Record) []byte {
	out = recordjson.Open(out, r.Topic, r.Partition, r.Record)
	out = appendDecodedJSON(out, "key", r.DecodedKey)
	out = appendDecodedJSON(out, "value", r.DecodedValue)
	out = appendFieldsJSON(out, r.Fields)
	out = appendDeadLetterJSON(out, r.Headers)
	if r.aborted() {
		out = append(out, `,"aborted":true`...)
	}
	if r.Transaction != "" {
		out = recordjson.AppendName(append(out, `,"transaction":`...), r.Transaction)
	}
	if r.Marker != "" {
		out = recordjson.AppendName(append(out, `,"marker":`...), r.Marker)
	}
	if r.Segment != "" {
		out = recordjson.AppendName(append(out, `,"segment":`...), r.Segment)
		out = strconv.AppendInt(append(out, `,"position":`...), r.Position, 10)
	}
	if r.Deleted {
		out = append(out, `,"deleted":true`...)
	}
	return out
}

func appendDecodedJSON(out []byte, field string, d *serde.Decoded) []byte {
	if d == nil {
		return out
	}
	if d.Converted {
		out = append(append(append(out, `,"`...), field...), `_decoded":`...)
		start := len(out)
		out = recordjson.AppendDecoded(out, *d)
		hash := recordjson.Hash(out[start:])
		out = recordjson.AppendText(append(append(append(out, `,"`...), field...), `_format":`...), d.Format)
		out = recordjson.AppendName(append(append(append(out, `,"`...), field...), `_decoded_hash":`...), hash)
	}
	if d.Err != nil {
		out = recordjson.AppendText(append(append(append(out, `,"`...), field...), `_error":`...), d.Err.Error())
	}
	return out
}

// KeyFields is a key as a record in JSON has it: text, null, or key_b64 in its place.
type KeyFields struct {
	Key       *KeyText `json:"key,omitempty"`
	KeyBase64 string   `json:"key_b64,omitempty"`
}

// KeyText is valid UTF-8, or nil for null.
type KeyText []byte

func (k KeyText) String() string               { return string(k) }
func (k KeyText) MarshalJSON() ([]byte, error) { return json.Marshal(null.Unless(string(k), k != nil)) }

// NewKeyFields chooses base64 for a key that is not UTF-8.
func NewKeyFields(key []byte) KeyFields {
	if !utf8.Valid(key) {
		return KeyFields{KeyBase64: base64.StdEncoding.EncodeToString(key)}
	}
	return KeyFields{Key: new(KeyText(key))}
}
