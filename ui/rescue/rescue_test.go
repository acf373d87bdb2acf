//go:build unix

package rescue

import (
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"kwhere/internal/dev/termtest"
)

const endingVariable = "RESCUE_TEST_ENDING"

var endings = map[string]struct {
	end   func()
	shown []string
}{
	"panic":  {func() { panic("the sender broke") }, []string{"\npanic: the sender broke\n\ngoroutine ", "rescue_test.go:"}},
	"fatal":  {new(sync.Mutex).Unlock, []string{"\ngoroutine ", "sync.(*Mutex).Unlock"}},
	"killed": {func() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }, nil},
}

// TestMain is also the full-screen program, which ends on a goroutine of its own at the first key.
func TestMain(m *testing.M) {
	name, asProgram := os.LookupEnv(endingVariable)
	if !asProgram {
		os.Exit(m.Run())
	}
	stop := Start(os.Stdout)
	modes, _ := term.MakeRaw(0)
	_, _ = os.Stdout.WriteString(ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + "full screen")
	_, _ = os.Stdin.Read(make([]byte, 1))
	if ending, ok := endings[name]; ok {
		go ending.end()
		select {}
	}
	_ = term.Restore(0, modes)
	_, _ = os.Stdout.WriteString(ansi.ResetModeAltScreenSaveCursor + ansi.ShowCursor)
	stop()
}

// runToItsEnd runs the program from a shell that outlasts it, and returns once the shell's screen shows the texts.
func runToItsEnd(t *testing.T, ending string, shown ...string) *termtest.Terminal {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `echo earlier output; "$0"; read -r line`, os.Args[0])
	cmd.Env = append(os.Environ(), endingVariable+"="+ending)
	terminal, err := termtest.Start(cmd, 160, 200)
	check(err)
	t.Cleanup(terminal.Close)
	_, err = terminal.WaitFor("full screen")
	check(err)
	check(terminal.Press("x"))
	_, err = terminal.WaitFor(append(shown, "earlier output")...)
	check(err)
	check(terminal.Press("enter"))
	check(terminal.Restored())
	return terminal
}

func TestACrashOnAnyGoroutineLeavesTheTerminalUsable(t *testing.T) {
	for name, ending := range endings {
		t.Run(name, func(t *testing.T) { runToItsEnd(t, name, ending.shown...) })
	}
}

func TestAnOrderlyEndIsLeftAlone(t *testing.T) {
	if output := runToItsEnd(t, "orderly").Output(); strings.Contains(output, normalScreen) {
		t.Errorf("the rescuer wrote to the terminal: %q", output)
	}
}
