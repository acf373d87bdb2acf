// Package rescue gives the terminal back when a full-screen program crashes.
//
// A panic on a goroutine that nobody recovers, a library's included, runs no
// deferred call elsewhere, and neither does a fatal error of the runtime. The
// report would be lost on the alternate screen of a terminal left in raw mode.
// So a second copy of the program waits on a pipe, to which the runtime copies
// that report. It restores the terminal, and prints the report again.
package rescue

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"runtime/debug"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	argument = "--rescue-terminal"
	// cleanExit goes down the pipe when the program has restored the terminal itself.
	cleanExit = 0

	normalScreen = ansi.ResetStyle + ansi.ResetModeBracketedPaste + ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor
)

// The hook is in init so that every program that can call Start, a test too, can also be its rescuer.
func init() {
	if len(os.Args) == 2 && os.Args[1] == argument {
		signal.Ignore(ignored...)
		awaitCrash(os.Stdin, os.Stdout, os.Stderr)
		os.Exit(0)
	}
}

// Start notes the terminal's modes, and guards them until stop is called.
// Where no second process can be started, the program runs unguarded.
func Start(terminal io.Writer) (stop func()) {
	stop = func() {}
	self, err := os.Executable()
	if err != nil {
		return stop
	}
	reports, crashes, err := os.Pipe()
	if err != nil {
		return stop
	}
	defer func() { _ = reports.Close() }()
	rescuer := exec.Command(self, argument)
	rescuer.Stdin, rescuer.Stderr = reports, terminal
	ready, err := rescuer.StdoutPipe()
	if err != nil || rescuer.Start() != nil {
		_ = crashes.Close()
		return stop
	}
	_, _ = io.Copy(io.Discard, ready)
	_ = debug.SetCrashOutput(crashes, debug.CrashOptions{}) // without it, only the report is missing
	return func() {
		_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
		_, _ = crashes.Write([]byte{cleanExit})
		_ = crashes.Close()
		_ = rescuer.Wait()
	}
}

// awaitCrash closes ready once it knows the modes to go back to. reports ends when the program does.
func awaitCrash(reports io.Reader, ready io.Closer, terminal *os.File) {
	modes, err := term.GetState(int(terminal.Fd()))
	ready.Close()
	if err != nil {
		return
	}
	pipe := bufio.NewReader(reports)
	if first, _ := pipe.Peek(1); bytes.Equal(first, []byte{cleanExit}) {
		return
	}
	// The modes go back while the program is still dying, before a shell can take the raw ones for the user's own.
	_ = term.Restore(int(terminal.Fd()), modes)
	report, _ := io.ReadAll(pipe)
	_, _ = terminal.WriteString(normalScreen + string(report))
}
