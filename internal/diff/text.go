package diff

import (
	"bytes"
	"fmt"
	"iter"
	"strings"

	"kwhere/internal/records/recordjson"
)

// Text compares two texts line by line, or as a whole if both are one line.
func Text(path string, a, b []byte) iter.Seq[Change] {
	return sequence(func(d *differ) { d.text(path, a, b) })
}

func (d *differ) text(path string, a, b []byte) {
	linesA, linesB := linesOf(a), linesOf(b)
	place := func(i int) string {
		if linesA.len() == 1 && linesB.len() == 1 {
			return path
		}
		return strings.TrimSpace(fmt.Sprintf("%s line %d", path, i+1))
	}
	quote := func(line []byte) []byte { return recordjson.AppendText(nil, string(line)) }
	for i, j := range align(linesA, linesB) {
		switch {
		case d.stopped:
			return
		case j < 0:
			d.add(place(i), Removed, quote(linesA.at(i)), nil)
		case i < 0:
			d.add(place(j), Added, nil, quote(linesB.at(j)))
		default:
			d.add(place(j), Changed, quote(linesA.at(i)), quote(linesB.at(j)))
		}
	}
}

func linesOf(text []byte) items {
	lines, start := items{src: text}, 0
	for line := range bytes.SplitSeq(text, []byte{'\n'}) {
		lines.spans = append(lines.spans, [2]uint32{uint32(start), uint32(start + len(line))})
		start += len(line) + 1
	}
	return lines
}

// binary names the one range outside which both are the same. Bytes count from 0.
func (d *differ) binary(path string, a, b []byte) {
	start := 0
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b, start = a[1:], b[1:], start+1
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	place := func(part []byte) string {
		if len(part) == 1 {
			return fmt.Sprintf("%s byte %d", path, start)
		}
		return fmt.Sprintf("%s bytes %d-%d", path, start, start+len(part)-1)
	}
	quote := func(part []byte) []byte { return fmt.Appendf(nil, `"%x"`, part) }
	switch {
	case len(a) > 0 && len(b) > 0:
		d.add(place(b), Changed, quote(a), quote(b))
	case len(a) > 0:
		d.add(place(a), Removed, quote(a), nil)
	case len(b) > 0:
		d.add(place(b), Added, nil, quote(b))
	}
}
