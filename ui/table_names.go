package ui

import (
	"slices"

	"kwhere/themes"
)

// ownName is the column that names the row, or -1.
func (t *Table[R]) ownName() int {
	return slices.IndexFunc(t.Columns, func(c Column[R]) bool { return c.Names })
}

// isCut reports a column of names that is too narrow for some of them.
func (t *Table[R]) isCut(column int, widths []int) bool {
	return t.Columns[column].Names && widths[column] > 0 && widths[column] < t.widths[t.Columns[column].Title]
}

// namesOf returns the names of each column that is cut.
func (t *Table[R]) namesOf(widths []int) []Names {
	names := make([]Names, len(t.Columns))
	for i, column := range t.Columns {
		if !t.isCut(i, widths) {
			continue
		}
		var texts []string
		for _, row := range t.compared() {
			texts = append(texts, column.Cell(row).String())
		}
		names[i] = NewNames(texts...)
	}
	return names
}

// compared returns the rows whose names a shortened one must not be taken for. In a short list those are all, so that
// scrolling changes no name. In a long one they are those in and near the view, and a sample of the rest.
func (t *Table[R]) compared() (rows []R) {
	const maxRows, near, sampled = 200, 40, 100
	if len(t.all) <= maxRows {
		return t.all
	}
	for _, i := range t.shown[max(t.top-near, 0):min(t.top+t.height+near, len(t.shown))] {
		rows = append(rows, t.all[i])
	}
	for i := range sampled {
		rows = append(rows, t.all[i*len(t.all)/sampled])
	}
	return rows
}

// linesForNames is the room that the selected row's names need beside the footer's facts. It is the same for every row,
// so that the table stands still.
func (t *Table[R]) linesForNames(width, height int, widths []int, facts Text) int {
	widest := 0
	for i, column := range t.Columns {
		if t.isCut(i, widths) {
			widest = max(widest, t.widths[column.Title])
			break
		}
	}
	switch {
	case widest == 0 || t.NamedBelow || t.Blurred:
		return 0
	case facts != nil && widest+facts.Width()+2*ruleMargin <= width:
		return 0
	}
	lines := min(1+(widest+ruleMargin-1)/width, max(height/4, 1))
	const smallHeight = 12
	if len(t.shown) <= t.height && height < smallHeight { // a screen that gave a small table just enough room keeps all of its rows
		return min(lines, t.height-len(t.shown))
	}
	return lines
}

// ruleMargin is what a [Rule] adds to its title or its remark.
const ruleMargin = 4

// footer has the facts, and in full those names of the selected row that are cut, in as many more lines.
func (t *Table[R]) footer(width, more int, widths []int, facts Text) (lines []Text) {
	names := t.cutNames(widths)
	switch {
	case names == nil:
	case facts != nil && more == 0 && names[0].Width()+facts.Width()+2*ruleMargin <= width:
		return []Text{Rule(width, firstThatFit(names, width-facts.Width()-2*ruleMargin), facts)}
	case more > 0 && names[0].Width()+ruleMargin <= width:
		lines = []Text{Rule(width, firstThatFit(names, width-ruleMargin), nil)}
	case more > 0:
		lines = names[0].Wrap(width)
		if len(lines) < more {
			lines = slices.Insert(lines, 0, Rule(width, nil, nil))
		} else if len(lines) > more {
			lines = append(lines[:more-1], Cat(lines[more-1:]...).Abridge(width))
		}
	}
	if facts != nil {
		lines = slices.Insert(lines, 0, Row(width, facts, false))
	}
	return lines
}

// cutNames has the titles of their columns before all but the row's own name.
func (t *Table[R]) cutNames(widths []int) (names []Text) {
	row, ok := t.Selected()
	if !ok || t.NamedBelow || t.Blurred {
		return nil
	}
	own := t.ownName()
	for i, column := range t.Columns {
		if !t.isCut(i, widths) {
			continue
		}
		switch cell := column.Cell(row); {
		case cell.Width() <= widths[i]:
		case i == own:
			names = append(names, cell.As(themes.Strong))
		default:
			names = append(names, Cat(Dim(column.Title+" "), cell.As(themes.Plain)))
		}
	}
	return names
}

func firstThatFit(names []Text, width int) Text {
	line := names[0]
	for _, name := range names[1:] {
		if longer := Facts(line, name); longer.Width() <= width {
			line = longer
		}
	}
	return line
}
