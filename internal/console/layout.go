package console

import (
	"bytes"
	"strings"

	"kwhere/internal/serde/jsontext"
)

// Layout says how JSON is spaced when it is sent. It lets the screen indent a value whose bytes have no indentation.
// Only the space between tokens ever changes: digits, escapes and the order of keys stay as they were written.
type Layout string

// The layouts.
const (
	AsShown Layout = ""
	Compact Layout = "compact"
	// Spaced has a space after each colon and comma, as Python writes JSON.
	Spaced Layout = "spaced"
)

// Apply returns the text to send. Text that is not JSON stays as it is, since its spaces may mean something.
func (l Layout) Apply(text string) string {
	switch l {
	case Compact:
		return respace(text, jsontext.Compact)
	case Spaced:
		return respace(text, spaceOut)
	}
	return text
}

// Indent lays JSON out for reading, and returns other text as it is.
func Indent(text string) string { return respace(text, jsontext.Indent) }

// Arrange indents JSON of one line, if a layout gives exactly that line back.
func Arrange(text string) (shown string, _ Layout) {
	if strings.Contains(strings.TrimRight(text, jsonSpace), "\n") {
		return text, AsShown
	}
	if indented := Indent(text); indented != text {
		for _, layout := range []Layout{Compact, Spaced} {
			if layout.Apply(indented) == text {
				return indented, layout
			}
		}
	}
	return text, AsShown
}

// CheckShownJSON is [CheckJSON] for text with placeholders. The line and column of its error are those on the screen.
func CheckShownJSON(text string) error { return CheckJSON(masked(text)) }

// IsJSON reports whether text is a JSON object or array once its placeholders are filled.
func IsJSON(text string) bool { return isJSON(masked(text)) }

func isJSON(text []byte) bool {
	start := bytes.TrimLeft(text, jsonSpace)
	return len(start) > 0 && (start[0] == '{' || start[0] == '[') && jsontext.Check(text) == nil
}

// masked has as many digits in place of each placeholder, since digits fit both inside a string and outside.
func masked(text string) []byte {
	mask := []byte(text)
	for span := range Placeholders(text) {
		for i := span.Start; i < span.End && !span.Escaped; i++ {
			mask[i] = '1'
		}
	}
	return mask
}

const jsonSpace = " \t\r\n"

func isJSONSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// respace lays out the masked text, and then puts the original's bytes back in order. What follows the JSON, such as a file's
// last line end, stays.
func respace(text string, layOut func([]byte) []byte) string {
	mask := masked(text)
	if !isJSON(mask) {
		return text
	}
	out, from := layOut(mask), 0
	for i, c := range out {
		if isJSONSpace(c) {
			continue
		}
		for isJSONSpace(mask[from]) {
			from++
		}
		out[i] = text[from]
		from++
	}
	return string(out) + text[from:]
}

func spaceOut(src []byte) (out []byte) {
	for token := range jsontext.Tokens(src) {
		out = append(out, src[token.Start:token.End]...)
		if c := src[token.Start]; c == ',' || c == ':' {
			out = append(out, ' ')
		}
	}
	return out
}
