package jsontext

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Starts reports whether src begins as an object, an array or a string does.
func Starts(src []byte) bool {
	i := skipSpace(src, 0)
	return i < len(src) && (src[i] == '{' || src[i] == '[' || src[i] == '"')
}

// AppendUnescaped appends src with every escape replaced by its character. The result is for searching: it is no longer JSON.
func AppendUnescaped(out, src []byte) []byte {
	return replaceEscapes(out, src, func(rune) bool { return true })
}

// Readable replaces the escapes of visible characters, so that "Z\u00fcrich" reads "Zürich".
// The result is equal JSON. The input may be cut anywhere.
func Readable(src []byte) []byte {
	if bytes.IndexByte(src, '\\') < 0 {
		return src
	}
	return replaceEscapes(make([]byte, 0, len(src)), src, func(r rune) bool { return r != '"' && r != '\\' && unicode.IsGraphic(r) })
}

func replaceEscapes(out, src []byte, wanted func(rune) bool) []byte {
	for {
		i := bytes.IndexByte(src, '\\')
		if i < 0 {
			return append(out, src...)
		}
		r, size := escape(src[i:])
		if r >= 0 && wanted(r) {
			out = utf8.AppendRune(append(out, src[:i]...), r)
		} else {
			out = append(out, src[:i+size]...)
		}
		src = src[i+size:]
	}
}

// escape reads the escape that starts src. The character is -1 if it is not a valid one.
func escape(src []byte) (r rune, size int) {
	if len(src) < 2 {
		return -1, 1
	}
	if i := bytes.IndexByte([]byte(`"\/bfnrt`), src[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	const unitSize = len(`\u0000`)
	r = codeUnit(src)
	switch {
	case r < 0:
		return -1, 1
	case !utf16.IsSurrogate(r):
		return r, unitSize
	}
	r = utf16.DecodeRune(r, codeUnit(src[unitSize:]))
	if r == unicode.ReplacementChar {
		return -1, unitSize
	}
	return r, 2 * unitSize
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(src []byte) rune {
	if len(src) < 6 || src[0] != '\\' || src[1] != 'u' {
		return -1
	}
	n, err := strconv.ParseUint(string(src[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(n)
}
