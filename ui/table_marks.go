package ui

// Marked returns the rows that the user has marked, in the rows' own order. A filter hides no row from it,
// since filtering is how one finds the next row to mark.
func (t *Table[R]) Marked() (rows []R) {
	if len(t.marks) == 0 {
		return nil
	}
	for _, row := range t.all {
		if t.marks[t.ID(row)] {
			rows = append(rows, row)
		}
	}
	return rows
}

// Unmark removes all marks.
func (t *Table[R]) Unmark() { t.marks = nil }

// toggleMark moves on to the next row, so that a run of rows takes one key each.
func (t *Table[R]) toggleMark() {
	row, ok := t.Selected()
	if !ok {
		return
	}
	if t.marks == nil {
		t.marks = map[string]bool{}
	}
	if id := t.ID(row); t.marks[id] {
		delete(t.marks, id)
	} else {
		t.marks[id] = true
	}
	t.move(1)
}

// withMark draws the mark in the gap between the cursor and the first cell.
func withMark(line Text, selected bool) Text {
	mark := Accent("●")
	if selected {
		mark = mark.Selected()
	}
	return Cat(line.Slice(0, 1), mark, line.Slice(cursorWidth, line.Width()))
}
