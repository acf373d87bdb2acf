package apache

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

const logTailLines = 30

type process struct {
	name    string
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
	err     error // how it ended; set before exited is closed
}

// running is false for a nil process, which stands for one that was never started.
func (p *process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	if p.running() {
		_ = p.cmd.Process.Kill() // fails only if it has just ended
		<-p.exited
	}
}

// stop asks for a clean shutdown, and kills the process if ctx ends first or the system has no way to ask.
func (p *process) stop(ctx context.Context) error {
	defer p.kill()
	if !p.running() || p.cmd.Process.Signal(syscall.SIGTERM) != nil {
		return nil
	}
	return p.wait(ctx)
}

func (p *process) wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return nil
	case <-ctx.Done():
		return p.failure(fmt.Errorf("did not end: %w", ctx.Err()))
	}
}

func (p *process) log() string {
	text, _ := os.ReadFile(p.logPath) // a log that cannot be read has nothing to add
	return string(text)
}

// failure adds the end of the log to an error, since the log itself is about to be removed.
func (p *process) failure(err error) error {
	return fmt.Errorf("%s %w; its log ends:\n%s", p.name, err, lastLines(p.log()))
}

// lastLines leaves out stack frames, which would push the cause out of sight.
func lastLines(log string) string {
	var lines []string
	for line := range strings.Lines(log) {
		if !strings.HasPrefix(line, "\tat ") {
			lines = append(lines, line)
		}
	}
	return strings.TrimSpace(strings.Join(lines[max(0, len(lines)-logTailLines):], ""))
}
