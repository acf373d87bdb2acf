package disk

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/themes"
	"kwhere/ui"
)

// Each kind of stretch has a glyph of its own, so that a map reads without colour.
const (
	untouchedGlyph = "▁"
	passedGlyph    = "▄"
	foundGlyph     = "▇"
	probeGlyph     = "◆"
	borderGlyph    = "│"
)

// fileMap draws a file as a bar.
type fileMap struct {
	size int64
	// marks are drawn in their order. However small, each takes a cell.
	marks []fileMark
	// left and right label the ends, and pointer the last mark.
	left, pointer, right string
}

type fileMark struct {
	start, end int64
	glyph      string
	role       themes.Role
}

func (m fileMap) cell(position int64, width int) int {
	return max(min(int(float64(position)/float64(max(m.size, 1))*float64(width)), width-1), 0)
}

func (m fileMap) draw(width int) (bar ui.Text) {
	if width <= 0 {
		return nil
	}
	cells := slices.Repeat([]fileMark{{glyph: untouchedGlyph, role: themes.Border}}, width)
	for _, mark := range m.marks {
		first, end := m.cell(mark.start, width), m.cell(mark.end, width)
		if mark.end >= m.size {
			end = width
		}
		for i := first; i < max(end, first+1); i++ {
			cells[i] = fileMark{glyph: mark.glyph, role: mark.role}
		}
	}
	for start, i := 0, 1; i <= width; i++ {
		if i == width || cells[i] != cells[start] {
			bar, start = append(bar, ui.Styled(cells[start].role, strings.Repeat(cells[start].glyph, i-start))...), i
		}
	}
	return bar
}

// axis goes below the bar. The labels of the ends give way to the pointer's.
func (m fileMap) axis(width int) ui.Text {
	left, right := ui.Dim(m.left), ui.Dim(m.right)
	if m.pointer == "" || len(m.marks) == 0 {
		return ui.Spread(width, left, right)
	}
	at, pointer := m.cell(m.marks[len(m.marks)-1].start, width), ui.Accent("└ "+m.pointer)
	if at+pointer.Width() > width {
		pointer = ui.Accent(m.pointer + " ┘")
		at = max(at+1-pointer.Width(), 0)
	}
	if left.Width() >= at {
		left = nil
	}
	return ui.Spread(width, ui.Cat(left.Fit(at), pointer), right)
}

// point adds the mark that the axis names.
func (m *fileMap) point(start, end int64, role themes.Role, format string, args ...any) {
	m.marks, m.pointer = append(m.marks, fileMark{start, end, foundGlyph, role}), fmt.Sprintf(format, args...)
}
