package jsontext

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// maxDepth is that of encoding/json.
const maxDepth = 10000

// Valid reports whether src is one JSON value in UTF-8. It agrees with json.Valid and utf8.Valid together, and is several
// times as fast.
func Valid(src []byte) bool { return Scan(src, nil, nil) }

// Scan is Valid, and in the same pass puts the text of each selected value into its slot of found, or nil if there is none.
// Of a repeated key the last counts. A slot below Items holds the value in any one item that has it.
func Scan(src []byte, s *Selection, found [][]byte) bool {
	clear(found)
	c := scanner{src: src, found: found}
	end := c.value(skipSpace(src, 0), s)
	return end >= 0 && skipSpace(src, end) == len(src)
}

// skipValue returns the end of the valid value that starts at i.
func skipValue(src []byte, i int) int {
	c := scanner{src: src}
	return c.value(i, nil)
}

// The methods of a scanner and the scan functions take the start of a value and return its end, or -1 if it is not valid.
type scanner struct {
	src   []byte
	found [][]byte
	depth int
}

func (c *scanner) value(start int, s *Selection) (end int) {
	src := c.src
	if start >= len(src) {
		return -1
	}
	if s != nil && !s.repeats && c.found[s.slot] != nil {
		clear(c.found[s.slot:s.end])
	}
	switch src[start] {
	case '"':
		end = scanString(src, start)
	case '{':
		end = c.object(start, s)
	case '[':
		end = c.array(start, s)
	case 't':
		end = scanWord(src, start, "true")
	case 'f':
		end = scanWord(src, start, "false")
	case 'n':
		end = scanWord(src, start, "null")
	default:
		end = scanNumber(src, start)
	}
	if s != nil && end >= 0 {
		c.found[s.slot] = src[start:end]
	}
	return end
}

// peek returns the first byte from i on that is not space, and its place. At the end it returns 0.
func peek(src []byte, i int) (byte, int) {
	for ; uint(i) < uint(len(src)); i++ {
		if c := src[i]; c > ' ' || !isSpace(c) {
			return c, i
		}
	}
	return 0, len(src)
}

func (c *scanner) object(start int, s *Selection) int {
	src := c.src
	c.depth++
	b, i := peek(src, start+1)
	if c.depth > maxDepth {
		return -1
	}
	for more := b != '}'; more; {
		if b != '"' {
			return -1
		}
		keyEnd := scanString(src, i)
		var inner *Selection
		if s != nil && keyEnd >= 0 {
			inner = s.ofKey(src[i:keyEnd])
		}
		b, i = peek(src, keyEnd)
		if b != ':' {
			return -1
		}
		b, i = peek(src, i+1)
		if b == '"' && inner == nil { // the most common case saves a call
			i = scanString(src, i)
		} else {
			i = c.value(i, inner)
		}
		b, i = peek(src, i)
		more = b == ','
		if more {
			b, i = peek(src, i+1)
		}
	}
	c.depth--
	if b != '}' {
		return -1
	}
	return i + 1
}

func (c *scanner) array(start int, s *Selection) int {
	src := c.src
	c.depth++
	b, i := peek(src, start+1)
	if c.depth > maxDepth {
		return -1
	}
	if s != nil {
		s = s.Items
	}
	for more := b != ']'; more; {
		b, i = peek(src, c.value(i, s))
		more = b == ','
		if more {
			_, i = peek(src, i+1)
		}
	}
	c.depth--
	if b != ']' {
		return -1
	}
	return i + 1
}

// ofKey returns what s selects of the member with this valid key, which has its quotes.
func (s *Selection) ofKey(key []byte) *Selection {
	name := key[1 : len(key)-1]
	for _, m := range s.Members {
		// An escape is longer than its character, and cannot change what stands before it.
		if len(name) < len(m.Name) || len(m.Name) > 0 && name[0] != m.Name[0] && name[0] != '\\' {
			continue
		}
		if bytes.IndexByte(name, '\\') >= 0 {
			return s.Member(unquote(key))
		}
		if string(name) == m.Name {
			return m
		}
	}
	return s.Items
}

func scanWord(src []byte, i int, word string) int {
	if len(src)-i < len(word) || string(src[i:i+len(word)]) != word {
		return -1
	}
	return i + len(word)
}

// scanDigits wants at least one.
func scanDigits(src []byte, start int) int {
	i := start
	for uint(i) < uint(len(src)) && src[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return -1
	}
	return i
}

func scanNumber(src []byte, i int) int {
	is := func(c byte) bool { return uint(i) < uint(len(src)) && src[i] == c }
	if is('-') {
		i++
	}
	if is('0') {
		i++
	} else {
		i = scanDigits(src, i)
	}
	if is('.') {
		i = scanDigits(src, i+1)
	}
	if is('e') || is('E') {
		i++
		if is('+') || is('-') {
			i++
		}
		i = scanDigits(src, i)
	}
	return i
}

// notPlain marks the top bit of the first of eight bytes that is a quote, a backslash, a control character or not ASCII.
// It may mark later bytes too.
func notPlain(word uint64) uint64 {
	const each, tops = 0x0101010101010101, 0x8080808080808080
	return (word | (word - ' '*each) | ((word ^ '"'*each) - each) | ((word ^ '\\'*each) - each)) & tops
}

func scanString(src []byte, i int) int {
	for i++; i+8 <= len(src); i += 8 {
		if marks := notPlain(binary.LittleEndian.Uint64(src[i : i+8])); marks != 0 {
			i += bits.TrailingZeros64(marks) / 8
			if src[i] == '"' {
				return i + 1
			}
			break
		}
	}
	return scanRestOfString(src, i)
}

func scanRestOfString(src []byte, i int) int {
	for i < len(src) {
		switch c := src[i]; {
		case c == '"':
			return i + 1
		case c < ' ':
			return -1
		case c == '\\':
			size := escapeSize(src[i:])
			if size == 0 {
				return -1
			}
			i += size
		case c >= utf8.RuneSelf:
			_, size := utf8.DecodeRune(src[i:])
			if size == 1 {
				return -1
			}
			i += size
		case i+8 <= len(src):
			i += bits.TrailingZeros64(notPlain(binary.LittleEndian.Uint64(src[i:]))) / 8
		default:
			i++
		}
	}
	return -1
}

// escapeSize is 0 if src does not start with a valid escape. Half a surrogate pair is one.
func escapeSize(src []byte) int {
	if len(src) < 2 {
		return 0
	}
	switch src[1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return 2
	}
	if codeUnit(src) < 0 {
		return 0
	}
	return len(`\u0000`)
}
