package records

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
)

// needleIn is what to look for in a part. In a dump, hex digits stand for their bytes.
func needleIn(p *part, typed string) []byte {
	if data, err := hex.DecodeString(strings.ReplaceAll(typed, " ", "")); p.dumped && err == nil {
		return data
	}
	return []byte(typed)
}

// count says how often a text occurs in the key, the headers and the value, folded or not.
func (d *document) count(typed string) (n int) {
	var text []byte
	for _, p := range d.parts {
		needle := needleIn(p, typed)
		for line := range p.lines() {
			text = p.searched(text[:0], line)
			for range p.occurrences(text, needle) {
				n++
			}
		}
	}
	return n
}

// occurrences heeds case only in a dump, where a byte is no letter.
func (p *part) occurrences(text, needle []byte) iter.Seq[int] {
	if !p.dumped {
		return occurrences(text, needle)
	}
	return func(yield func(int) bool) {
		for at := 0; len(needle) > 0; at += len(needle) {
			i := bytes.Index(text[at:], needle)
			at += i
			if i < 0 || !yield(at) {
				return
			}
		}
	}
}

// find moves the cursor to the next row with a text or, with a step of -1, to the one before, and unfolds what hides it.
// It goes round at the ends. With here, the cursor's own row will do.
func (d *document) find(typed string, step int, here bool) {
	at, lines := d.cursor.firstRow(), 0
	for _, p := range d.parts {
		lines += p.lines()
	}
	cursor, hidden := d.cursor, d.block(at).folded && (d.parts[at.part].outline == nil || !d.parts[at.part].outline.Opens(at.line))
	wanted := func(row int) bool { return hidden || (row-cursor.row)*step > 0 || here && row == cursor.row }
	var text []byte
	needle := needleIn(d.parts[at.part], typed)
	for range lines + 1 {
		p := d.parts[at.part]
		text = p.searched(text[:0], at.line)
		if p.has(text, needle) && d.goToMatch(at, needle, step, wanted) {
			return
		}
		wanted = func(int) bool { return true }
		at.line += step
		if at.line < 0 || at.line >= p.lines() {
			at.part, at.line = (at.part+step+len(d.parts))%len(d.parts), 0
			if step < 0 {
				at.line = d.parts[at.part].lines() - 1
			}
			needle = needleIn(d.parts[at.part], typed)
		}
	}
}

func (p *part) has(text, needle []byte) bool {
	for range p.occurrences(text, needle) {
		return true
	}
	return false
}

// goToMatch unfolds a line, and puts the cursor on the first or last of its wanted rows that has the needle.
func (d *document) goToMatch(at position, needle []byte, step int, wanted func(row int) bool) (found bool) {
	p := d.parts[at.part]
	if p.outline != nil {
		p.outline.Reveal(at.line)
	}
	p.folds[at.line] = false
	d.layOutAgain()
	b := d.block(at)
	for offset := range p.occurrences(b.text[b.from:b.to], needle) {
		if row := b.rowOf(b.from + offset); wanted(row) {
			d.cursor, found = position{at.part, at.line, row}, true
			if step > 0 {
				break
			}
		}
	}
	return found
}
