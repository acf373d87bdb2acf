package produce

import (
	"fmt"
	"strings"

	"kwhere/ui"
)

// maxHeaderRows is how many rows show at once.
const maxHeaderRows = 4

// headerRows edits a record's headers, one a row. The last row is always empty, to add the next one in.
type headerRows struct {
	rows    []*ui.Input
	at      int // the row that has the focus when the field has it
	changed func(text string)
}

// set takes the rows as lines of text.
func (h *headerRows) set(text string) {
	h.rows, h.at = nil, 0
	if text != "" {
		for line := range strings.SplitSeq(text, "\n") {
			h.add(line)
		}
	}
	h.add("")
}

func (h *headerRows) add(text string) {
	row := &ui.Input{Placeholder: "(another header)", Changed: h.edited}
	if len(h.rows) == 0 {
		row.Placeholder = "(none; type name=value)"
	}
	row.Set(text)
	h.rows = append(h.rows, row)
}

func (h *headerRows) edited() {
	lines := make([]string, len(h.rows))
	for i, row := range h.rows {
		lines[i] = row.Value()
	}
	text := strings.TrimRight(strings.Join(lines, "\n"), "\n")
	if pasted := strings.Count(lines[h.at], "\n"); pasted > 0 {
		at := h.at + pasted
		h.set(text)
		h.at = min(at, len(h.rows)-1)
	} else if lines[len(lines)-1] != "" {
		h.add("")
	}
	h.changed(text)
}

// step moves the focus, and reports false if that leaves the rows.
func (h *headerRows) step(by int) bool {
	if h.at+by < 0 || h.at+by >= len(h.rows) {
		return false
	}
	h.at += by
	return true
}

// enter puts the focus on the row that a step in that direction reaches first.
func (h *headerRows) enter(by int) {
	h.at = 0
	if by < 0 {
		h.at = len(h.rows) - 1
	}
}

// render returns the rows around the focus, each exactly width wide, and counts the others.
func (h *headerRows) render(width int, focused bool) (lines []ui.Text) {
	count, first := len(h.rows), 0
	if focused {
		first = max(min(h.at-maxHeaderRows/2, count-maxHeaderRows), 0)
	} else {
		count = max(count-1, 1) // the empty row shows only while it can be typed in
	}
	for i := first; i < min(first+maxHeaderRows, count); i++ {
		lines = append(lines, h.rows[i].Render(width, focused && i == h.at).Fit(width))
	}
	if count > maxHeaderRows {
		lines = append(lines, ui.Dim(fmt.Sprintf("(%d headers in all)", len(h.rows)-1)).Fit(width))
	}
	return lines
}
