// Package diff says what differs between two records, values or texts, field by field.
package diff

import (
	"bytes"
	"iter"
	"strings"

	"kwhere/internal/records"
	"kwhere/internal/records/outline"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/serde"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/human"
	"kwhere/kafka/record"
)

// Kind is what happened to a field.
type Kind string

// The kinds.
const (
	Added   Kind = "added"
	Removed Kind = "removed"
	Changed Kind = "changed"
	// Rewritten is the same content in other bytes: another order, spacing, format or schema. Old and New describe the two.
	Rewritten Kind = "rewritten"
)

// Change is one difference.
type Change struct {
	// Path is a jq path: into the old value for what was removed, and otherwise into the new one.
	// In text it ends in a line's number, as in ".value line 3", and in binary data in a range, as in ".value bytes 4-7".
	Path string
	Kind Kind
	// Old and New are JSON, and nil where there is none. Text is a string, and so are bytes, in hex. They may share memory with the input.
	Old, New []byte
}

// String is as in `.state "new" → "paid"`, with long values cut.
func (c Change) String() string {
	const width = 40
	path := outline.ShortPath(c.Path)
	preview := func(value []byte) string { return serde.Decoded{Kind: serde.JSON, Data: value}.Preview(width) }
	switch c.Kind {
	case Added:
		return "+" + path + " " + preview(c.New)
	case Removed:
		return "-" + path
	case Rewritten:
		return path + " rewritten"
	}
	return path + " " + preview(c.Old) + " → " + preview(c.New)
}

// Summary names the first changes on one line and counts the rest. It is empty if there are none.
func Summary(changes iter.Seq[Change]) string {
	const maxNamed = 4
	var named []string
	more := 0
	for change := range changes {
		if len(named) < maxNamed {
			named = append(named, change.String())
		} else {
			more++
		}
	}
	if more > 0 {
		named = append(named, "and "+human.Count(more)+" more")
	}
	return strings.Join(named, ", ")
}

// differ passes changes on until its reader has had enough.
type differ struct {
	yield   func(Change) bool
	found   int
	stopped bool
}

func sequence(compare func(*differ)) iter.Seq[Change] {
	return func(yield func(Change) bool) { compare(&differ{yield: yield}) }
}

func (d *differ) add(path string, kind Kind, before, after []byte) {
	d.found++
	d.stopped = d.stopped || !d.yield(Change{path, kind, before, after})
}

// Records compares key, value and headers, in that order. It yields nothing only if all their bytes are the same.
func Records(a, b *records.Row) iter.Seq[Change] {
	return sequence(func(d *differ) {
		d.values(".key", a.DecodedKey, b.DecodedKey)
		d.values(".value", a.DecodedValue, b.DecodedValue)
		d.headers(a.Headers, b.Headers)
	})
}

// Values compares two keys or values: JSON, Avro and Protobuf by field, text by line, and the rest by byte.
func Values(path string, a, b serde.Decoded) iter.Seq[Change] {
	return sequence(func(d *differ) { d.values(path, a, b) })
}

func (d *differ) values(path string, a, b serde.Decoded) {
	if (a.Kind == serde.Null) == (b.Kind == serde.Null) && bytes.Equal(a.Raw, b.Raw) && bytes.Equal(a.Data, b.Data) {
		return
	}
	before := d.found
	switch {
	case a.Kind != b.Kind:
		d.add(path, Changed, AsJSON(a), AsJSON(b))
	case a.Kind == serde.JSON:
		d.json(path, bytes.TrimSpace(a.Data), bytes.TrimSpace(b.Data), 0)
	case a.Kind == serde.Text:
		d.text(path, a.Data, b.Data)
	default:
		d.binary(path, a.Data, b.Data)
	}
	if d.found == before && !bytes.Equal(a.Raw, b.Raw) {
		describe := func(v serde.Decoded) []byte {
			return recordjson.AppendText(nil, v.Label()+", "+human.Bytes(len(v.Raw)))
		}
		d.add(path, Rewritten, describe(a), describe(b))
	}
}

// AsJSON is a key or a value as a [Change] has it.
func AsJSON(v serde.Decoded) []byte {
	switch v.Kind {
	case serde.Null:
		return []byte("null")
	case serde.JSON:
		return bytes.TrimSpace(v.Data)
	}
	return jsontext.AppendString(nil, v.String())
}

// headers pairs the nth header of a name with the nth of that name.
func (d *differ) headers(a, b []record.Header) {
	byName := func(headers []record.Header) (named map[string][]record.Header, order []string) {
		named = map[string][]record.Header{}
		for _, h := range headers {
			named[h.Key], order = append(named[h.Key], h), append(order, h.Key)
		}
		return named, order
	}
	inA, orderA := byName(a)
	inB, orderB := byName(b)
	path := func(name string, nth int) string {
		return outline.NamedHeaderPath(name, nth, max(len(inA[name]), len(inB[name])) > 1)
	}
	before, seen := d.found, map[string]int{}
	for _, h := range a {
		nth := seen[h.Key]
		seen[h.Key]++
		if nth < len(inB[h.Key]) {
			d.values(path(h.Key, nth), headerValue(h), headerValue(inB[h.Key][nth]))
		} else {
			d.add(path(h.Key, nth), Removed, AsJSON(headerValue(h)), nil)
		}
	}
	clear(seen)
	for _, h := range b {
		nth := seen[h.Key]
		seen[h.Key]++
		if nth >= len(inA[h.Key]) {
			d.add(path(h.Key, nth), Added, nil, AsJSON(headerValue(h)))
		}
	}
	if namesA, namesB := strings.Join(orderA, ", "), strings.Join(orderB, ", "); d.found == before && namesA != namesB {
		d.add(".headers", Rewritten, recordjson.AppendText(nil, namesA), recordjson.AppendText(nil, namesB))
	}
}

// headerValue leaves JSON as text, which is what jq sees in a header.
func headerValue(h record.Header) serde.Decoded {
	value := serde.Header(h)
	if value.Kind == serde.JSON && !value.Converted {
		value.Kind = serde.Text
	}
	return value
}
