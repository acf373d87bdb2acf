package protoschema

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"

	"kwhere/internal/serde/jsontext"
)

// maxGuessDepth is how deep Fields tries bytes as a nested message.
const maxGuessDepth = 32

type wireField struct {
	number       protowire.Number
	wireType     protowire.Type
	whole, value []byte // with and without the tag
}

func splitFields(data []byte) ([]wireField, error) {
	var fields []wireField
	for rest := data; len(rest) > 0; {
		number, wireType, size := protowire.ConsumeField(rest)
		if size < 0 || number > protowire.MaxValidNumber {
			return nil, fmt.Errorf("no valid Protobuf field at byte %d", len(data)-len(rest))
		}
		_, _, tagSize := protowire.ConsumeTag(rest)
		fields = append(fields, wireField{number, wireType, rest[:size], rest[tagSize:size]})
		rest = rest[size:]
	}
	return fields, nil
}

// Fields dumps a message without its schema, as a JSON object keyed by field
// number. The wire does not carry types, so a varint shows as a signed integer,
// a fixed-width value in hex, and bytes as text, else a message, else hex.
func Fields(data []byte) ([]byte, error) {
	fields, err := splitFields(data)
	if err != nil {
		return nil, err
	}
	return appendFields(nil, fields, 0), nil
}

func appendFields(out []byte, fields []wireField, depth int) []byte {
	repeats := map[protowire.Number][]wireField{}
	var order []protowire.Number
	for _, f := range fields {
		if repeats[f.number] == nil {
			order = append(order, f.number)
		}
		repeats[f.number] = append(repeats[f.number], f)
	}
	out = append(out, '{')
	for i, number := range order {
		if i > 0 {
			out = append(out, ',')
		}
		out = fmt.Appendf(out, `"%d":`, number)
		if len(repeats[number]) == 1 {
			out = repeats[number][0].append(out, depth)
			continue
		}
		separator := byte('[')
		for _, f := range repeats[number] {
			out, separator = f.append(append(out, separator), depth), ','
		}
		out = append(out, ']')
	}
	return append(out, '}')
}

func (f wireField) append(out []byte, depth int) []byte {
	var inner []byte
	switch f.wireType {
	case protowire.VarintType:
		v, _ := protowire.ConsumeVarint(f.value)
		return strconv.AppendInt(out, int64(v), 10)
	case protowire.Fixed32Type:
		v, _ := protowire.ConsumeFixed32(f.value)
		return fmt.Appendf(out, `"fixed32 0x%08x"`, v)
	case protowire.Fixed64Type:
		v, _ := protowire.ConsumeFixed64(f.value)
		return fmt.Appendf(out, `"fixed64 0x%016x"`, v)
	case protowire.StartGroupType:
		inner, _ = protowire.ConsumeGroup(f.number, f.value)
	default:
		inner, _ = protowire.ConsumeBytes(f.value)
	}
	valid := utf8.Valid(inner)
	if valid && !bytes.ContainsFunc(inner, unicode.IsControl) {
		return jsontext.AppendString(out, inner)
	}
	if fields, err := splitFields(inner); err == nil && depth < maxGuessDepth {
		return appendFields(out, fields, depth+1)
	}
	if valid && !bytes.ContainsFunc(inner, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return jsontext.AppendString(out, inner)
	}
	return fmt.Appendf(out, `"bytes %x"`, inner)
}

// Plausible reports whether data is a series of valid fields, as some other data is by chance.
func Plausible(data []byte) bool {
	for len(data) > 0 {
		number, _, size := protowire.ConsumeField(data)
		if size < 0 || number > protowire.MaxValidNumber {
			return false
		}
		data = data[size:]
	}
	return true
}
