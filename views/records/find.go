package records

import (
	"bytes"
	"encoding/hex"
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
			for range occurrences(text, needle, p.index) {
				n++
			}
		}
	}
	return n
}

// index heeds case only in a dump, where a byte is no letter.
func (p *part) index(text, needle []byte) int {
	if p.dumped && len(needle) > 0 {
		return bytes.Index(text, needle)
	}
	return indexFold(text, needle)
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
		if p.index(text, needle) >= 0 && d.goToMatch(at, needle, step, wanted) {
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

// goToMatch unfolds a line, and puts the cursor on the first or last of its wanted rows that has the needle.
func (d *document) goToMatch(at position, needle []byte, step int, wanted func(row int) bool) (found bool) {
	p := d.parts[at.part]
	if p.outline != nil {
		p.outline.Reveal(at.line)
	}
	p.folds[at.line] = false
	d.layOutAgain()
	b := d.block(at)
	for offset := range occurrences(b.text[b.from:b.to], needle, p.index) {
		if row := b.rowOf(b.from + offset); wanted(row) {
			d.cursor, found = position{at.part, at.line, row}, true
			if step > 0 {
				break
			}
		}
	}
	return found
}
