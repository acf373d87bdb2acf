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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// Read returns the named file as UTF-8, with LF for CRLF.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, err = Decode(data)
	return bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), err
}

// Decode drops a byte order mark and converts from the encoding that it names. Line ends stay as they are.
func Decode(data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// NewReader is [Decode] for a stream.
func NewReader(r io.Reader) io.Reader {
	return &reader{raw: bufio.NewReaderSize(r, bufferSize/2)} // the larger reads of Lines go past this buffer
}

// A reader spares text with no byte order mark two copies.
type reader struct {
	raw     *bufio.Reader
	decoded io.Reader // nil until the first byte is known
}

func (r *reader) Read(p []byte) (int, error) {
	if r.decoded == nil {
		first, err := r.raw.Peek(1)
		if err != nil {
			return 0, err
		}
		r.decoded = r.raw
		if first[0] == 0xef || first[0] >= 0xfe {
			r.decoded = transform.NewReader(r.raw, &shortFirstLine{Transformer: unicode.BOMOverride(transform.Nop)})
		}
	}
	return r.decoded.Read(p)
}

// shortFirstLine lets a first line such as "a\n" through at once. BOMOverride waits
// for three bytes, which on a terminal would hold that line back until the next.
type shortFirstLine struct {
	transform.Transformer
	started bool
}

func (t *shortFirstLine) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	complete := !t.started && len(src) < 3 && bytes.HasSuffix(src, []byte("\n"))
	nDst, nSrc, err = t.Transformer.Transform(dst, src, atEOF || complete)
	t.started = t.started || nSrc > 0
	return nDst, nSrc, err
}

// ErrLineTooLong ends a [Lines] whose input has a line beyond its limit.
var ErrLineTooLong = errors.New("line too long")

// Lines reads a stream line by line, each as soon as it is complete, in time proportional to its length.
type Lines struct {
	in     *bufio.Reader
	limit  int
	number int
	err    error
	unread bool // the line that was too long has a rest, which begins where reading stopped
}

// NewLines returns a reader of lines of up to limit bytes. It reads nothing yet.
func NewLines(r io.Reader, limit int) *Lines {
	return &Lines{in: bufio.NewReaderSize(NewReader(r), bufferSize), limit: limit}
}

// Next returns the next line without its end, or io.EOF. An empty line is empty
// but not nil. The bytes are valid until the next call. Any error is final, but see [Lines.Skip].
func (l *Lines) Next() ([]byte, error) {
	l.number++
	if l.err != nil {
		return nil, l.err
	}
	var line []byte
	line, l.err = l.read()
	// What a failed read leaves behind is half a line, not a last line.
	if l.err != nil && (len(line) == 0 || !errors.Is(l.err, io.EOF)) {
		return nil, l.err
	}
	line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
	if len(line) > l.limit {
		l.err = ErrLineTooLong
		return nil, l.err
	}
	return line, nil
}

// read returns a line with its end. One that exceeds the buffer is gathered in parts and joined once.
func (l *Lines) read() ([]byte, error) {
	var parts [][]byte
	for size := 0; size <= l.limit+len("\r"); {
		part, err := l.in.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			if parts != nil {
				part = bytes.Join(append(parts, part), nil)
			}
			return part, err
		}
		parts, size = append(parts, bytes.Clone(part)), size+len(part)
	}
	l.unread = true
	return nil, ErrLineTooLong
}

// Skip lets reading go on after [ErrLineTooLong]. It passes over the rest of that
// line without keeping it, and gives up with that error after limit more bytes.
func (l *Lines) Skip(limit int) error {
	for skipped := 0; l.unread; {
		part, err := l.in.ReadSlice('\n')
		if !errors.Is(err, bufio.ErrBufferFull) {
			l.unread, l.err = false, err
			return nil // a failed read is for Next to report
		}
		skipped += len(part)
		if skipped > limit {
			return ErrLineTooLong
		}
	}
	l.err = nil
	return nil
}

// Number returns the number, from 1, of the line that Next last read or failed on.
func (l *Lines) Number() int { return l.number }
