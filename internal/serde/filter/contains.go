package filter

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// contains is bytes.Contains, which stops at every byte that is the text's first:
// often, in records. This tries eight places at once for both the first and the last.
func contains(data, text []byte) bool {
	const each, tops = 0x0101010101010101, 0x8080808080808080
	last := len(text) - 1
	if last < 1 || len(data) < last+8 {
		return bytes.Contains(data, text)
	}
	firsts, lasts, ends := uint64(text[0])*each, uint64(text[last])*each, data[last:]
	at := 0
	for ; at+8 <= len(ends); at += 8 {
		differ := (binary.LittleEndian.Uint64(data[at:at+8]) ^ firsts) | (binary.LittleEndian.Uint64(ends[at:at+8]) ^ lasts)
		// This marks each zero byte, and may mark some above it.
		for marks := (differ - each) &^ differ & tops; marks != 0; marks &= marks - 1 {
			if bytes.HasPrefix(data[at+bits.TrailingZeros64(marks)/8:], text) {
				return true
			}
		}
	}
	return bytes.Contains(data[at:], text)
}
