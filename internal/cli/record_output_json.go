package cli

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"unicode/utf8"

	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
)

type jsonRecords struct{ lineBuffer }

func (p *jsonRecords) print(r *printedRecord) error {
	return p.endLine(append(appendRecordJSON(p.buf, r), '}'))
}

// appendRecordJSON leaves the object open, so that a command can add fields.
func appendRecordJSON(out []byte, r *printedRecord) []byte {
	out = recordjson.Open(out, r.topic, r.partition, r.Record)
	out = appendDecodedJSON(out, "key", r.decodedKey)
	out = appendDecodedJSON(out, "value", r.decodedValue)
	if r.aborted() {
		out = append(out, `,"aborted":true`...)
	}
	if r.transaction != "" {
		out = recordjson.AppendName(append(out, `,"transaction":`...), r.transaction)
	}
	if r.marker != "" {
		out = recordjson.AppendName(append(out, `,"marker":`...), r.marker)
	}
	if r.segment != "" {
		out = recordjson.AppendName(append(out, `,"segment":`...), r.segment)
		out = strconv.AppendInt(append(out, `,"position":`...), r.position, 10)
	}
	if r.deleted {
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

// keyFields is a key as a record in JSON has it: text, null, or key_b64 in its place.
type keyFields struct {
	Key       *keyText `json:"key,omitempty"`
	KeyBase64 string   `json:"key_b64,omitempty"`
}

// keyText is valid UTF-8, or nil for null.
type keyText []byte

func (k keyText) String() string               { return string(k) }
func (k keyText) MarshalJSON() ([]byte, error) { return json.Marshal(known(string(k), k != nil)) }

func newKeyFields(key []byte) keyFields {
	if !utf8.Valid(key) {
		return keyFields{KeyBase64: base64.StdEncoding.EncodeToString(key)}
	}
	return keyFields{Key: new(keyText(key))}
}
