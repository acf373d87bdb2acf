package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"kwhere/internal/console/recordinput"
	"kwhere/internal/text/textfile"
)

const maxLineBytes = recordinput.MaxSize

// maxStdinRead bounds the second buffer, since a parser may offer one as large as a record.
const maxStdinRead = 256 << 10

// stdinReader makes reads cancellable, which those from a pipe or a terminal are not.
type stdinReader struct {
	ctx             context.Context
	in              io.Reader
	beforeRead      func() error // optional
	buffer          []byte       // an abandoned read must not write into the caller's
	looked, regular bool         // whether in is a regular file, whose reads end by themselves
}

func isRegularFile(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular()
}

func (r *stdinReader) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	if r.beforeRead != nil {
		if err := r.beforeRead(); err != nil {
			return 0, err
		}
	}
	if !r.looked {
		r.looked, r.regular = true, isRegularFile(r.in)
	}
	if r.regular {
		return r.in.Read(p)
	}
	p = p[:min(len(p), maxStdinRead)]
	r.buffer = slices.Grow(r.buffer[:0], len(p))[:len(p)]
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = r.in.Read(r.buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, r.buffer[:n]), err
	case <-r.ctx.Done():
		return 0, context.Cause(r.ctx)
	}
}

func readAllLines(r io.Reader) (text []byte, err error) {
	for lines := textfile.NewLines(r, maxLineBytes); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return text, nil
		}
		if err != nil {
			return nil, err
		}
		text = append(append(text, line...), '\n')
	}
}
