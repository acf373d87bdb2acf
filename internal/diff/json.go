package diff

import (
	"bytes"
	"iter"

	"kwhere/internal/records/outline"
	"kwhere/internal/serde/jsontext"
)

// maxDepth is where values are compared whole, since each level reads all that lies below it.
const maxDepth = 64

// JSON compares two valid documents, whose own path is given, such as ".". Spacing, the order of members and the escapes
// in strings do not count. Numbers are compared as they are written, so no digit is lost and 1.0 is not 1.
func JSON(path string, a, b []byte) iter.Seq[Change] {
	return sequence(func(d *differ) { d.json(path, bytes.TrimSpace(a), bytes.TrimSpace(b), 0) })
}

func (d *differ) json(path string, a, b []byte, depth int) {
	switch {
	case d.stopped || bytes.Equal(a, b):
	case a[0] == '{' && b[0] == '{' && depth < maxDepth:
		d.objects(path, itemsOf(a), itemsOf(b), depth+1)
	case a[0] == '[' && b[0] == '[' && depth < maxDepth:
		d.arrays(path, itemsOf(a), itemsOf(b), depth+1)
	case a[0] == '"' && b[0] == '"' && bytes.Equal(jsontext.AppendUnescaped(nil, a), jsontext.AppendUnescaped(nil, b)):
	case !bytes.Equal(jsontext.Compact(a), jsontext.Compact(b)):
		d.add(path, Changed, a, b)
	}
}

// items are the parts of a text, such as an array's elements. An object's are its keys and values in turn.
type items struct {
	src   []byte
	spans [][2]uint32
}

func (s items) len() int { return len(s.spans) }

func (s items) at(i int) []byte { return s.src[s.spans[i][0]:s.spans[i][1]] }

func itemsOf(src []byte) items {
	s := items{src: src}
	depth, start := 0, 0
	for t := range jsontext.Tokens(src) {
		if depth == 1 {
			start = t.Start
		}
		switch src[t.Start] {
		case '{', '[':
			depth++
			continue
		case '}', ']':
			depth--
		case ',', ':':
			continue
		}
		if depth == 1 {
			s.spans = append(s.spans, [2]uint32{uint32(start), uint32(t.End)})
		}
	}
	return s
}

func (s items) name(i int) string { return jsontext.Value{Raw: s.at(i)}.Text() }

// byName has the index of each member's key. Of a repeated name the last counts, as for jq.
func (s items) byName() map[string]int {
	index := make(map[string]int, s.len()/2)
	for i := 0; i < s.len(); i += 2 {
		index[s.name(i)] = i
	}
	return index
}

func (d *differ) objects(path string, a, b items, depth int) {
	inA, inB := a.byName(), b.byName()
	for i := 0; i < a.len() && !d.stopped; i += 2 {
		name := a.name(i)
		switch j, kept := inB[name]; {
		case inA[name] != i:
		case !kept:
			d.add(outline.MemberPath(path, name), Removed, a.at(i+1), nil)
		case !bytes.Equal(a.at(i+1), b.at(j+1)):
			d.json(outline.MemberPath(path, name), a.at(i+1), b.at(j+1), depth)
		}
	}
	for j := 0; j < b.len() && !d.stopped; j += 2 {
		name := b.name(j)
		if _, known := inA[name]; !known && inB[name] == j {
			d.add(outline.MemberPath(path, name), Added, nil, b.at(j+1))
		}
	}
}

func (d *differ) arrays(path string, a, b items, depth int) {
	for i, j := range align(a, b) {
		switch {
		case d.stopped:
			return
		case j < 0:
			d.add(outline.ElementPath(path, i), Removed, a.at(i), nil)
		case i < 0:
			d.add(outline.ElementPath(path, j), Added, nil, b.at(j))
		default:
			d.json(outline.ElementPath(path, j), a.at(i), b.at(j), depth)
		}
	}
}
