package avroschema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
)

// Nulls and empty records take no bytes, so a few bytes can claim any number of them.
const (
	maxDepth      = 1000
	maxEmptyItems = 1 << 16
	maxJSON       = 256 << 20
)

var errShort = errors.New("the data ends early")

// ErrLeftOver means that the data goes on after the value. Avro carries no other sign of having been written with a different schema.
var ErrLeftOver = errors.New("bytes are left over")

// Decode returns data as compact JSON. It returns both JSON and an error for data that
// Java reads in spite of a flaw: bytes left over, a string that is not UTF-8, or an empty decimal.
func (s *Schema) Decode(data []byte) ([]byte, error) {
	d := decoder{in: data, out: make([]byte, 0, 64+3*len(data))}
	if err := d.value(s.root); err != nil {
		return nil, err
	}
	if len(d.in) > 0 {
		return d.out, fmt.Errorf("%d of %d %w", len(d.in), len(data), ErrLeftOver)
	}
	return d.out, d.warning
}

type decoder struct {
	in, out           []byte
	depth, emptyItems int
	skippedNothing    int   // records that took no bytes; no limit on the output stops a schema that nests many
	warning           error // the first problem that did not stop the decoding
}

func (d *decoder) value(n *node) error {
	d.depth++
	if d.depth > maxDepth || len(d.out) > maxJSON {
		return fmt.Errorf("past the limit of %d levels or %d MiB of JSON", maxDepth, maxJSON>>20)
	}
	defer func() { d.depth-- }()
	switch n.kind {
	case "null":
		d.out = append(d.out, "null"...)
		return nil
	case "boolean":
		return d.boolean()
	case "int", "long":
		return d.integer(n)
	case "float", "double":
		return d.float(n)
	case "string":
		return d.string()
	case "bytes", "fixed":
		return d.bytes(n)
	case "enum":
		i, err := d.index(len(n.symbols), "symbol")
		if err == nil {
			d.out = jsontext.AppendString(d.out, n.symbols[i])
		}
		return err
	case "record":
		return d.record(n)
	case "union":
		return d.union(n)
	}
	return d.collection(n)
}

func (d *decoder) long() (int64, error) {
	v, size := binary.Varint(d.in)
	if size == 0 {
		return 0, errShort
	}
	if size < 0 {
		return 0, errors.New("a number has more than 64 bits")
	}
	d.in = d.in[size:]
	return v, nil
}

func (d *decoder) take(n int64) ([]byte, error) {
	if n < 0 {
		return nil, fmt.Errorf("a length is %d", n)
	}
	if n > int64(len(d.in)) {
		return nil, errShort
	}
	data := d.in[:n]
	d.in = d.in[n:]
	return data, nil
}

func (d *decoder) sized() ([]byte, error) {
	n, err := d.long()
	if err != nil {
		return nil, err
	}
	return d.take(n)
}

func (d *decoder) index(count int, of string) (int64, error) {
	i, err := d.long()
	if err == nil && (i < 0 || i >= int64(count)) {
		err = fmt.Errorf("there is no %s %d; the schema has %d", of, i, count)
	}
	return i, err
}

func (d *decoder) boolean() error {
	b, err := d.take(1)
	if err != nil {
		return err
	}
	if b[0] > 1 {
		return fmt.Errorf("a boolean is %d", b[0])
	}
	d.out = strconv.AppendBool(d.out, b[0] == 1)
	return nil
}

func (d *decoder) integer(n *node) error {
	v, err := d.long()
	if n.kind == "int" && int64(int32(v)) != v {
		return fmt.Errorf("%d is too large for an int", v)
	}
	if c, ok := n.logical.(timeType); ok {
		d.out = c.append(d.out, v)
	} else {
		d.out = strconv.AppendInt(d.out, v, 10)
	}
	return err
}

func (d *decoder) float(n *node) error {
	b, err := d.take(int64(floatBits(n) / 8))
	if err != nil {
		return err
	}
	var f float64
	var text []byte
	if n.kind == "float" {
		f = float64(math.Float32frombits(binary.LittleEndian.Uint32(b)))
		text, err = json.Marshal(float32(f))
	} else {
		f = math.Float64frombits(binary.LittleEndian.Uint64(b))
		text, err = json.Marshal(f)
	}
	if err != nil { // JSON has no such number
		text = []byte(map[string]string{"NaN": `"NaN"`, "+Inf": `"Infinity"`, "-Inf": `"-Infinity"`}[fmt.Sprint(f)])
	}
	d.out = append(d.out, text...)
	return nil
}

