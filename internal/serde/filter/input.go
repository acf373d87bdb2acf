package filter

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strconv"
	"sync"
	"unicode/utf8"

	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/record"
)

// An input is a record, decoded as far as an expression needs it.
type input struct {
	key, value part
}

// A part is the key or the value. It is the zero Decoded if the expression does not read it.
type part struct {
	serde.Decoded
	isJSON bool     // jq gets Data as JSON, and found is set
	found  [][]byte // by the slots of the selection
}

var inputs = sync.Pool{New: func() any { return new(input) }}

// read returns an input that must be released.
func (e *Expression) read(ctx context.Context, topic string, r *record.Record) *input {
	in := inputs.Get().(*input)
	if s := &e.needs.key; s.selection != nil && !in.key.scanPlain(s, e.decoder.KeyIsPlain(topic, r), r.Key) {
		in.key.Decoded = e.decoder.PartOfKey(ctx, topic, r, s.selection)
		in.key.scanDecoded(s)
	}
	if s := &e.needs.value; s.selection != nil && !in.value.scanPlain(s, e.decoder.ValueIsPlain(topic, r), r.Value) {
		in.value.Decoded = e.decoder.PartOfValue(ctx, topic, r, s.selection)
		in.value.scanDecoded(s)
	}
	e.paths.note(in)
	return in
}

func (in *input) release() {
	in.key.reset()
	in.value.reset()
	inputs.Put(in)
}

// reset lets go of the record, whose buffer may be large.
func (p *part) reset() {
	if len(p.found) > 0 {
		clear(p.found)
		p.Decoded, p.isJSON, p.found = serde.Decoded{}, false, p.found[:0]
	}
}

// scanPlain takes an object or an array in one pass, where the decoder would only check it and hand it back.
func (p *part) scanPlain(s *side, plain bool, data []byte) bool {
	if cap(p.found) < s.slots {
		p.found = make([][]byte, s.slots)
	}
	p.found = p.found[:s.slots]
	p.isJSON = plain && len(data) > 0 && (data[0] == '{' || data[0] == '[') && jsontext.Scan(data, s.selection, p.found)
	if p.isJSON {
		p.Kind, p.Data, p.Raw = serde.JSON, data, data
	}
	return p.isJSON
}

func (p *part) scanDecoded(s *side) {
	p.isJSON = holdsJSON(&p.Decoded) && jsontext.Scan(p.Data, s.selection, p.found)
}

func holdsJSON(d *serde.Decoded) bool { return d.Kind == serde.JSON && (d.Err == nil || d.Converted) }

func (in *input) size() int { return len(in.key.Data) + len(in.value.Data) }

// object returns what gojq is given: the record as -o json prints it, less what the expression cannot read.
func (n *needs) object(at Origin, r *record.Record, in *input) (map[string]any, error) {
	object := map[string]any{}
	if n.headers {
		object["headers"] = headersOf(r)
	}
	if n.deadLetter {
		setDeadLetter(object, r)
	}
	if n.origin {
		setOrigin(object, at, r)
	}
	if !n.key.set(object, &in.key.Decoded) || !n.value.set(object, &in.value.Decoded) {
		return nil, errTooLarge
	}
	return object, nil
}

func headersOf(r *record.Record) []any {
	headers := make([]any, len(r.Headers))
	for i, h := range r.Headers {
		header := map[string]any{}
		setRaw(header, "key", []byte(h.Key))
		if !utf8.ValidString(h.Key) { // a header's key is never null
			delete(header, "key")
		}
		setRaw(header, "value", h.Value)
		if _, ok := serde.HeaderNumber(h); ok {
			headerValue.set(header, new(serde.Header(h)))
		}
		headers[i] = header
	}
	return headers
}

var headerValue = side{name: "value", selection: &jsontext.Selection{Whole: true}, raw: true}

func setOrigin(object map[string]any, at Origin, r *record.Record) {
	object["topic"], object["partition"], object["offset"], object["timestamp"] = nil, nil, number(r.Offset), nil
	if at.Topic != "" {
		object["topic"] = at.Topic
	}
	if at.Partition >= 0 {
		object["partition"] = int(at.Partition)
	}
	if r.Timestamp != record.NoTimestamp {
		object["timestamp"] = number(r.Timestamp)
	}
	if at.Transaction != "" {
		object["transaction"] = at.Transaction
	}
	if at.Transaction == "aborted" {
		object["aborted"] = true
	}
	if at.Deleted {
		object["deleted"] = true
	}
	if at.Segment != "" {
		object["segment"], object["position"] = at.Segment, number(at.Position)
	}
}

// number is exact where int has 32 bits too.
func number(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }

// set also sets the further fields of a printed record, which is where users see what to ask for.
// It returns false if the value is too large.
func (s *side) set(object map[string]any, d *serde.Decoded) (ok bool) {
	if s.selection == nil {
		return true
	}
	ok = true
	if d.Converted && s.raw {
		setRaw(object, s.name, d.Raw)
	}
	switch {
	case holdsJSON(d):
		object[s.name], ok = s.selection.Native(d.Data, maxInputBytes)
	case d.Converted:
		object[s.name] = d.String()
	default:
		setRaw(object, s.name, d.Raw)
	}
	if d.Converted {
		object[s.name+"_decoded"], object[s.name+"_format"] = object[s.name], d.Format
	}
	if d.Err != nil {
		object[s.name+"_error"] = d.Err.Error()
	}
	return ok
}

func setRaw(object map[string]any, name string, data []byte) {
	switch {
	case data == nil:
		object[name] = nil
	case utf8.Valid(data):
		object[name] = string(data)
	default:
		// -o json leaves the plain field out, but here a missing field would equal null, which means a tombstone.
		object[name] = string(data)
		object[name+"_b64"] = base64.StdEncoding.EncodeToString(data)
	}
}
