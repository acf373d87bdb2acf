package ui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"kwhere/internal/text/safetext"
	"kwhere/themes"
)

// Text is one line in which each part has a role. It can only be made through
// the sanitiser, so nothing that a screen draws can harm the terminal. Its
// methods return new values.
type Text []span

type span struct {
	text     string
	width    int
	role     themes.Role
	selected bool
	color    string // of a swatch, in place of the role
}

// Styled is text in a role.
func Styled(role themes.Role, text string) Text {
	if text == "" {
		return nil
	}
	text = safetext.Line(text)
	return Text{{text: text, width: ansi.StringWidth(text), role: role}}
}

// Shorthands for [Styled].
func Plain(text string) Text   { return Styled(themes.Plain, text) }
func Dim(text string) Text     { return Styled(themes.Dim, text) }
func Strong(text string) Text  { return Styled(themes.Strong, text) }
func Accent(text string) Text  { return Styled(themes.Accent, text) }
func Good(text string) Text    { return Styled(themes.Good, text) }
func Warning(text string) Text { return Styled(themes.Warning, text) }
func Bad(text string) Text     { return Styled(themes.Bad, text) }

// Space is n blank cells.
func Space(n int) Text {
	if n <= 0 {
		return nil
	}
	return Text{{text: strings.Repeat(" ", n), width: n}}
}

// Cat puts texts side by side.
func Cat(parts ...Text) Text { return slices.Concat(parts...) }

// Join puts a separator between those parts that are not empty.
func Join(separator Text, parts ...Text) (joined Text) {
	for _, part := range parts {
		if len(joined) > 0 && len(part) > 0 {
			joined = append(joined, separator...)
		}
		joined = append(joined, part...)
	}
	return joined
}

// Facts joins parts with dots.
func Facts(parts ...Text) Text { return Join(Dim(" · "), parts...) }

// Width is in terminal cells.
func (t Text) Width() (width int) {
	for _, s := range t {
		width += s.width
	}
	return width
}

func (t Text) String() string {
	var plain strings.Builder
	for _, s := range t {
		plain.WriteString(s.text)
	}
	return plain.String()
}

// As gives the whole text one role.
func (t Text) As(role themes.Role) Text {
	t = slices.Clone(t)
	for i := range t {
		t[i].role = role
	}
	return t
}

// Selected gives the text the look of the row under the cursor.
func (t Text) Selected() Text {
	t = slices.Clone(t)
	for i := range t {
		t[i].selected = true
	}
	return t
}

// Slice returns the cells from one column up to another. Half of a wide character becomes a space.
func (t Text) Slice(from, to int) (part Text) {
	at := 0
	for _, s := range t {
		left, right := max(from-at, 0), min(to-at, s.width)
		at += s.width
		if left >= right {
			continue
		}
		if right-left < s.width {
			s.text, s.width = cut(s.text, left, right), right-left
		}
		part = append(part, s)
	}
	return part
}

func cut(text string, left, right int) string {
	var kept strings.Builder
	for at := 0; at < right && text != ""; {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		if at >= left && at+width <= right {
			kept.WriteString(cluster)
		} else if overlap := min(at+width, right) - max(at, left); overlap > 0 {
			kept.WriteString(strings.Repeat(" ", overlap))
		}
		at, text = at+width, text[len(cluster):]
	}
	return kept.String()
}

// Clip cuts the text to a width, and marks the cut.
func (t Text) Clip(width int) Text {
	if t.Width() <= width {
		return t
	}
	if width <= 0 {
		return nil
	}
	return Cat(t.Slice(0, width-1), Dim("…"))
}

// Abridge fits the text to a width by cutting the middle out of its longest words. It is for a name that
// stands alone; one among others goes through [Names.Abridge].
func (t Text) Abridge(width int) Text { return Names{}.Abridge(t, width) }

// Fit clips or pads the text to a width.
func (t Text) Fit(width int) Text { return Cat(t.Clip(width), Space(width-t.Width())) }

// Right is [Text.Fit], aligned right.
func (t Text) Right(width int) Text { return Cat(Space(width-t.Width()), t.Clip(width)) }

// Wrap breaks the text into lines, at spaces where it can. It returns at least one.
func (t Text) Wrap(width int) []Text {
	width = max(width, 2)
	var lines []Text
	start, at, lastSpace := 0, 0, -1
	for _, s := range t {
		for rest := s.text; rest != ""; {
			cluster, cells := ansi.FirstGraphemeCluster(rest, ansi.GraphemeWidth)
			rest = rest[len(cluster):]
			if cluster == " " {
				lastSpace = at
			}
			if at+cells-start > width && lastSpace > start {
				lines, start = append(lines, t.Slice(start, lastSpace)), lastSpace+1
			}
			if at+cells-start > width {
				lines, start = append(lines, t.Slice(start, at)), at
			}
			at += cells
		}
	}
	if start < at || len(lines) == 0 {
		lines = append(lines, t.Slice(start, at))
	}
	return lines
}

func (t Text) paint(to *strings.Builder, theme *themes.Theme) {
	for _, s := range t {
		if s.color != "" {
			theme.PaintIn(to, s.text, s.color, s.selected)
			continue
		}
		theme.Paint(to, s.text, s.role, s.selected)
	}
}
