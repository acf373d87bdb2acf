package ui

import (
	"slices"
	"strings"

	"kwhere/themes"
)

// rowLayout is how an input's lines wrap. Rows are worked out only as far as they are looked at.
type rowLayout struct {
	width, height int
	starts        []int // the offset of each row that is known
	complete      bool
	top           int
	column        int // 1 more than the column that moves between rows aim for; 0 after any other key
}

// forgetFrom drops the rows that an edit at an offset may move. It can pull a character up into the row before.
func (l *rowLayout) forgetFrom(offset int) {
	kept, _ := slices.BinarySearch(l.starts, offset-maxClusterSize)
	l.starts, l.complete = l.starts[:kept], false
}

// advance returns the offset at which text, from start on, has filled width cells or reached the end of its line.
func advance(text string, start, width int) int {
	at := start
	for at < len(text) && text[at] != '\n' {
		cluster, cells := firstCluster(text[at:]), 1
		if len(cluster) > 1 || cluster[0] < ' ' || cluster[0] > '~' {
			cells = Plain(cluster).Width()
		}
		if cells > width {
			break
		}
		at, width = at+len(cluster), width-cells
	}
	return at
}

// rowEnd leaves the last cell for the cursor. A row is wide enough for any character's escape.
func (in *Input) rowEnd(start int) int {
	const minRowWidth = 20
	end := advance(in.text, start, max(in.layout.width-1, minRowWidth))
	if end == start && end < len(in.text) && in.text[end] != '\n' {
		end += len(firstCluster(in.text[end:]))
	}
	return end
}

// hasRow lays the text out up to a row, and reports whether it has that many.
func (in *Input) hasRow(row int) bool {
	l := &in.layout
	if len(l.starts) == 0 {
		l.starts = append(l.starts, 0)
	}
	for row >= len(l.starts) && !l.complete {
		switch end := in.rowEnd(l.starts[len(l.starts)-1]); {
		case end == len(in.text):
			l.complete = true
		case in.text[end] == '\n':
			l.starts = append(l.starts, end+1)
		default:
			l.starts = append(l.starts, end)
		}
	}
	return row < len(l.starts)
}

// lastRowUpTo is row, or the last one if there are fewer.
func (in *Input) lastRowUpTo(row int) int {
	in.hasRow(row)
	return max(min(row, len(in.layout.starts)-1), 0)
}

func (in *Input) cursorRow() int {
	l := &in.layout
	for more := in.hasRow(0); more && l.starts[len(l.starts)-1] <= in.cursor; {
		more = in.hasRow(len(l.starts))
	}
	next, _ := slices.BinarySearch(l.starts, in.cursor+1)
	return next - 1
}

// Wraps reports whether the text took more than one row at the width that it was last drawn with.
func (in *Input) Wraps() bool { return in.hasRow(1) }

// pressInRows reports whether the key is one of those for several lines.
func (in *Input) pressInRows(key string) bool {
	page := max(in.layout.height-1, 1)
	switch key {
	case "up", "down", "pgup", "pgdown":
		in.moveRows(map[string]int{"up": -1, "down": 1, "pgup": -page, "pgdown": page}[key])
	case "ctrl+home", "alt+<":
		in.cursor = 0
	case "ctrl+end", "alt+>":
		in.cursor = len(in.text)
	case "ctrl+j", "alt+enter":
		in.BreakLine()
	case "ctrl+u":
		in.replace(0, len(in.text), "")
	default:
		return false
	}
	return true
}

// BreakLine starts a new line at the cursor, as far indented as the present one.
func (in *Input) BreakLine() {
	start, _ := in.lineAround(in.cursor)
	line := in.text[start:in.cursor]
	in.replace(in.cursor, in.cursor, "\n"+line[:len(line)-len(strings.TrimLeft(line, " \t"))])
}

func (in *Input) moveRows(by int) {
	l, from := &in.layout, in.cursorRow()
	if l.column == 0 {
		l.column = 1 + Plain(in.text[l.starts[from]:in.cursor]).Width()
	}
	row := in.lastRowUpTo(from + by)
	in.cursor = advance(in.text, l.starts[row], l.column-1)
	if in.hasRow(row+1) && in.cursor >= l.starts[row+1] {
		in.SetCursor(l.starts[row+1] - 1)
	}
}

// InputRow is one row of an input on several.
type InputRow struct {
	Text Text
	// Line counts from 1. It is 0 in a row that continues a line.
	Line int
}

// RenderRows draws up to height rows around the cursor.
func (in *Input) RenderRows(width, height int) (rows []InputRow) {
	l := &in.layout
	if width != l.width {
		*l = rowLayout{width: width}
	}
	l.height = max(height, 1)
	if in.text == "" {
		return []InputRow{{in.Render(width, true), 1}}
	}
	current, margin := in.cursorRow(), min((l.height-1)/2, 2)
	l.top = max(min(l.top, current-margin), current+margin+1-l.height)
	last := in.lastRowUpTo(max(l.top, 0) + l.height - 1)
	l.top = max(last+1-l.height, 0)

	line := 1 + strings.Count(in.text[:l.starts[l.top]], "\n")
	var paint func(from, to int) Text
	for i := l.top; i <= last; i++ {
		start, end := l.starts[i], in.rowEnd(l.starts[i])
		var row InputRow
		if start == 0 || in.text[start-1] == '\n' {
			row.Line, paint = line, nil
		}
		if paint == nil {
			paint = in.painter(in.lineAround(start))
		}
		row.Text = paint(start, end)
		if i == current {
			next := min(in.cursor+len(firstCluster(in.text[in.cursor:])), end)
			at := min(in.cursor, next)
			under := paint(at, next)
			row.Text = Cat(paint(start, at), under.Fit(max(under.Width(), 1)).As(themes.Cursor), paint(next, end))
		}
		if strings.HasPrefix(in.text[end:], "\n") {
			line++
		}
		rows = append(rows, row)
	}
	return rows
}
