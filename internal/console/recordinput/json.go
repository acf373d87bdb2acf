package recordinput

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

const example = `{"key":"k","value":"v","headers":[{"key":"h","value":"1"}]}`

// jsonSource reads objects that follow each other, on one line each or indented, and arrays of them.
type jsonSource struct {
	*Reader
	limited *limitedReader
	lines   *lineCounter
	decoder *jsontext.Decoder
	parser  envelopeParser
	objects int
}

func newJSONSource(r *Reader, in io.Reader) *jsonSource {
	limited := newLimitedReader(in)
	lines := &lineCounter{in: limited}
	return &jsonSource{
		Reader: r, limited: limited, lines: lines, decoder: newDecoder(lines),
		parser: envelopeParser{options: &r.options, counts: &r.counts},
	}
}

func (s *jsonSource) read(ctx context.Context, r *Record) (bool, error) {
	s.limited.reset()
	inArray := s.decoder.StackDepth() > 0
	kind := s.decoder.PeekKind()
	// The record starts after the space, and the comma, that the decoder has looked past.
	unread := s.decoder.UnreadBuffer()
	r.Line = s.lines.lineAt(s.decoder.InputOffset() + int64(len(unread)-len(bytes.TrimLeft(unread, " \t\r\n,"))))
	if s.span.Unit == "line" {
		s.span.First = r.Line
	}
	if kind == '[' && !inArray || kind == ']' {
		if s.objects == 0 {
			s.span = Span{Unit: "element", First: 1} // all of an array may be on one line
		}
		_, err := s.decoder.ReadToken()
		return false, s.explain(err)
	}
	object, err := s.decoder.ReadValue()
	if err != nil {
		return false, s.explain(err)
	}
	s.objects++
	s.span.Last = s.objects
	if s.span.Unit == "line" {
		s.span.Last = s.lines.lineAt(s.decoder.InputOffset())
	}
	if kind != '{' {
		return false, fmt.Errorf("it is a JSON %s, and a record is an object like %s; --input lines sends each line as a value",
			kindName(object), example)
	}
	return s.parser.parse(ctx, object, r)
}

// explain rewords a syntax error for the user. It returns the end of input and read errors unchanged.
func (s *jsonSource) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, errOverMaxSize):
		return errOverMaxSize
	case !ok:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("it is not JSON (the input ends in the middle of it): a record is an object like %s", example)
	}
	return fmt.Errorf("it is not JSON (%w, on line %d): a record is an object like %s", syntax.Err,
		s.lines.lineAt(syntax.ByteOffset), example)
}

// lineCounter tells the line of an offset in what was read through it. The offsets asked for must not fall.
type lineCounter struct {
	in     io.Reader
	offset int64
	ends   []int64 // of the lines that are read and not yet passed
	passed int
}

func (c *lineCounter) Read(p []byte) (int, error) {
	n, err := c.in.Read(p)
	for at := 0; ; at++ {
		next := bytes.IndexByte(p[at:n], '\n')
		if next < 0 {
			break
		}
		at += next
		c.ends = append(c.ends, c.offset+int64(at))
	}
	c.offset += int64(n)
	return n, err
}

func (c *lineCounter) lineAt(offset int64) int {
	for len(c.ends) > 0 && c.ends[0] < offset {
		c.ends, c.passed = c.ends[1:], c.passed+1
	}
	return c.passed + 1
}

// field is a member of an object, or an element of an array. Both parts point into their source.
type field struct {
	name  []byte
	value jsontext.Value
}

type fields []field

// get returns nil for a field that is absent.
func (f fields) get(name string) jsontext.Value {
	for i := range f {
		if string(f[i].name) == name {
			return f[i].value
		}
	}
	return nil
}

// splitter takes valid JSON apart. It keeps its decoder, which would cost more to make than a record does to read.
type splitter struct {
	decoder *jsontext.Decoder
	buffer  bytes.Buffer
}

// split appends the members of an object or the elements of an array to out.
func (s *splitter) split(value jsontext.Value, out fields) fields {
	s.buffer = *bytes.NewBuffer(value)
	if s.decoder == nil {
		s.decoder = newDecoder(&s.buffer)
	} else {
		s.decoder.Reset(&s.buffer, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	}
	next := func() jsontext.Value {
		part, _ := s.decoder.ReadValue() // the whole is valid
		end := int(s.decoder.InputOffset())
		return value[end-len(part) : end : end]
	}
	_, _ = s.decoder.ReadToken()
	for kind := s.decoder.PeekKind(); kind != '}' && kind != ']' && kind != 0; kind = s.decoder.PeekKind() {
		var f field
		if value[0] == '{' {
			f.name, _ = unquote(next()) // a name that cannot be read matches none that is known
		}
		f.value = next()
		out = append(out, f)
	}
	return out
}

// unquote returns the bytes of a JSON string, never nil. Bytes that are not UTF-8 stay as they are, as kcat prints them.
func unquote(quoted jsontext.Value) ([]byte, error) {
	inner := quoted[1 : len(quoted)-1]
	if bytes.IndexByte(inner, '\\') < 0 {
		return inner, nil
	}
	text := make([]byte, 0, len(inner))
	if utf8.Valid(inner) {
		return appendUnquoted(text, quoted)
	}
	// The library would replace such bytes, so it gets only the runs between them.
	var run []byte
	for len(inner) > 0 {
		valid := validPrefix(inner)
		run = append(append(append(run[:0], '"'), inner[:valid]...), '"')
		var err error
		text, err = appendUnquoted(text, run)
		if err != nil {
			return nil, err
		}
		end := min(valid+1, len(inner))
		text, inner = append(text, inner[valid:end]...), inner[end:]
	}
	return text, nil
}

func appendUnquoted(text, quoted []byte) ([]byte, error) {
	text, err := jsontext.AppendUnquote(text, quoted)
	if err != nil {
		return nil, errors.New(`has a \u escape for half a surrogate pair, which is no character`)
	}
	return text, nil
}

func validPrefix(text []byte) (n int) {
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		n += size
	}
	return n
}

func isNull(value jsontext.Value) bool { return value == nil || value[0] == 'n' }

func kindName(value jsontext.Value) string {
	names := map[jsontext.Kind]string{'{': "object", '[': "array", '"': "string", '0': "number", 't': "boolean", 'f': "boolean",
		'n': "null"}
	return names[value.Kind()]
}
