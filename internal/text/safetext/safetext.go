// Package safetext makes text from a cluster or a file harmless to a terminal.
package safetext

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes whatever could move the cursor, change the terminal's state or
// reorder what is shown: controls, line ends, bidi marks and invalid UTF-8.
func Line(text string) string { return escape(text, false) }

// Lines is [Line], but keeps "\n".
func Lines(text string) string { return escape(text, true) }

func escape(text string, keepNewlines bool) string {
	if strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || harmful(r) }) < 0 {
		return text
	}
	var safe strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case !harmful(r), r == '\n' && keepNewlines:
			safe.WriteRune(r)
		case r == '\n':
			safe.WriteString(`\n`)
		case r == '\r':
			safe.WriteString(`\r`)
		case r == '\t':
			safe.WriteString(`\t`)
		case r < utf8.RuneSelf:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
		text = text[size:]
	}
	return safe.String()
}

func harmful(r rune) bool {
	if r < 0xa0 {
		return r < ' ' || r >= 0x7f
	}
	const byteOrderMark, zeroWidthSpace = 0xfeff, 0x200b // invisible, so two keys would look alike
	return r == byteOrderMark || r == zeroWidthSpace || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
