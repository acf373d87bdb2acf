package recordinput

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"
)

// Some things show only in several records together, so the start of an input in JSON is read before any of it is sent.
const (
	lookaheadRecords = 1000
	lookaheadBytes   = 1 << 20
	// lookaheadWait is how long the first bytes of a slow pipe wait for more.
	lookaheadWait = 200 * time.Millisecond
)

// lookAhead shows the router the first records. It replaces a file that can be read only once by one that starts over.
func lookAhead(ctx context.Context, options Options, file *File, router *Router) error {
	start := *file
	if !file.Repeatable {
		in, err := file.Open()
		if err != nil {
			return err
		}
		head, rest := readHead(in)
		start.Open = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(head)), nil }
		file.Open = func() (io.ReadCloser, error) {
			return struct {
				io.Reader
				io.Closer
			}{io.MultiReader(bytes.NewReader(head), rest), in}, nil
		}
	}
	reader := NewReader(options, []File{start})
	defer reader.Close()
	for range lookaheadRecords {
		r, err := reader.Next(ctx)
		if errors.Is(err, errLostBytes) {
			return err
		}
		if err != nil {
			break // the head may end within a record, and a real fault is reported in its turn
		}
		router.learn(r)
	}
	return nil
}

// readHead waits for the first bytes, and returns those that follow at once.
func readHead(in io.Reader) (head []byte, rest io.Reader) {
	var late <-chan time.Time
	for len(head) < lookaheadBytes {
		next := startRead(in)
		select {
		case <-late:
			return head, next
		case <-next.done:
		}
		if next.err != nil {
			return append(head, next.data...), &pendingRead{done: next.done, err: next.err}
		}
		head = append(head, next.data...)
		if late == nil {
			late = time.After(lookaheadWait)
		}
	}
	return head, in
}

// pendingRead gives the result of a read that is under way, and then goes on with the same input.
type pendingRead struct {
	in   io.Reader
	done chan struct{}
	data []byte
	err  error
}

func startRead(in io.Reader) *pendingRead {
	p := &pendingRead{in: in, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		buffer := make([]byte, 64<<10)
		n, err := in.Read(buffer)
		p.data, p.err = buffer[:n], err
	}()
	return p
}

func (p *pendingRead) Read(to []byte) (int, error) {
	<-p.done
	switch {
	case len(p.data) > 0:
		n := copy(to, p.data)
		p.data = p.data[n:]
		return n, nil
	case p.err != nil:
		return 0, p.err
	}
	return p.in.Read(to)
}
