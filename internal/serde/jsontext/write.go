package jsontext

import (
	"fmt"
	"strings"
)

// maxIndent is the deepest indentation, so that deep nesting cannot multiply the size without bound.
var maxIndent = "\n" + strings.Repeat("  ", 32)

// Indent lays out valid JSON with one member a line and two spaces a level.
func Indent(src []byte) []byte {
	out := make([]byte, 0, 2*len(src))
	depth, last := 0, byte(0)
	for t := range Tokens(src) {
		c := src[t.Start]
		opened, closes := last == '{' || last == '[', c == '}' || c == ']'
		if opened {
			depth++
		}
		if closes {
			depth = max(depth-1, 0)
		}
		if opened != closes || last == ',' {
			out = append(out, maxIndent[:min(1+2*depth, len(maxIndent))]...)
		} else if last == ':' {
			out = append(out, ' ')
		}
		out, last = append(out, src[t.Start:t.End]...), c
	}
	return out
}

// Compact removes the space between tokens. The input may be cut anywhere.
func Compact(src []byte) []byte {
	out := make([]byte, 0, len(src))
	for t := range Tokens(src) {
		out = append(out, src[t.Start:t.End]...)
	}
	return out
}

// AppendString appends valid UTF-8 as a JSON string, escaping only what it must.
func AppendString[T string | []byte](out []byte, s T) []byte {
	out = append(out, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, `\n`...)
		case c == '\t':
			out = append(out, `\t`...)
		case c < ' ':
			out = fmt.Appendf(out, `\u%04x`, c)
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}
