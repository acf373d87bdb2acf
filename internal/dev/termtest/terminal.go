// Package termtest runs a program in a pseudo-terminal and shows what a person would see there.
// It serves the tests and the screenshots. On Windows, Start fails.
package termtest

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

// An Option changes how the terminal behaves.
type Option func(*Terminal)

// Silent makes a terminal that answers no queries, such as those for its colours or the cursor's position.
func Silent() Option { return func(t *Terminal) { t.silent = true } }

// Timeout bounds each wait. The default is a minute.
func Timeout(d time.Duration) Option { return func(t *Terminal) { t.timeout = d } }

// Terminal is a running program and its screen. Close it when done.
type Terminal struct {
	cmd     *exec.Cmd
	silent  bool
	timeout time.Duration

	keyboard *os.File // our end of the pseudo-terminal
	tty      *os.File // the program's end

	mu       sync.Mutex
	emulator *vt.Emulator
	output   []byte
	changed  chan struct{} // closed and replaced whenever the screen may have changed

	modesBefore, modesAfter *term.State
	exited                  chan struct{} // closed once the program has ended and all its output is drawn
	workers                 sync.WaitGroup
}

// Start runs cmd in a new terminal, which is its input and outputs unless cmd sets them.
// TERM and COLORTERM describe that terminal unless cmd.Env sets them.
func Start(cmd *exec.Cmd, width, height int, options ...Option) (*Terminal, error) {
	t := &Terminal{
		cmd: cmd, timeout: time.Minute, emulator: vt.NewEmulator(width, height),
		changed: make(chan struct{}), exited: make(chan struct{}),
	}
	for _, option := range options {
		option(t)
	}
	var err error
	t.keyboard, t.tty, err = pty.Open()
	if err != nil {
		return nil, fmt.Errorf("opening a pseudo-terminal: %w", err)
	}
	if err := t.launch(width, height); err != nil {
		_, _ = t.keyboard.Close(), t.tty.Close()
		return nil, err
	}
	drawn := make(chan struct{})
	t.workers.Go(func() { t.draw(); close(drawn) })
	t.workers.Go(t.answerQueries)
	t.workers.Go(func() { t.awaitExit(drawn) })
	return t, nil
}

func (t *Terminal) launch(width, height int) error {
	if err := t.Resize(width, height); err != nil {
		return err
	}
	identity := []string{"TERM=xterm-256color", "COLORTERM=truecolor"}
	if t.cmd.Env == nil {
		t.cmd.Env = slices.Concat(os.Environ(), identity)
	} else {
		t.cmd.Env = slices.Concat(identity, t.cmd.Env)
	}
	t.cmd.Stdin = cmp.Or[io.Reader](t.cmd.Stdin, t.tty)
	t.cmd.Stdout = cmp.Or[io.Writer](t.cmd.Stdout, t.tty)
	t.cmd.Stderr = cmp.Or[io.Writer](t.cmd.Stderr, t.tty)
	controlWith(t.cmd, t.tty)
	t.modesBefore = t.modes()
	return t.cmd.Start()
}

func (t *Terminal) draw() {
	buffer := make([]byte, 64<<10)
	for {
		n, err := t.keyboard.Read(buffer)
		t.mu.Lock()
		t.output = append(t.output, buffer[:n]...)
		_, _ = t.emulator.Write(buffer[:n]) // fails only once closed
		close(t.changed)
		t.changed = make(chan struct{})
		t.mu.Unlock()
		if err != nil {
			return
		}
	}
}

// answerQueries always takes the emulator's replies, since it stops drawing until someone does.
func (t *Terminal) answerQueries() {
	if !t.silent {
		_, _ = io.Copy(t.keyboard, t.emulator)
	}
	_, _ = io.Copy(io.Discard, t.emulator)
}

func (t *Terminal) awaitExit(drawn <-chan struct{}) {
	_ = t.cmd.Wait() // ProcessState has the outcome
	t.modesAfter = t.modes()
	killGroup(t.cmd.Process)
	_ = t.tty.Close() // with no one left at that end, draw reads to the end of the output
	<-drawn
	close(t.exited)
}

func (t *Terminal) modes() *term.State {
	state, _ := term.GetState(int(t.tty.Fd())) // nil where the system has hung the terminal up
	return state
}

// Resize changes the size of the window, and tells the program.
func (t *Terminal) Resize(width, height int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, height)
	return pty.Setsize(t.keyboard, &pty.Winsize{Cols: uint16(width), Rows: uint16(height)})
}

// Signal sends a signal to the program.
func (t *Terminal) Signal(signal os.Signal) error { return t.cmd.Process.Signal(signal) }

// Wait waits for the program to end. The exit code is -1 if a signal ended it.
func (t *Terminal) Wait() (exitCode int, err error) {
	select {
	case <-t.exited:
		return t.cmd.ProcessState.ExitCode(), nil
	case <-time.After(t.timeout):
		return 0, t.withScreen(fmt.Sprintf("the program still runs after %v", t.timeout))
	}
}

// Close kills the program if it still runs. The last screen can still be read.
func (t *Terminal) Close() {
	_ = t.cmd.Process.Kill() // fails only if it has ended
	<-t.exited
	_ = t.keyboard.Close()
	// The emulator's own Close races with its Read; closing the pipe beneath does not.
	if replies, ok := t.emulator.InputPipe().(io.Closer); ok {
		replies.Close()
	}
	t.workers.Wait()
}
