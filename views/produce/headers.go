package produce

import (
	"fmt"
	"strings"

	"kwhere/ui"
)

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
	row := &ui.Input{Placeholder: "(another header)", Changed: h.edited, Roles: rolesOf(false)}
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

// render returns up to height rows around the focus. If that is not all, the last says how many there are.
func (h *headerRows) render(width, height int, focused bool) (lines []ui.Text) {
	count, first := len(h.rows), 0
	if focused {
		first = max(min(h.at-height/2, count-height), 0)
	} else {
		count = max(count-1, 1) // the empty row shows only while it can be typed in
	}
	var total ui.Text
	for i := first; i < min(first+height, count); i++ {
		if i == first+height-1 && count > height {
			total = ui.Dim(fmt.Sprintf("  (%d headers in all)", len(h.rows)-1))
		}
		room := width - total.Width()
		lines = append(lines, ui.Cat(h.rows[i].Render(room, focused && i == h.at).Fit(room), total))
	}
	return lines
}