func floatBits(n *node) int {
	if n.kind == "float" {
		return 32
	}
	return 64
}

func (d *decoder) string() error {
	b, err := d.sized()
	if !utf8.Valid(b) {
		d.warning = cmp.Or(d.warning, errors.New("a string is not valid UTF-8, and shows with \ufffd for the bytes that are not"))
		b = bytes.ToValidUTF8(b, []byte("\ufffd"))
	}
	d.out = jsontext.AppendString(d.out, b)
	return err
}

func (d *decoder) rawBytes(n *node) ([]byte, error) {
	if n.kind == "fixed" {
		return d.take(int64(n.size))
	}
	return d.sized()
}

func (d *decoder) bytes(n *node) error {
	b, err := d.rawBytes(n)
	if err != nil {
		return err
	}
	if l, ok := n.logical.(byteType); ok {
		out, err := l.append(d.out, b)
		if err == nil {
			d.out = out
			return nil
		}
		d.warning = cmp.Or(d.warning, err)
	}
	// As in Avro's own JSON, each byte is the character of that number.
	d.out = append(d.out, '"')
	for _, c := range b {
		if c < ' ' || c > '~' || c == '"' || c == '\\' {
			d.out = fmt.Appendf(d.out, `\u%04x`, c)
		} else {
			d.out = append(d.out, c)
		}
	}
	d.out = append(d.out, '"')
	return nil
}

func (d *decoder) record(n *node) error {
	d.out = append(d.out, '{')
	for i, f := range n.fields {
		if i > 0 {
			d.out = append(d.out, ',')
		}
		d.out = append(jsontext.AppendString(d.out, f.name), ':')
		if err := d.value(f.typ); err != nil {
			return at("."+f.name, err)
		}
	}
	d.out = append(d.out, '}')
	return nil
}

func (d *decoder) union(n *node) error {
	i, err := d.index(len(n.branches), "union branch")
	if err != nil {
		return err
	}
	branch, start := n.branches[i], len(d.out)
	if err := d.value(branch); err != nil || branch.kind == "null" {
		return err
	}
	// NaN shows as a string and a distant date as a number, which could be mistaken for another branch.
	shown := jsontext.Value{Raw: d.out[start:]}.Type()
	if n.tagged || slices.ContainsFunc(n.branches, func(b *node) bool { return b != branch && b.jsonType() == shown }) {
		tag := append(jsontext.AppendString([]byte{'{'}, branch.name), ':')
		d.out = append(slices.Insert(d.out, start, tag...), '}')
	}
	return nil
}

// collection reads an array or a map: blocks of a count and items, ended by a count of 0.
func (d *decoder) collection(n *node) error {
	brackets := "[]"
	if n.kind == "map" {
		brackets = "{}"
	}
	d.out = append(d.out, brackets[0])
	for i := 0; ; {
		count, err := d.blockCount()
		if err != nil || count == 0 {
			d.out = append(d.out, brackets[1])
			return err
		}
		for ; count > 0; count, i = count-1, i+1 {
			if i > 0 {
				d.out = append(d.out, ',')
			}
			if err := d.item(n); err != nil {
				return at(fmt.Sprintf("[%d]", i), err)
			}
		}
	}
}

func (d *decoder) blockCount() (uint64, error) {
	count, err := d.long()
	if count < 0 { // the block's size in bytes follows
		_, err = d.long()
		count = -count
	}
	return uint64(count), err
}

func (d *decoder) item(n *node) error {
	left := len(d.in)
	if n.kind == "map" {
		if err := d.string(); err != nil {
			return err
		}
		d.out = append(d.out, ':')
	}
	err := d.value(n.item)
	if len(d.in) == left {
		d.emptyItems++
	}
	if err == nil && d.emptyItems > maxEmptyItems {
		return fmt.Errorf("past the limit of %d empty items", maxEmptyItems)
	}
	return err
}
