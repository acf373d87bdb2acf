package e2e

import (
	"os/exec"
	"runtime"
	"testing"

	"kwhere/internal/dev/termtest"
)

// terminal fails the test, showing the screen, where termtest.Terminal would return an error.
type terminal struct {
	*termtest.Terminal
	t *testing.T
}

// openKwhere starts the binary with just these arguments, in a terminal of 120 by 40.
func openKwhere(t *testing.T, args ...string) terminal {
	t.Helper()
	return openTerminal(t, kwhereCommand(t, args...), 120, 40)
}

// openTerminal starts a program that is killed, if need be, when the test ends.
func openTerminal(t *testing.T, cmd *exec.Cmd, width, height int, options ...termtest.Option) terminal {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no pseudo-terminals of this kind")
	}
	term, err := termtest.Start(cmd, width, height, append([]termtest.Option{termtest.Timeout(maxWait)}, options...)...)
	must(t, err)
	t.Cleanup(term.Close)
	return terminal{term, t}
}

func (term terminal) typeText(text string) {
	term.t.Helper()
	must(term.t, term.Type(text))
}

func (term terminal) press(keys ...string) {
	term.t.Helper()
	must(term.t, term.Press(keys...))
}

// waitFor returns the first screen that shows all of the texts.
func (term terminal) waitFor(texts ...string) string {
	term.t.Helper()
	screen, err := term.WaitFor(texts...)
	must(term.t, err)
	return screen
}

func (term terminal) waitUntil(what string, matches func(screen string) bool) string {
	term.t.Helper()
	screen, err := term.WaitUntil(what, matches)
	must(term.t, err)
	return screen
}

// selectTopic starts from the explorer's first screen.
func (term terminal) selectTopic(topic string) {
	term.t.Helper()
	term.waitFor("TOPIC")
	term.typeText("/" + topic)
	term.press("enter")
	term.waitFor("▸ " + topic)
}

// exitCode waits for the program to end.
func (term terminal) exitCode() int {
	term.t.Helper()
	code, err := term.Wait()
	must(term.t, err)
	return code
}
