// Package jsontext works on JSON as text, so that digits, escapes and the order
// of keys stay as they were written.
//
// encoding/json cannot do this job: it gives no positions to colour, refuses
// text that is cut short, as a preview is, and indents without bound.
package jsontext

import "iter"

// Kind is the class of a token.
type Kind int

// The kinds of token.
const (
	Punctuation Kind = iota // one of { } [ ] , :
	Key                     // a string before a colon, with its quotes
	String
	Number
	Bool
	Null
	Invalid
)

// A Token is the bytes from Start up to End.
type Token struct {
	Kind       Kind
	Start, End int
}

// Tokens yields the tokens of src, without the space between them. It keeps no
// state and checks no grammar, so it can colour any one line of Indent's output.
func Tokens[T string | []byte](src T) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for t := next(src, 0); t.Start < len(src); t = next(src, t.End) {
			if !yield(t) {
				return
			}
		}
	}
}

// next returns the first token at or after i; past the last, one that starts at len(src).
func next[T string | []byte](src T, i int) Token {
	i = skipSpace(src, i)
	if i == len(src) {
		return Token{Invalid, i, i}
	}
	switch c := src[i]; {
	case isPunctuation(c):
		return Token{Punctuation, i, i + 1}
	case c == '"':
		end := stringEnd(src, i)
		if after := skipSpace(src, end); after < len(src) && src[after] == ':' {
			return Token{Key, i, end}
		}
		return Token{String, i, end}
	}
	end := i + 1
	for end < len(src) && !isPunctuation(src[end]) && !isSpace(src[end]) {
		end++
	}
	if c := src[i]; c == '-' || c >= '0' && c <= '9' {
		return Token{Number, i, end}
	}
	switch string(src[i:end]) {
	case "true", "false":
		return Token{Bool, i, end}
	case "null":
		return Token{Null, i, end}
	}
	return Token{Invalid, i, end}
}

func stringEnd[T string | []byte](src T, start int) int {
	for i := start + 1; i < len(src); i++ {
		switch src[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(src)
}

func skipSpace[T string | []byte](src T, i int) int {
	for i < len(src) && isSpace(src[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func isPunctuation(c byte) bool {
	return c == ',' || c == ':' || c == '{' || c == '}' || c == '[' || c == ']'
}
