package records

import (
	"cmp"

	"kwhere/internal/records"
	"kwhere/internal/records/outline"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/ui"
)

// document is a record as rows, with a cursor. Only the rows in view are ever made.
type document struct {
	row         *records.Row
	parts       []*part
	valuePart   int
	cursor, top position
	width       int
	blocks      map[position]*block // by their first rows
}

// position is a row of a line of a part.
type position struct{ part, line, row int }

func (p position) before(other position) bool {
	return cmp.Or(p.part-other.part, p.line-other.line, p.row-other.row) < 0
}

func (p position) firstRow() position { return position{p.part, p.line, 0} }

// newDocument puts the cursor on the value.
func newDocument(r *records.Row, hex bool, width int) *document {
	d := &document{row: r, width: width, blocks: map[position]*block{}}
	fixed := func(rows func(width int) []ui.Text) {
		if len(rows(width)) > 0 {
			d.parts = append(d.parts, &part{fixed: rows})
		}
	}
	if r.Batch.Control {
		fixed(func(width int) []ui.Text { return labelled(width, "marker", ui.Plain(r.Marker())) })
	} else {
		d.parts = append(d.parts, keyPart(r))
		fixed(func(width int) []ui.Text { return decodingRemarks(r.DecodedKey, width) })
	}
	fixed(func(width int) []ui.Text { return labelled(width, "time", timeText(r)) })
	for i, h := range r.Headers {
		d.parts = append(d.parts, headerPart(h.Key, func() string { return outline.HeaderPath(r.Headers, i) }, serde.Header(h)))
	}
	fixed(func(width int) []ui.Text {
		return append([]ui.Text{ui.Rule(width, ui.Plain("value"), valueLabel(r))}, decodingRemarks(r.DecodedValue, width)...)
	})
	value := r.DecodedValue
	if (hex || r.Batch.Control) && len(value.Raw) > 0 {
		value = serde.Decoded{Kind: serde.Binary, Data: value.Raw}
	}
	d.valuePart, d.cursor = len(d.parts), position{part: len(d.parts)}
	d.parts = append(d.parts, newPart("", ".value", value))
	d.parts[d.valuePart].dumped = value.Kind == serde.Binary && len(value.Data) > 0
	if r.Batch.Size > 0 { // a record that another screen hands over comes without its batch
		fixed(func(width int) []ui.Text { return storageLines(r, width) })
	}
	return d
}

func keyPart(r *records.Row) *part {
	p := newPart("key", ".key", r.DecodedKey)
	if len(r.Key) > 0 {
		p.remark = " · " + ui.Plain(r.DecodedKey.Label()).String() + " · " + human.Bytes(len(r.Key))
	}
	if p.outline != nil {
		p.outline.FoldFrom(0)
	}
	return p
}

func (d *document) block(at position) *block {
	const maxKept = 512
	b := d.blocks[at.firstRow()]
	if b == nil {
		if len(d.blocks) >= maxKept {
			clear(d.blocks)
		}
		b = d.parts[at.part].layOut(at.line, d.width)
		d.blocks[at.firstRow()] = b
	}
	return b
}

// next is the row below, if there is one.
func (d *document) next(at position) (position, bool) {
	p := d.parts[at.part]
	switch {
	case at.row+1 < d.block(at).rows():
		return position{at.part, at.line, at.row + 1}, true
	case p.outline != nil && p.outline.Next(at.line) < p.lines():
		return position{at.part, p.outline.Next(at.line), 0}, true
	case at.part+1 < len(d.parts):
		return position{part: at.part + 1}, true
	}
	return at, false
}

// previous is the row above, if there is one.
func (d *document) previous(at position) (position, bool) {
	switch {
	case at.row > 0:
		return position{at.part, at.line, at.row - 1}, true
	case at.line > 0:
		return d.lastRow(at.part, d.parts[at.part].outline.Previous(at.line)), true
	case at.part > 0:
		return d.endOf(at.part - 1), true
	}
	return at, false
}

func (d *document) lastRow(part, line int) position {
	return position{part, line, d.block(position{part, line, 0}).rows() - 1}
}

func (d *document) endOf(part int) position {
	if o := d.parts[part].outline; o != nil {
		return d.lastRow(part, o.Previous(o.Len()))
	}
	return d.lastRow(part, 0)
}

// moved goes down by some rows or, with a negative number, up. It stops at the ends.
func (d *document) moved(at position, rows int) position {
	step := d.next
	if rows < 0 {
		step, rows = d.previous, -rows
	}
	for ok := true; ok && rows > 0; rows-- {
		at, ok = step(at)
	}
	return at
}

func (d *document) move(rows int) {
	const toTheEnd = 1 << 20 // more than any page
	switch {
	case rows >= toTheEnd:
		d.cursor = d.endOf(len(d.parts) - 1)
	case rows <= -toTheEnd:
		d.cursor = position{}
	default:
		d.cursor = d.moved(d.cursor, rows)
		if rows > 1 || rows < -1 { // a page moves the view too
			d.top = d.moved(d.top, rows)
		}
	}
}

// layOutAgain follows a change of width or of what is folded.
func (d *document) layOutAgain() {
	clear(d.blocks)
	for _, at := range []*position{&d.cursor, &d.top} {
		if o := d.parts[at.part].outline; o != nil && o.Shown(at.line) != at.line {
			at.line, at.row = o.Shown(at.line), 0
		}
		at.row = min(at.row, d.block(*at).rows()-1)
	}
}

// fold folds or unfolds what the cursor is on or, for a single value, what holds that.
func (d *document) fold() {
	p, b := d.parts[d.cursor.part], d.block(d.cursor)
	switch o, line := p.outline, d.cursor.line; {
	case o != nil && o.Opens(o.First(line)):
		o.Toggle(o.First(line))
	case b.foldable:
		p.folds[line] = !b.folded
	case o != nil && line > 0:
		o.Toggle(o.Parent(line))
	default:
		return
	}
	d.cursor.row = 0
	d.layOutAgain()
}

// foldAll leaves the value's outermost fields, or else shows everything.
func (d *document) foldAll(folded bool) {
	for i, p := range d.parts {
		clear(p.folds)
		p.unfolded = !folded
		switch {
		case p.outline == nil:
		case !folded:
			p.outline.UnfoldAll()
		case i == d.valuePart:
			p.outline.FoldFrom(1)
		default:
			p.outline.FoldFrom(0)
		}
	}
	d.layOutAgain()
}

// inView scrolls as far as the cursor needs, and returns the rows of a page.
func (d *document) inView(width, height int) []position {
	if width != d.width {
		d.width = width
		d.layOutAgain()
	}
	if d.cursor.before(d.top) {
		d.top = d.cursor
	}
	below := 0
	if d.cursor == (position{part: d.valuePart}) { // many headers must not hide the value
		below = height / 3
	}
	if lowest := d.moved(d.moved(d.cursor, below), 1-height); d.top.before(lowest) {
		d.top = lowest
	}
	d.top = d.moved(d.moved(d.top, height-1), 1-height) // no empty rows below the end
	var rows []position
	for at, ok := d.top, true; ok && len(rows) < height; at, ok = d.next(at) {
		rows = append(rows, at)
	}
	return rows
}
