// Package textfile reads text as people save it: with a byte order mark, as
// UTF-16 from PowerShell or Notepad, with CRLF, or without a last newline.
// Anything else passes through byte for byte, valid UTF-8 or not.
package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const bufferSize = 64 << 10

// marks are the byte order marks, each before any that is a prefix of it.
var marks = []struct {
	bytes    string
	encoding encoding.Encoding // nil for UTF-8
}{
	{"\xef\xbb\xbf", nil},
	{"\xff\xfe\x00\x00", utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)},
	{"\x00\x00\xfe\xff", utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)},
	{"\xff\xfe", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)},
	{"\xfe\xff", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)},
}

// Read returns the named file as UTF-8, with LF for CRLF.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(decode(bytes.NewReader(data)))
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// decode drops a byte order mark and converts from the encoding that it names.
func decode(r io.Reader) io.Reader {
	in := bufio.NewReaderSize(r, bufferSize)
	for _, mark := range marks {
		if !skip(in, mark.bytes) {
			continue
		}
		if mark.encoding == nil {
			break
		}
		return mark.encoding.NewDecoder().Reader(in)
	}
	return in
}

// skip consumes prefix if it comes next. It looks at one byte at a time, so
// that a slow pipe's short first line is not held back.
func skip(in *bufio.Reader, prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if next, _ := in.Peek(n); string(next) != prefix[:n] {
			return false
		}
	}
	_, err := in.Discard(len(prefix))
	return err == nil
}

// ErrLineTooLong ends a [Lines] whose input has a line beyond its limit.
var ErrLineTooLong = errors.New("line too long")

// Lines reads a stream line by line, each as soon as it is complete.
type Lines struct {
	source  io.Reader
	limit   int
	scanner *bufio.Scanner
	number  int
}

// NewLines returns a reader of lines of up to limit bytes. It reads nothing yet.
func NewLines(r io.Reader, limit int) *Lines { return &Lines{source: r, limit: limit} }

// Next returns the next line without its end, or io.EOF. An empty line is empty
// but not nil. The bytes are valid until the next call.
func (l *Lines) Next() ([]byte, error) {
	if l.scanner == nil {
		source := &failure{Reader: l.source}
		l.scanner = bufio.NewScanner(decode(source))
		l.scanner.Buffer(make([]byte, 0, min(bufferSize, l.limit)), l.limit+len("\r\n"))
		l.scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
			// What a failed read leaves behind is half a line, not a last line.
			return bufio.ScanLines(data, atEOF && errors.Is(source.err, io.EOF))
		})
	}
	l.number++
	switch {
	case l.scanner.Scan():
		return l.scanner.Bytes(), nil
	case errors.Is(l.scanner.Err(), bufio.ErrTooLong):
		return nil, ErrLineTooLong
	case l.scanner.Err() != nil:
		return nil, l.scanner.Err()
	default:
		return nil, io.EOF
	}
}

// Number returns the number, from 1, of the line that Next last read or failed on.
func (l *Lines) Number() int { return l.number }

// failure remembers a reader's first error and repeats it: Peek forgets errors,
// and a terminal gives its end of input only once.
type failure struct {
	io.Reader
	err error
}

func (f *failure) Read(p []byte) (n int, _ error) {
	if f.err == nil {
		n, f.err = f.Reader.Read(p)
	}
	return n, f.err
}
