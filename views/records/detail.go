package records

import (
	"slices"
	"strings"

	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

// gutter is the room for the cursor's mark and that of a folded line.
const gutter = 2

// detail is the viewer of one record. What the user searches for lasts from one record to the next.
type detail struct {
	doc       *document
	hex       bool
	allFolded bool
	height    int

	needle  string
	matches int // in doc; negative while the needle is being typed

	// path is that of the line at pathAt, which can take a while to work out.
	path   string
	pathAt *position
}

// of returns the document of a record, which it lays out once.
func (d *detail) of(row *records.Row) *document {
	if d.doc == nil || d.doc.row != row {
		const firstWidth = 76 // until it is drawn
		d.doc, d.pathAt = newDocument(row, d.hex, firstWidth), nil
		if d.allFolded {
			d.doc.foldAll(true)
		}
		d.search(d.needle)
	}
	return d.doc
}

func (d *detail) search(needle string) {
	d.needle, d.matches = needle, 0
	if needle != "" {
		d.matches = d.doc.count(needle)
	}
	if d.matches > 0 {
		d.doc.find(needle, 1, true)
	}
}

func (d *detail) cursorPath() string {
	if at := d.doc.cursor.firstRow(); d.pathAt == nil || *d.pathAt != at {
		d.path, d.pathAt = d.doc.parts[at.part].pathOf(at.line), &at
	}
	return d.path
}

// searchActions come first, since n and esc mean something else while there is a search.
func (d *detail) searchActions(shell *ui.Shell) []ui.Action {
	actions := []ui.Action{kit.Do("/", "find", "find text in this record, whatever its case", func() {
		shell.Prompt(ui.Prompt{Label: "find", History: "find", Placeholder: "text in the key, a header or the value",
			Change: func(text string) { d.needle, d.matches = text, -1 },
			Cancel: func() { d.search("") },
			Submit: func(text string) error { d.search(text); return nil },
		})
	})}
	if d.needle == "" {
		return actions
	}
	step := func(step int) func() {
		return func() {
			if d.matches > 0 {
				d.doc.find(d.needle, step, false)
			}
		}
	}
	return append(actions, kit.Do("n", "next match", "go to the next match", step(1)),
		kit.Quiet(kit.Do("N", "previous match", "go to the match before", step(-1))),
		kit.Quiet(kit.Do("esc", "stop finding", "end the search in this record", func() { d.search("") })))
}

// actions are those on the field under the cursor.
func (d *detail) actions(h host, row *records.Row) []ui.Action {
	doc := d.of(row)
	p, line := doc.parts[doc.cursor.part], doc.cursor.line
	fold := ui.Action{Keys: []string{"enter", " ", "z"}, Label: "fold", Run: doc.fold,
		Help: "fold or unfold the object, array, long text or stack trace under the cursor"}
	if doc.block(doc.cursor).folded {
		fold.Label = "unfold"
	}
	copyField := kit.Do("y", "copy", "copy the value under the cursor, a string without its quotes", func() {
		h.Shell.Copy(p.field(line).text)
	})
	copyPath := kit.Quiet(kit.Do("c", "copy path", "copy the jq path of the field under the cursor", func() { h.Shell.Copy(d.path) }))
	everywhere := kit.Do("*", "everywhere", "search all topics for the value under the cursor", func() {
		h.searchEverywhere(row, p.field(line))
	})
	column := kit.Quiet(kit.Do("C", "column", "show the field under the cursor as a column of the list, or no longer", func() {
		h.toggleColumn(row.Batch.Topic, d.path)
	}))
	switch {
	case p.fixed != nil:
		copyField.Run = func() { h.Shell.Copy(withoutLabel(doc.block(doc.cursor).row(doc.cursor.row, nil))) }
		everywhere.Unavailable = "the cursor is on no field"
		copyPath.Unavailable, column.Unavailable = everywhere.Unavailable, everywhere.Unavailable
	case d.cursorPath() == "":
		copyPath.Unavailable = "jq cannot reach this field: a later one has the same name, or the value did not decode"
		column.Unavailable = copyPath.Unavailable
	case p.value.Raw == nil && p.value.Data == nil:
		copyField.Unavailable = "it is null: Y copies the whole record"
	}
	return slices.Concat([]ui.Action{fold}, d.searchActions(h.Shell), []ui.Action{copyField, kit.Quiet(everywhere), copyPath, column},
		d.viewActions(), ui.Movement(d.height-1, doc.move))
}

func withoutLabel(row ui.Text) string {
	if text := row.String(); len(text) > labelWidth && text[labelWidth-1] == ' ' {
		return text[labelWidth:]
	}
	return strings.Trim(row.String(), "─ ")
}

func (d *detail) viewActions() []ui.Action {
	all := kit.Do("Z", "fold all", "fold the value to its outermost fields, or unfold everything", func() {
		d.allFolded = !d.allFolded
		d.doc.foldAll(d.allFolded)
	})
	hex := kit.Do("x", "hex", "show the value's bytes", func() { d.hex, d.doc = !d.hex, nil })
	if !d.hex {
		return []ui.Action{kit.Quiet(all), kit.Quiet(hex)}
	}
	hex.Label, hex.Help = "decoded", "show the value decoded"
	return []ui.Action{kit.Quiet(all), hex}
}

// render has a cursor, and a line about it, only if the viewer has the keys.
func (d *detail) render(row *records.Row, width, height int, focused bool) []ui.Text {
	doc := d.of(row)
	d.height = max(height-1, 1)
	if focused {
		d.height = max(height-2, 1)
	}
	rows := doc.inView(max(width-gutter, 8), d.height)
	lines := []ui.Text{ui.Rule(width, ui.Strong(row.Place()), scrollText(doc, rows))}
	for _, at := range rows {
		b, marks, selected := doc.block(at), []rune("  "), focused && at == doc.cursor
		if selected {
			marks[0] = '▸'
		}
		if b.folded && at.row == 0 {
			marks[1] = '+'
		}
		line := ui.Cat(ui.Accent(string(marks)), b.row(at.row, []byte(d.needle)))
		if selected {
			line = line.Fit(width).Selected()
		}
		lines = append(lines, line)
	}
	if !focused {
		return lines
	}
	return append(ui.Fill(lines, height-1), d.statusLine(width))
}

// scrollText says where in the value the cursor is, unless everything is in view.
func scrollText(doc *document, rows []position) ui.Text {
	if _, more := doc.next(rows[len(rows)-1]); !more && rows[0] == (position{}) {
		return nil
	}
	value := doc.parts[doc.valuePart]
	at, total := doc.cursor.line, value.lines()
	if total == 1 {
		at, total = doc.cursor.row, doc.block(position{part: doc.valuePart}).rows()
	}
	if doc.cursor.part != doc.valuePart {
		return ui.Dim("↑↓ value of " + human.Plural(total, "line"))
	}
	return ui.Dim("↑↓ line " + human.Count(at+1) + " of " + human.Count(total))
}

func (d *detail) statusLine(width int) ui.Text {
	var right ui.Text
	path := d.cursorPath()
	switch {
	case d.needle != "" && d.matches == 0:
		right = ui.Warning("no " + d.needle + " in this record").Abridge(width / 2)
	case d.needle != "" && d.matches > 0:
		right = ui.Facts(ui.Accent(d.needle).Clip(width/4), ui.Plain(human.Plural(d.matches, "match")))
	case path != "":
		for _, hint := range []ui.Text{ui.Hint("*", "everywhere"), ui.Hint("c", "copy path"), ui.Hint("C", "column")} {
			if longer := ui.Join(ui.Space(2), right, hint); len(path)+2+longer.Width() <= width {
				right = longer
			}
		}
	}
	return ui.Spread(width, kit.PathEnd(path, width-right.Width()-1), right)
}
