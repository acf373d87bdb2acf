package e2e

import (
	"os/exec"
	"strings"
	"testing"
)

func TestHarnessRunsTheBinaryInAndOutOfATerminal(t *testing.T) {
	if help := runKwhere(t, "--help").ok(t); !strings.Contains(help, "Kafka") {
		t.Errorf("the help is:\n%s", help)
	}
	term := openKwhere(t, "--no-such-flag")
	term.waitFor("--no-such-flag")
	if code := term.exitCode(); code != 2 {
		t.Errorf("wrong usage exits with %d, want 2", code)
	}
}

func TestHarnessTypesIntoATerminal(t *testing.T) {
	term := openTerminal(t, exec.Command("tr", "a-z", "A-Z"), 20, 5)
	term.typeText("kafkx")
	term.press("backspace", "a", "enter", "ctrl+d")
	term.waitUntil("the line in capitals", func(screen string) bool { return strings.TrimSpace(screen) == "kafka\nKAFKA" })
}
