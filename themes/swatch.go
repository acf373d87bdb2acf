package themes

import "strings"

// PaintIn is [Theme.Paint] in a colour that the user chose, as [CheckColor] takes it.
func (t *Theme) PaintIn(to *strings.Builder, text, color string, selected bool) {
	if ink, err := parseColor(color); err == nil && t.Name != Monochrome {
		text = t.profile.String(text).Foreground(t.profile.Color(string(ink))).String()
	}
	t.Paint(to, text, Plain, selected)
}
