package recordjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"kwhere/internal/serde/jsontext"
)

// AppendJSON appends JSON with its C1 controls escaped, as they are in the strings of this package.
func AppendJSON(out, text []byte) []byte {
	if bytes.IndexByte(text, 0xc2) < 0 {
		return append(out, text...)
	}
	for _, c := range string(text) {
		if c >= 0x80 && c < 0xa0 {
			out = fmt.Appendf(out, `\u%04x`, c)
		} else {
			out = utf8.AppendRune(out, c)
		}
	}
	return out
}

var le = binary.LittleEndian

// appendQuoted writes valid UTF-8 as a JSON string. It also escapes the C1
// controls, U+0080 to U+009F, which some terminals obey.
func appendQuoted(out, text []byte) []byte {
	out = append(out, '"')
	for {
		i := bytes.IndexByte(text, 0xc2)
		if i < 0 {
			return append(appendEscaped(out, text), '"')
		}
		if c := text[i+1]; c < 0xa0 {
			out = fmt.Appendf(appendEscaped(out, text[:i]), `\u%04x`, c)
		} else {
			out = appendEscaped(out, text[:i+2])
		}
		text = text[i+2:]
	}
}

// A form is JSON text in the low bytes of a word, with its length in the top one.
type form uint64

// tooLong marks the form of two bytes that take more than seven.
const tooLong form = 1 << 63

func (f form) length() uint64 { return uint64(f >> 56) }

// forms has the form of each byte, and of each little-endian pair of bytes.
type forms struct {
	single [1 << 8]form
	pair   [1 << 16]form
}

var (
	allForms  forms
	formsMade sync.Once // not at start-up, which every command would pay for
)

func (all *forms) fill() {
	for c := range all.single {
		var word [8]byte
		quoted := jsontext.AppendString(nil, []byte{byte(c)})
		word[7] = byte(copy(word[:], quoted[1:len(quoted)-1]))
		all.single[c] = form(le.Uint64(word[:]))
	}
	for both := range all.pair {
		first, second := all.single[byte(both)], all.single[both>>8]
		all.pair[both] = tooLong
		if first.length()+second.length() < 8 {
			all.pair[both] = first + second<<(8*first.length()) + form(second.length())<<56
		}
	}
}

const (
	chunkSize = 512
	room      = 4096 // over six times chunkSize, and a power of two, so that a mask replaces the bounds check
)

func appendEscaped(out, text []byte) []byte {
	formsMade.Do(allForms.fill)
	for len(text) > 0 {
		chunk := text[:min(len(text), chunkSize)]
		out, text = slices.Grow(out, room+8), text[len(chunk):]
		out = out[:len(out)+allForms.escape((*[room + 8]byte)(out[len(out):len(out)+room+8]), chunk)]
	}
	return out
}

// escape stores a whole word for each pair of bytes, and moves on by the length of their
// form. It does not look for the bytes that need escaping: in a JSON value, every sixth does.
func (all *forms) escape(to *[room + 8]byte, chunk []byte) int {
	var n uint64
	put := func(f form) {
		le.PutUint64((*[8]byte)(to[n%room:])[:], uint64(f))
		n += f.length()
	}
	for ; len(chunk) > 8; chunk = chunk[8:] {
		a, b, c, d := all.pair[le.Uint16(chunk)], all.pair[le.Uint16(chunk[2:])],
			all.pair[le.Uint16(chunk[4:])], all.pair[le.Uint16(chunk[6:])]
		if (a|b|c|d)&tooLong != 0 {
			break
		}
		put(a)
		put(b)
		put(c)
		put(d)
	}
	for _, c := range chunk {
		put(all.single[c])
	}
	return int(n)
}
