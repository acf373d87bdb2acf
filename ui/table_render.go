package ui

import (
	"slices"
	"time"

	"kwhere/internal/text/human"
	"kwhere/themes"
)

const (
	columnGap   = 2
	cursorWidth = 2
	flashTime   = 2 * time.Second
)

type cellID struct{ row, column string }

type cellHistory struct {
	text    string
	changed time.Time
}

// Render draws the header and the rows in view.
func (t *Table[R]) Render(width, height int) []Text {
	t.height = max(height-1, 0)
	if len(t.all) == 0 {
		return Hang(width, Space(cursorWidth), t.Empty)
	}
	if width != t.width { // everything moves anyway, so the columns may narrow again
		t.width, t.widths = width, nil
	}
	top, centering := t.top, t.centering
	facts := t.makeRoom(height, 0)
	rows := t.InView()
	cells := t.cellsOf(rows)
	widths := t.fit(width - cursorWidth)
	nameLines := t.linesForNames(width, height, widths, facts)
	if nameLines > 0 { // only the widths tell how many rows there is room for
		t.top, t.centering = top, centering
		facts = t.makeRoom(height, nameLines)
		rows = t.InView()
		cells = t.cellsOf(rows)
	}
	names := t.namesOf(widths)

	lines := []Text{Row(width, t.join(t.titles(), widths, make([]Names, len(widths))), false)}
	for i, row := range rows {
		selected := t.top+i == t.cursor && !t.Blurred
		line := Row(width, t.join(cells[i], widths, names), selected)
		if len(t.marks) > 0 && t.marks[t.ID(row)] {
			line = withMark(line, selected)
		}
		lines = append(lines, line)
	}
	return append(lines, t.footer(width, nameLines, widths, facts)...)
}

// makeRoom sets how many rows are in view, and returns the facts for the footer.
func (t *Table[R]) makeRoom(height, nameLines int) Text {
	t.height = max(height-1-nameLines, 0)
	facts := t.facts()
	if facts != nil {
		t.height = max(t.height-1, 0)
	}
	return facts
}

// facts say what is not on screen, so that nobody takes a part for the whole.
func (t *Table[R]) facts() Text {
	var facts []Text
	if t.filter != "" {
		facts = append(facts, Accent("/"+t.filter))
	}
	if t.onlyProblems {
		facts = append(facts, Warning("only problems"))
	}
	if len(facts) > 0 {
		facts = append(facts, Dim(human.Count(len(t.shown))+" of "+human.Count(len(t.all))))
	}
	if marked := len(t.Marked()); marked > 0 {
		facts = append(facts, Accent(human.Count(marked)+" marked"))
	}
	if len(t.shown)+min(len(facts), 1) > t.height && !t.Blurred {
		facts = append(facts, Dim("row "+human.Count(t.cursor+1)+" of "+human.Count(len(t.shown))))
	}
	return Facts(facts...)
}

func (t *Table[R]) titles() []Text {
	titles := make([]Text, len(t.Columns))
	for i, column := range t.Columns {
		titles[i] = Styled(themes.Header, column.Title)
	}
	if i := t.sortColumn(); i >= 0 {
		arrow := "↑"
		if t.Columns[i].Numeric != t.reversed {
			arrow = "↓"
		}
		titles[i] = Accent(t.Columns[i].Title + arrow)
	}
	return titles
}

// cellsOf also notes changes, and widths, which only grow so that columns stand still.
func (t *Table[R]) cellsOf(rows []R) [][]Text {
	if t.widths == nil {
		t.widths = map[string]int{}
	}
	now, history := time.Now(), map[cellID]cellHistory{}
	cells := make([][]Text, len(rows))
	for i, row := range rows {
		cells[i] = make([]Text, len(t.Columns))
		continued := i > 0 && t.Continues != nil && t.Continues(rows[i-1], row)
		for j, column := range t.Columns {
			if continued && column.Once || column.OnlyExported {
				continue
			}
			cell := column.Cell(row)
			t.widths[column.Title] = max(t.widths[column.Title], cell.Width())
			if column.Flash {
				id := cellID{t.ID(row), column.Title}
				past := t.cells[id]
				if past.text != "" && past.text != cell.String() {
					past.changed = now
				}
				history[id] = cellHistory{cell.String(), past.changed}
				if now.Sub(past.changed) < flashTime {
					cell = cell.As(themes.Changed)
				}
			}
			cells[i][j] = cell
		}
	}
	t.cells = history
	return cells
}

// fit returns each column's width, or 0 for one that is dropped or empty. It starts from the minimum widths, drops
// optional columns until the rest fit, and then shares out the room that is left.
func (t *Table[R]) fit(room int) []int {
	widths, minWidths := make([]int, len(t.Columns)), make([]int, len(t.Columns))
	for i, title := range t.titles() {
		column := t.Columns[i]
		if t.widths[column.Title] > 0 || column.Optional == 0 && !column.OnlyExported {
			widths[i] = max(t.widths[column.Title], title.Width())
		}
		minWidths[i] = widths[i]
		if column.Shrink > 0 {
			minWidths[i] = min(widths[i], column.Shrink)
		}
	}
	t.dropLuxuries(widths, minWidths, room)
	sorted := t.sortColumn()
	for totalWidth(minWidths) > room {
		drop := -1
		for i, column := range t.Columns {
			droppable := minWidths[i] > 0 && column.Optional > 0 && i != sorted
			if droppable && (drop < 0 || column.Optional >= t.Columns[drop].Optional) {
				drop = i
			}
		}
		if drop < 0 { // the widest gives way, rather than the last being cut off
			widest := slices.Index(minWidths, slices.Max(minWidths))
			if t.Columns[widest].Shrink > 0 {
				minWidths[widest] = max(minWidths[widest]-(totalWidth(minWidths)-room), minWidths[widest]/2)
			}
			break
		}
		widths[drop], minWidths[drop] = 0, 0
	}
	spare := t.widen(minWidths, widths, room-totalWidth(minWidths), false)
	t.widen(minWidths, widths, spare, true)
	return minWidths
}

// dropLuxuries drops those columns if the row's own name would otherwise be cut.
func (t *Table[R]) dropLuxuries(widths, minWidths []int, room int) {
	own := t.ownName()
	for i, column := range slices.Backward(t.Columns) {
		if column.Luxury && own >= 0 && widths[own] > minWidths[own] && totalWidth(minWidths)+widths[own]-minWidths[own] > room {
			widths[i], minWidths[i] = 0, 0
		}
	}
}

// widen hands spare room to the optional columns or to the others, a cell at a
// time so that short ones come out whole, and returns what is left.
func (t *Table[R]) widen(widths, wanted []int, spare int, optional bool) int {
	for before := 0; spare != before; {
		before = spare
		for i, column := range t.Columns {
			if spare > 0 && widths[i] < wanted[i] && (column.Optional > 0) == optional {
				widths[i]++
				spare--
			}
		}
	}
	return spare
}

func totalWidth(widths []int) int {
	total := -columnGap
	for _, width := range widths {
		if width > 0 {
			total += width + columnGap
		}
	}
	return total
}

func (t *Table[R]) join(cells []Text, widths []int, names []Names) Text {
	fitted := make([]Text, len(cells))
	for i, cell := range cells {
		if t.Columns[i].Names {
			cell = names[i].Abridge(cell, widths[i])
		}
		if t.Columns[i].Numeric {
			fitted[i] = cell.Right(widths[i])
		} else {
			fitted[i] = cell.Fit(widths[i])
		}
	}
	return Join(Space(columnGap), fitted...)
}
