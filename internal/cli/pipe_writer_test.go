package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"testing"
	"time"
)

func interruptiblePipe(ctx context.Context, t *testing.T, patience time.Duration) (*os.File, *pipeWriter) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	writer := interruptible(ctx, w).(*pipeWriter)
	writer.patience = patience
	return r, writer
}

func TestAWriteToAFullPipeEndsOnASignal(t *testing.T) {
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	r, w := interruptiblePipe(ctx, t, time.Millisecond)
	go func() {
		_, _ = r.Read(make([]byte, 1)) // the write is under way
		signal()
	}()
	if n, err := w.Write(make([]byte, 8<<20)); !errors.Is(err, errPipeFull) || n == 8<<20 {
		t.Errorf("%d bytes were written: %v", n, err)
	}
	if _, err := w.Write([]byte("more")); !errors.Is(err, errPipeFull) {
		t.Errorf("a later write gives %v", err)
	}
}

func TestAPipeThatIsReadLosesNothingAfterASignal(t *testing.T) {
	ctx, signal := context.WithCancel(t.Context())
	signal()
	r, w := interruptiblePipe(ctx, t, time.Hour)
	want := bytes.Repeat([]byte("0123456789\n"), 50_000)
	go func() { _, _ = w.Write(want) }()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the reader got other bytes: %v", err)
	}
}
