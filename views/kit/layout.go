package kit

import "kwhere/ui"

// WithHeader puts lines, up to two thirds of the height, over what draw makes of the rest.
func WithHeader(lines []ui.Text, width, height int, draw func(width, height int) []ui.Text) []ui.Text {
	lines = lines[:min(len(lines), height*2/3)]
	return append(lines, draw(width, height-len(lines))...)
}

// WithHeaderAndFooter is the usual screen: a head, what draw makes, and a note about the row under the cursor.
// The note takes at most half of the height below the head.
func WithHeaderAndFooter(head []ui.Text, width, height int, draw func(width, height int) []ui.Text, note []ui.Text) []ui.Text {
	return WithHeader(head, width, height, func(width, height int) []ui.Text {
		note = note[:min(len(note), max(height/2, 0))]
		return append(ui.Fill(draw(width, height-len(note)), height-len(note)), note...)
	})
}

// Paged scrolls lines, and says so below them if they do not fit.
func Paged(pager *ui.Pager, lines []ui.Text, width, height int) []ui.Text {
	if len(lines) <= height {
		return pager.Render(lines, height)
	}
	return append(pager.Render(lines, height-1), ui.Rule(width, nil, pager.Position()))
}
