package avroschema

import (
	"encoding/binary"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
)

// DecodePart is Decode, but may leave out the fields of records that only does not select. Nil selects everything.
// What is left out is still checked, and data with any flaw is decoded in full, so the error is that of Decode.
func (s *Schema) DecodePart(data []byte, only *jsontext.Selection) ([]byte, error) {
	if only != nil && !only.Whole {
		d := decoder{in: data, out: make([]byte, 0, 64)}
		if d.part(s.root, only) && len(d.in) == 0 && d.warning == nil {
			return d.out, nil
		}
	}
	return s.Decode(data)
}

// The methods in this file report whether the data is sound, and leave it to Decode to say why not.

func (d *decoder) part(n *node, only *jsontext.Selection) (ok bool) {
	if only.Whole || d.depth >= maxDepth || len(d.out) > maxJSON {
		return d.value(n) == nil
	}
	var inner func(*decoder, *node, *jsontext.Selection) bool
	switch {
	case n.kind == "record" && !only.Indexed:
		inner = (*decoder).partOfRecord
	case n.kind == "array" && only.Items != nil:
		inner = (*decoder).partOfArray
	case n.kind == "union" && n.isOptional():
		inner = (*decoder).partOfOptional
	default:
		return d.value(n) == nil
	}
	d.depth++
	ok = inner(d, n, only)
	d.depth--
	return ok
}

// isOptional is true of a union of null and one other type, whose values need no tag.
func (n *node) isOptional() bool {
	return !n.tagged && len(n.branches) == 2 && (n.branches[0].kind == "null" || n.branches[1].kind == "null")
}

func (d *decoder) partOfOptional(n *node, only *jsontext.Selection) bool {
	i, ok := d.below(len(n.branches))
	return ok && d.part(n.branches[i], only)
}

func (d *decoder) partOfRecord(n *node, only *jsontext.Selection) bool {
	d.out = append(d.out, '{')
	start := len(d.out)
	for i := range n.fields {
		f, inner := &n.fields[i], only.Items
		if inner == nil {
			inner = only.Member(f.name)
		}
		if inner == nil {
			if !d.skip(f.typ) {
				return false
			}
			continue
		}
		if len(d.out) > start {
			d.out = append(d.out, ',')
		}
		d.out = append(jsontext.AppendString(d.out, f.name), ':')
		if !d.part(f.typ, inner) {
			return false
		}
	}
	d.out = append(d.out, '}')
	return true
}

func (d *decoder) partOfArray(n *node, only *jsontext.Selection) bool {
	d.out = append(d.out, '[')
	start := len(d.out)
	ok := d.eachItem(func() bool {
		if len(d.out) > start {
			d.out = append(d.out, ',')
		}
		return d.part(n.item, only.Items)
	})
	d.out = append(d.out, ']')
	return ok
}

func (d *decoder) eachItem(read func() bool) bool {
	for {
		count, err := d.blockCount()
		if err != nil || count == 0 {
			return err == nil
		}
		for ; count > 0; count-- {
			left := len(d.in)
			if !read() {
				return false
			}
			if len(d.in) == left {
				d.emptyItems++
			}
			if d.emptyItems > maxEmptyItems {
				return false
			}
		}
	}
}

// below reads a number from 0 up to, but not including, limit.
func (d *decoder) below(limit int) (int, bool) {
	v, size := binary.Varint(d.in)
	if size <= 0 || v < 0 || v >= int64(limit) {
		return 0, false
	}
	d.in = d.in[size:]
	return int(v), true
}

func (d *decoder) skipString() bool {
	b, err := d.sized()
	return err == nil && utf8.Valid(b)
}

func (d *decoder) skip(n *node) (ok bool) {
	if d.depth >= maxDepth {
		return false
	}
	switch n.kind {
	case "null":
		return true
	case "string":
		return d.skipString()
	case "int", "long":
		v, err := d.long()
		return err == nil && (n.kind == "long" || int64(int32(v)) == v)
	case "boolean":
		b, err := d.take(1)
		return err == nil && b[0] <= 1
	case "float", "double":
		_, err := d.take(int64(floatBits(n) / 8))
		return err == nil
	case "enum":
		_, ok = d.below(len(n.symbols))
		return ok
	case "bytes", "fixed":
		b, err := d.rawBytes(n)
		_, isDecimal := n.logical.(decimal)
		return err == nil && (!isDecimal || len(b) > 0 && len(b) <= maxDecimalBytes)
	}
	d.depth++
	ok = d.skipNested(n)
	d.depth--
	return ok
}

func (d *decoder) skipNested(n *node) bool {
	switch n.kind {
	case "union":
		i, ok := d.below(len(n.branches))
		return ok && d.skip(n.branches[i])
	case "record":
		left := len(d.in)
		for i := range n.fields {
			if !d.skip(n.fields[i].typ) {
				return false
			}
		}
		if len(d.in) == left {
			d.skippedNothing++
		}
		return d.skippedNothing <= maxEmptyItems
	}
	return d.eachItem(func() bool { return (n.kind != "map" || d.skipString()) && d.skip(n.item) })
}
