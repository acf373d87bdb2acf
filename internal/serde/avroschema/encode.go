package avroschema

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/serde/jsontext"
)

// Encode is the reverse of Decode. It also takes Avro's own JSON, with tagged
// unions and times as numbers. A field left out gets its default.
func (s *Schema) Encode(input []byte) ([]byte, error) {
	v, err := jsontext.Parse(input)
	if err != nil {
		return nil, err
	}
	return s.root.encode([]byte{}, v)
}

func (n *node) encode(out []byte, v jsontext.Value) ([]byte, error) {
	switch {
	case n.kind == "union":
		return n.encodeUnion(out, v)
	case !n.accepts(v):
		return nil, n.mismatch(v)
	}
	switch n.kind {
	case "null":
		return out, nil
	case "boolean":
		if v.Text() == "true" {
			return append(out, 1), nil
		}
		return append(out, 0), nil
	case "int", "long":
		return n.encodeInteger(out, v)
	case "float", "double":
		return n.encodeFloat(out, v)
	case "string":
		return appendSized(out, v.Text()), nil
	case "bytes", "fixed":
		return n.encodeBytes(out, v)
	case "enum":
		if i := slices.Index(n.symbols, v.Text()); i >= 0 {
			return binary.AppendVarint(out, int64(i)), nil
		}
		return nil, fmt.Errorf("%.40s is not one of %s", v.Raw, strings.Join(n.symbols, ", "))
	case "record":
		return n.encodeRecord(out, v)
	}
	return n.encodeCollection(out, v)
}

// accepts reports whether v has a type of JSON that n can take.
func (n *node) accepts(v jsontext.Value) bool {
	switch n.logical.(type) {
	case timeType, decimal:
		return v.Type() == "number" || v.Type() == "string"
	}
	if n.kind == "float" || n.kind == "double" {
		return v.Type() == "number" || slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, v.Text())
	}
	return v.Type() == n.jsonType()
}

func (n *node) mismatch(v jsontext.Value) error {
	return fmt.Errorf("want %s, got %.40s", n.describe(), v.Raw)
}

func (n *node) describe() string {
	if n.logical != nil {
		return n.logical.String()
	}
	if n.kind != "union" {
		return n.name
	}
	names := make([]string, len(n.branches))
	for i, b := range n.branches {
		names[i] = b.describe()
	}
	return strings.Join(names, " or ")
}

func appendSized[T string | []byte](out []byte, data T) []byte {
	return append(binary.AppendVarint(out, int64(len(data))), data...)
}

func (n *node) encodeInteger(out []byte, v jsontext.Value) ([]byte, error) {
	i, err := strconv.ParseInt(string(v.Raw), 10, 64)
	if c, ok := n.logical.(timeType); ok && v.Type() == "string" {
		i, err = c.parse(v.Text())
		if err != nil {
			return nil, err
		}
	}
	if errors.Is(err, strconv.ErrSyntax) {
		return nil, n.mismatch(v)
	}
	if err != nil || n.kind == "int" && int64(int32(i)) != i {
		return nil, fmt.Errorf("%.40s is out of range for %s", v.Raw, n.kind)
	}
	return binary.AppendVarint(out, i), nil
}

func (n *node) encodeFloat(out []byte, v jsontext.Value) ([]byte, error) {
	f, err := strconv.ParseFloat(v.Text(), floatBits(n))
	if err != nil {
		return nil, fmt.Errorf("%.40s is out of range for %s", v.Raw, n.kind)
	}
	if math.IsNaN(f) {
		f = math.Float64frombits(0x7ff8 << 48) // Java's NaN; Go's has other bits
	}
	if n.kind == "float" {
		return binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(f))), nil
	}
	return binary.LittleEndian.AppendUint64(out, math.Float64bits(f)), nil
}

func (n *node) encodeBytes(out []byte, v jsontext.Value) ([]byte, error) {
	parse := parseBytes
	if l, ok := n.logical.(byteType); ok {
		parse = l.parse
	}
	data, err := parse(v)
	switch {
	case err != nil:
		return nil, err
	case n.kind == "bytes":
		return appendSized(out, data), nil
	case len(data) != n.size:
		return nil, fmt.Errorf("want %d bytes, got %d", n.size, len(data))
	}
	return append(out, data...), nil
}

func parseBytes(v jsontext.Value) ([]byte, error) {
	var data []byte
	for _, r := range v.Text() {
		if r > 0xff {
			return nil, fmt.Errorf(`%q is not a byte: write bytes as \u0000 to \u00ff`, r)
		}
		data = append(data, byte(r))
	}
	return data, nil
}

func (n *node) encodeRecord(out []byte, v jsontext.Value) (_ []byte, err error) {
	given := make([]*jsontext.Value, len(n.fields))
	for i, member := range v.Items {
		j := slices.IndexFunc(n.fields, func(f field) bool { return f.name == member.Name })
		if j < 0 {
			return nil, at("."+member.Name, fmt.Errorf("%s has no such field, only %s", n.name, n.fieldNames()))
		}
		if given[j] != nil {
			return nil, at("."+member.Name, errors.New("given twice"))
		}
		given[j] = &v.Items[i]
	}
	for i, f := range n.fields {
		out, err = f.encode(out, given[i])
		if err != nil {
			return nil, at("."+f.name, err)
		}
	}
	return out, nil
}

func (n *node) fieldNames() string {
	names := make([]string, len(n.fields))
	for i, f := range n.fields {
		names[i] = f.name
	}
	return strings.Join(names, ", ")
}

func (f field) encode(out []byte, v *jsontext.Value) ([]byte, error) {
	if v == nil {
		return f.encodeDefault(out)
	}
	return f.typ.encode(out, *v)
}

func (n *node) encodeCollection(out []byte, v jsontext.Value) (_ []byte, err error) {
	if len(v.Items) > 0 {
		out = binary.AppendVarint(out, int64(len(v.Items)))
	}
	for i, item := range v.Items {
		step := fmt.Sprintf("[%d]", i)
		if n.kind == "map" {
			out, step = appendSized(out, item.Name), "."+item.Name
		}
		out, err = n.item.encode(out, item)
		if err != nil {
			return nil, at(step, err)
		}
	}
	return append(out, 0), nil
}

// A reading is one way to take a value as a branch of a union.
type candidate struct {
	branch int
	value  jsontext.Value
}

// candidates lists the branches that could encode v. The first is the one that Decode would have written this way.
func (n *node) candidates(v jsontext.Value) []candidate {
	var usual, lenient, tagged []candidate
	for i, b := range n.branches {
		if v.Type() == "object" && len(v.Items) == 1 && v.Items[0].Name == b.name {
			tagged = append(tagged, candidate{i, v.Items[0]})
		}
		if b.jsonType() == v.Type() {
			usual = append(usual, candidate{i, v})
		} else if b.accepts(v) {
			lenient = append(lenient, candidate{i, v})
		}
	}
	if n.tagged {
		return slices.Concat(tagged, usual, lenient)
	}
	return slices.Concat(usual, tagged, lenient)
}

func (n *node) encodeUnion(out []byte, v jsontext.Value) ([]byte, error) {
	var failure error
	for _, r := range n.candidates(v) {
		encoded, err := n.branches[r.branch].encode(binary.AppendVarint(out, int64(r.branch)), r.value)
		if err == nil {
			return encoded, nil
		}
		if wasTagged := len(r.value.Raw) < len(v.Raw); failure == nil || wasTagged {
			failure = err
		}
	}
	if failure == nil {
		failure = n.mismatch(v)
	}
	return nil, failure
}
