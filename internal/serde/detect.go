package serde

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"sync"
	"unicode/utf8"

	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
)

// Detect reads bytes with no schema and no override. Only an object or an array counts as JSON: 42 and null are text.
func Detect(data []byte) Decoded { return detect(part{data: data, frame: prefixFrame(data, false)}) }

// detect reads what needs no schema, and says where the schema of the rest could come from.
func detect(p part) (out Decoded) {
	switch f := p.frame; {
	case f.framing == unframed:
		out = plain(p.data)
		if out.Kind == Text && seemsJSON(p.data) {
			out.Format, out.Err = "invalid json", jsontext.Check(p.data)
		}
	case f.err != nil:
		out = failed(p.data, f.err)
	case f.mayBePlainNumbers(p.data) && (len(p.data)%Int.size() == 0 || len(f.body) == 0) && !isDocument(f.body):
		out = plainDespiteFrame(p)
	case f.inRegistry() && f.inHeader:
		out = withoutSchema(p, fmt.Errorf("a header names %s of a Schema Registry: give --registry URL", f))
	case f.inRegistry():
		out = withoutSchema(p, fmt.Errorf("starts like Schema Registry data with %s: give --registry URL", f))
	case f.framing == glue:
		out = withoutSchema(p,
			fmt.Errorf("starts like data with %s: save that schema, and give it as the format avro:FILE or protobuf:FILE", f))
	default:
		out = withoutSchema(p, fmt.Errorf("starts like a single object with %s: give its schema as the format avro:FILE", f))
	}
	out.Guessed = true
	return out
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

// jsonStart does not match a log line such as [INFO], a Java map such as {a=1}, or a GUID in braces.
var jsonStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\s*(\{\s*(["']|\w+\s*:)|\[\s*["{])`) })

// IsBrokenJSON reports that data starts as a JSON object or array does, and is not one.
func IsBrokenJSON(data []byte) bool {
	return jsontext.Starts(data) && !json.Valid(data) && seemsJSON(data)
}

func seemsJSON(data []byte) bool {
	return jsontext.Starts(data) && jsonStart().Match(data[:min(len(data), 256)])
}

func isDocument(data []byte) bool {
	start := bytes.TrimLeft(data, " \t\r\n")
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') && jsontext.Valid(data)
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
	if seemsWindowed(data) {
		return "possibly a windowed key of Kafka Streams; the format windowed shows its time"
	}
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
	size = math.Abs(size)
	if size > 1e-9 && size < 1e15 {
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

func decodeContainer(data []byte) Decoded {
	text, err := avroschema.DecodeContainer(data)
	if err != nil {
		err = fmt.Errorf("an Avro container: %w", err)
	}
	if text == nil {
		return failed(data, err)
	}
	out := converted("avro container", data, text, nil)
	out.Err = err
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
