package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// SIGABRT takes the runtime down the same way as a panic that nobody recovers.
func TestTerminalIsRestoredAfterACrash(t *testing.T) {
	explorer, pidFile := kwhereCommand(t, "-b", closedAddress(t)), filepath.Join(t.TempDir(), "pid")
	const script = `sh -c 'echo $$ > "$0"; exec "$@"' "$0" "$@"; read -r line`
	shell := exec.CommandContext(t.Context(), "sh", append([]string{"-c", script, pidFile}, explorer.Args...)...)
	shell.Env = explorer.Env
	term := openTerminal(t, shell, 120, 40)
	term.waitFor("no broker answers")

	text, err := os.ReadFile(pidFile)
	must(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(t, err)
	process, err := os.FindProcess(pid)
	must(t, err)
	must(t, process.Signal(syscall.SIGABRT))
	eventually(t, func() error {
		_, normalScreen, _ := strings.Cut(term.Output(), "\x1b[?1049l")
		if !strings.Contains(normalScreen, "\r\ngoroutine 1 ") {
			return fmt.Errorf("the shell's screen has no report:\n%s", term.Screen())
		}
		return nil
	})
	term.press("enter")
	must(t, term.Restored())
}
