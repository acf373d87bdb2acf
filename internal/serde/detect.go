package serde

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
)

// seemsFramed rules out ids that no registry reaches, and so most data that starts with a zero by chance.
func seemsFramed(data []byte) bool {
	id := frameID(data)
	return id != 0 && id < 1<<24
}

// Detect reads bytes with no schema and no override, as a header's value is
// read. Only an object or an array counts as JSON: 42 and null are text.
func Detect(data []byte) Decoded {
	if seemsFramed(data) && len(data) != Long.size() {
		out := withoutSchema(data, fmt.Errorf("starts like Schema Registry data with schema id %d: give --registry URL", frameID(data)))
		out.Unasked = true
		return out
	}
	return plain(data)
}

func plain(data []byte) Decoded {
	switch {
	case data == nil:
		return Decoded{Kind: Null, Format: "null"}
	case isDocument(data):
		return Decoded{Kind: JSON, Data: data, Raw: data, Format: schemeJSON}
	case isText(data):
		return Decoded{Kind: Text, Data: data, Raw: data, Format: "text"}
	}
	return Decoded{Kind: Binary, Data: data, Raw: data, Format: string(Hex), Note: guess(data)}
}

func isDocument(data []byte) bool {
	start := bytes.TrimLeft(data, " \t\r\n")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') && json.Valid(data) && utf8.Valid(data)
}

// isText allows a few control characters: logs have colours, and FIX has separators.
func isText(data []byte) bool {
	sample, controls := data[:min(len(data), 4096)], 0
	for _, c := range sample {
		if c < ' ' && c != '\n' && c != '\r' && c != '\t' && c != 0x1b {
			controls++
		}
	}
	return controls*5 <= len(sample) && bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)
}

// guess says what binary data could be. Nothing in the bytes can confirm it.
func guess(data []byte) string {
	var whole, fractional Type
	var size float64
	switch len(data) {
	case 4:
		whole, fractional, size = Int, Float, float64(math.Float32frombits(binary.BigEndian.Uint32(data)))
	case 8:
		whole, fractional, size = Long, Double, math.Float64frombits(binary.BigEndian.Uint64(data))
	case 16:
		return "possibly the uuid " + formatUUID(data)
	default:
		if len(data) > 2 && protoschema.Plausible(data) {
			return "possibly Protobuf; the format protobuf lists its fields"
		}
		return ""
	}
	text, _ := whole.read(data)
	note := fmt.Sprintf("possibly the %s %s", whole, text)
	if size = math.Abs(size); size > 1e-9 && size < 1e15 {
		text, _ = fractional.read(data)
		note += fmt.Sprintf(" or the %s %s", fractional, text)
	}
	return note
}

func failed(data []byte, err error) Decoded {
	out := plain(data)
	out.Err = err
	return out
}

func converted(format string, data, text []byte, err error) Decoded {
	if err != nil {
		return failed(data, err)
	}
	return Decoded{Kind: JSON, Data: text, Raw: data, Format: format, Converted: true}
}

// withoutSchema shows what it can of framed data whose schema cannot be had.
func withoutSchema(data []byte, err error) Decoded {
	payload := data[frameSize:]
	if isDocument(payload) {
		out := converted(schemeJSON, data, payload, nil)
		out.SchemaID, out.frame = frameID(data), data[:frameSize]
		return out
	}
	if _, message, cutErr := cutIndexes(payload); cutErr == nil && len(data) != Long.size() && len(message) > 0 {
		if out := decodeFields(data); out.Err == nil {
			out.Converted, out.Note, out.Err = false, "possibly Protobuf, shown by field number", err
			return out
		}
	}
	return failed(data, err)
}

func decodeFields(data []byte) Decoded {
	message := data
	if frameID(data) != 0 { // no message starts with a zero byte
		if _, rest, err := cutIndexes(data[frameSize:]); err == nil {
			message = rest
		}
	}
	text, err := protoschema.Fields(message)
	out := converted("protobuf fields", data, text, err)
	if err == nil {
		out.SchemaID = frameID(data)
	}
	return out
}

func decodeJSON(data []byte) Decoded {
	if err := jsontext.Check(data); err != nil {
		return failed(data, err)
	}
	return Decoded{Kind: JSON, Data: data, Raw: data, Format: schemeJSON}
}

func decodeTyped(t Type, data []byte) Decoded {
	if t == Hex {
		return Decoded{Kind: Binary, Data: data, Raw: data, Format: string(Hex), Converted: true}
	}
	if t == String && utf8.Valid(data) {
		return Decoded{Kind: Text, Data: data, Raw: data, Format: "text"}
	}
	text, err := t.read(data)
	out := converted(string(t), data, []byte(text), err)
	if err == nil && (t == UUID || !json.Valid(out.Data)) { // JSON has no NaN
		out.Kind = Text
	}
	return out
}
