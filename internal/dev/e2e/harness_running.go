package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
)

// running is a program whose output can be looked at before it ends.
type running struct {
	cmd            *exec.Cmd
	stdout, stderr lockedText
	ended          chan struct{}
}

type lockedText struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// startKwhere starts the binary with just these arguments. It is killed when the test ends.
func startKwhere(t *testing.T, args ...string) *running {
	t.Helper()
	r := &running{cmd: kwhereUntil(t.Context(), t, args...), ended: make(chan struct{})}
	r.cmd.Stdout, r.cmd.Stderr = &r.stdout, &r.stderr
	must(t, r.cmd.Start())
	go func() {
		defer close(r.ended)
		_ = r.cmd.Wait() // the exit code says it all
	}()
	t.Cleanup(func() { <-r.ended })
	return r
}

// hasLines is nil once standard output has that many lines, or the program has ended and will print no more.
func (r *running) hasLines(count int) error {
	select {
	case <-r.ended:
		return nil
	default:
	}
	if got := strings.Count(r.stdout.String(), "\n"); got < count {
		return fmt.Errorf("it has printed %d of %d lines, and on standard error:\n%.2000s", got, count, &r.stderr)
	}
	return nil
}

func (r *running) wait(t *testing.T) outcome {
	t.Helper()
	select {
	case <-r.ended:
	case <-stepContext(t).Done():
		t.Fatalf("%s does not end; on standard error:\n%.2000s", commandLine(r.cmd), &r.stderr)
	}
	return outcome{commandLine(r.cmd), r.stdout.String(), r.stderr.String(), r.cmd.ProcessState.ExitCode()}
}

// interrupt is ctrl+c.
func (r *running) interrupt(t *testing.T) outcome {
	t.Helper()
	_ = r.cmd.Process.Signal(os.Interrupt) // fails only if it has ended
	return r.wait(t)
}
