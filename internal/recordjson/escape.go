package recordjson

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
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

// escapes has each byte's JSON form in the low bytes of a word, and its length in the top one.
var escapes = func() (table [256]uint64) {
	for c := range table {
		var form [8]byte
		quoted := jsontext.AppendString(nil, []byte{byte(c)})
		form[7] = byte(copy(form[:], quoted[1:len(quoted)-1]))
		table[c] = binary.LittleEndian.Uint64(form[:])
	}
	return table
}()

// appendEscaped copies eight bytes at a time. Where one needs escaping, it
// stores that byte's form over it, and the rest of the word again behind that.
func appendEscaped(out, text []byte) []byte {
	const (
		chunkSize = 512
		room      = 4096 // over six times chunkSize, and a power of two, so that a mask replaces the bounds check
	)
	for len(text) > 0 {
		chunk := text[:min(len(text), chunkSize)]
		out, text = slices.Grow(out, room+8), text[len(chunk):]
		free, n := (*[room + 8]byte)(out[len(out):len(out)+room+8]), uint64(0)
		store := func(at, word uint64) { binary.LittleEndian.PutUint64((*[8]byte)(free[at%room:])[:], word) }
		for ; len(chunk) >= 8; chunk, n = chunk[8:], n+8 {
			word := binary.LittleEndian.Uint64(chunk)
			store(n, word)
			for marks := needEscaping(word); marks != 0; marks &= marks - 1 {
				i := uint64(bits.TrailingZeros64(marks)) / 8 % 8
				rest := word >> (8 * i)
				form := escapes[byte(rest)]
				store(n+i, form)
				n += form>>56 - 1
				store(n+i+1, rest>>8)
			}
		}
		for _, c := range chunk {
			store(n, escapes[c])
			n += escapes[c] >> 56
		}
		out = out[:len(out)+int(n)]
	}
	return out
}

// needEscaping sets the top bit of each byte that is a control character, a quote or a backslash.
func needEscaping(word uint64) uint64 {
	const each, tops = 0x0101010101010101, 0x8080808080808080
	low := word &^ tops
	// Flipping bit 1 moves the quote to 0x20, next to the controls. Each sum reaches a byte's top bit unless that byte matches.
	notControlOrQuote := (low ^ 0x02*each) + 0x5f*each
	notBackslash := (low ^ '\\'*each) + 0x7f*each
	return ^(notControlOrQuote&notBackslash | word) & tops
}
