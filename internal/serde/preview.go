package serde

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"kwhere/internal/serde/jsontext"
)

// Preview is one line of at most width cells, with everything unprintable
// escaped and "…" where it was cut. Its cost depends on width, not on the data.
func (d Decoded) Preview(width int) string {
	if width <= 0 {
		return ""
	}
	switch {
	case d.Kind == Null:
		return clip([]byte("<null>"), width, false)
	case len(d.Data) == 0:
		return clip([]byte("<empty>"), width, false)
	case d.Kind == Binary:
		return clip(fmt.Appendf(nil, "% x", d.Data[:min(len(d.Data), width/3+2)]), width, false)
	case d.Kind == JSON:
		head := d.Data[:min(len(d.Data), 16*min(width, len(d.Data))+64)] // room for indentation
		return clip(jsontext.Compact(d.readable(head)), width, len(head) < len(d.Data))
	}
	return clip(d.Data, width, false)
}

// clip escapes text and cuts it to width; more says that text is only a beginning.
func clip(text []byte, width int, more bool) string {
	var line strings.Builder
	used, beforeEllipsis := 0, 0
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		shown, cells := printable(r)
		used += cells
		if used > width {
			more = true
			break
		}
		line.WriteString(shown)
		text = text[size:]
		if used < width {
			beforeEllipsis = line.Len()
		}
	}
	if more {
		return line.String()[:beforeEllipsis] + "…"
	}
	return line.String()
}

// printable counts a combining mark as a cell, so that a run of them has an end.
func printable(r rune) (shown string, cells int) {
	switch {
	case !unicode.IsGraphic(r):
		shown = strings.Trim(strconv.QuoteRune(r), "'")
		return shown, len(shown)
	case r < utf8.RuneSelf:
		return string(r), 1
	}
	return string(r), max(uniseg.StringWidth(string(r)), 1)
}
