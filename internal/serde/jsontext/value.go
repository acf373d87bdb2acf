package jsontext

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"
)

// Check says why src is not one JSON value, with the line and column.
func Check(src []byte) error {
	if Valid(src) {
		return nil
	}
	if !utf8.Valid(src) {
		return errors.New("not valid JSON: not valid UTF-8")
	}
	err := json.Unmarshal(src, new(json.RawMessage))
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return fmt.Errorf("not valid JSON: %w", err)
	}
	before := src[:syntax.Offset]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("not valid JSON at line %d, column %d: %w", 1+bytes.Count(before, []byte{'\n'}), max(column, 1), err)
}

// A Value is parsed JSON that points into its source.
type Value struct {
	Name  string  // its key, if it is a member of an object
	Raw   []byte  // its text
	Items []Value // the elements of an array or the members of an object, in order
}

// Parse checks and parses src.
func Parse(src []byte) (Value, error) {
	if err := Check(src); err != nil {
		return Value{}, err
	}
	v, _ := parse(src, next(src, 0))
	return v, nil
}

func parse(src []byte, t Token) (v Value, end int) {
	if t.Kind == Key {
		v.Name = unquote(src[t.Start:t.End])
		t = next(src, next(src, t.End).End)
	}
	start := t.Start
	if t.Kind == Punctuation {
		for t = next(src, t.End); src[t.Start] != '}' && src[t.Start] != ']'; t = nextItem(src, end) {
			var item Value
			item, end = parse(src, t)
			v.Items = append(v.Items, item)
		}
	}
	v.Raw = src[start:t.End]
	return v, t.End
}

// Type is "object", "array", "string", "number", "boolean" or "null".
func (v Value) Type() string {
	switch v.Raw[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// Text is the content of a string, and the source of any other value.
func (v Value) Text() string {
	if v.Raw[0] == '"' {
		return unquote(v.Raw)
	}
	return string(v.Raw)
}

// Native turns JSON that passed Check into maps, slices, strings, booleans and
// json.Numbers, as encoding/json does but without checking it twice more.
func Native(src []byte) any {
	v, _ := everything.Native(src, math.MaxInt)
	return v
}

func scalar(text []byte) any {
	switch text[0] {
	case '"':
		return unquote(text)
	case 't', 'f':
		return text[0] == 't'
	case 'n':
		return nil
	}
	return json.Number(text)
}

// nextItem is next, but passes over a comma.
func nextItem(src []byte, i int) Token {
	t := next(src, i)
	if src[t.Start] == ',' {
		return next(src, t.End)
	}
	return t
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // checked already
	return s
}
