package cli

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"sync"
	"time"
)

const (
	// pipeChunk is what a pipe usually holds, so a reader that is at work soon takes one.
	pipeChunk = 64 << 10
	// pipePatience is how long a chunk may wait for the reader once the program was asked to end.
	pipePatience = time.Second
)

var errPipeFull = errors.New("interrupted while its reader took no more, so the last line may be cut short")

// ProcessStreams returns the standard streams. Once ctx has ended, a write to a pipe that nobody empties fails, so that
// the command can end in order.
func ProcessStreams(ctx context.Context) Streams {
	return Streams{In: os.Stdin, Out: interruptible(ctx, os.Stdout), Err: interruptible(ctx, os.Stderr)}
}

// interruptible leaves a terminal or a regular file as it is.
func interruptible(ctx context.Context, file *os.File) io.Writer {
	if info, err := file.Stat(); err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 {
		return file
	}
	return &pipeWriter{ctx: ctx, out: file, patience: pipePatience}
}

// A pipeWriter writes from a goroutine that it can abandon. It cannot make the pipe non-blocking instead: other processes
// share that mode.
type pipeWriter struct {
	ctx      context.Context
	out      io.Writer
	patience time.Duration

	mu        sync.Mutex
	buffer    []byte // an abandoned write must not read the caller's
	abandoned bool
}

func (w *pipeWriter) Write(p []byte) (written int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for written < len(p) && err == nil {
		var n int
		n, err = w.writeChunk(p[written:min(written+pipeChunk, len(p))])
		written += n
	}
	return written, err
}

func (w *pipeWriter) writeChunk(p []byte) (int, error) {
	if w.abandoned {
		return 0, errPipeFull
	}
	w.buffer = append(w.buffer[:0], p...)
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.out.Write(w.buffer)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-w.ctx.Done():
	}
	select {
	case err := <-done:
		return n, err
	case <-time.After(w.patience):
		w.abandoned = true
		return 0, errPipeFull
	}
}
