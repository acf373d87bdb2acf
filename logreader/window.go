package logreader

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// window reads a file at any position through one buffer, and counts the bytes.
// It ignores what is appended after it was opened, so every read of a busy log ends.
type window struct {
	file      *os.File
	size      int64
	readAhead int
	bytesRead int64

	buf []byte
	at  int64 // the position of buf[0]
}

// openWindow is the only way to a segment or an index.
func openWindow(path string, readAhead int) (*window, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return &window{file: f, size: info.Size(), readAhead: readAhead}, nil
}

// close has no error to give: nothing was written.
func (w *window) close() { _ = w.file.Close() }

// peek returns the n bytes at pos, or fewer where the file ends. They are valid until the next call.
func (w *window) peek(pos int64, n int) ([]byte, error) {
	if pos < 0 || pos >= w.size {
		return nil, nil
	}
	n = int(min(int64(n), w.size-pos))
	var kept []byte
	if i := pos - w.at; i >= 0 && i < int64(len(w.buf)) {
		kept = w.buf[i:]
		if len(kept) >= n {
			return kept[:n], nil
		}
	}
	want := int(min(int64(max(n, w.readAhead)), w.size-pos))
	if cap(w.buf) < want {
		w.buf = make([]byte, want+want/8)
	}
	have := copy(w.buf[:want], kept)
	got, err := w.file.ReadAt(w.buf[have:want], pos+int64(have))
	w.buf, w.at, w.bytesRead = w.buf[:have+got], pos, w.bytesRead+int64(got)
	if errors.Is(err, io.EOF) { // truncated under us
		w.size = pos + int64(len(w.buf))
	} else if err != nil && len(w.buf) < n {
		return nil, err
	}
	return w.buf[:min(n, len(w.buf))], nil
}

// peekAside is a peek that leaves earlier ones valid. It returns what it could read.
func (w *window) peekAside(pos int64, n int) []byte {
	if i := pos - w.at; i >= 0 && i+int64(n) <= int64(len(w.buf)) {
		return w.buf[i:][:n]
	}
	b := make([]byte, min(int64(n), w.size-pos))
	got, _ := w.file.ReadAt(b, pos) // the next peek meets the same error
	w.bytesRead += int64(got)
	return b[:got]
}

// forget makes the next peek read the file again.
func (w *window) forget() { w.buf = w.buf[:0] }

func (w *window) grown() bool {
	info, err := w.file.Stat()
	return err == nil && info.Size() > w.size
}

var zeros [64 << 10]byte

// skipZeros returns the position of the first byte from pos on that is not zero, or the size.
func (w *window) skipZeros(pos int64) (int64, error) {
	for {
		b, err := w.peek(pos, len(zeros))
		if len(b) == 0 {
			return w.size, err
		}
		if !bytes.Equal(b, zeros[:len(b)]) {
			return pos + int64(len(b)-len(bytes.TrimLeft(b, "\x00"))), nil
		}
		pos += int64(len(b))
	}
}
