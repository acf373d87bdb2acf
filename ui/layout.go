package ui

import (
	"slices"
	"strings"

	"kwhere/themes"
)

// Spread puts left and right at the two ends of a line. If both do not fit, right is left out.
func Spread(width int, left, right Text) Text {
	gap := width - left.Width() - right.Width()
	if gap < 1 {
		return left.Clip(width)
	}
	return Cat(left, Space(gap), right)
}

// Rule is a line across the screen with a title, and a remark on the right if that fits.
func Rule(width int, title, remark Text) Text {
	line := func(n int) Text { return Styled(themes.Border, strings.Repeat("─", max(n, 0))) }
	if len(title) > 0 {
		title = Cat(line(1), Space(1), title.Abridge(width-4), Space(1))
	}
	if len(remark) > 0 {
		remark = Cat(Space(1), remark, Space(1), line(1))
	}
	if title.Width()+remark.Width() >= width {
		remark = nil
	}
	return Cat(title, line(width-title.Width()-remark.Width()), remark)
}

// Hang wraps text after a label, and indents the further lines to match.
func Hang(width int, label, text Text) []Text {
	lines := text.Wrap(width - label.Width())
	for i := range lines {
		lines[i] = Cat(label, lines[i])
		label = Space(label.Width())
	}
	return lines
}

// Paragraph wraps text that may have several lines, such as an error.
func Paragraph(width int, role themes.Role, text string) (lines []Text) {
	for line := range strings.SplitSeq(text, "\n") {
		lines = append(lines, Styled(role, line).Wrap(width)...)
	}
	return lines
}

// Alert is a paragraph marked as a problem, so that colour is not the only sign.
func Alert(width int, role themes.Role, text string) []Text {
	lines := Paragraph(width-2, role, text)
	for i := range lines {
		lines[i] = Cat(Space(2), lines[i])
	}
	lines[0] = Cat(Styled(role, "! "), lines[0].Slice(2, width))
	return lines
}

// Fill cuts lines to a height, or adds empty ones.
func Fill(lines []Text, height int) []Text {
	height = max(height, 0)
	return append(slices.Clip(lines[:min(len(lines), height)]), make([]Text, max(height-len(lines), 0))...)
}

// Beside puts two panes side by side, with a line between them.
func Beside(leftWidth, height int, left, right []Text) []Text {
	lines, right := Fill(slices.Clone(left), height), Fill(right, height)
	for i := range lines {
		lines[i] = Cat(lines[i].Fit(leftWidth), Styled(themes.Border, " │ "), right[i])
	}
	return lines
}
