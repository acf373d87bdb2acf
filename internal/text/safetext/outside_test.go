package safetext

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

func TestAShellReadsEachWordOfACommandAsItIs(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs bash")
	}
	words := []string{
		"orders", "", "two words", "it's", `a\b\`, `"$HOME"`, "$(echo x)", "`echo x`", "a;b|c&d", "*", "~", "!!", "#x", "{a,b}", "=x",
		"請求書", "two\nlines", "\x1b[2J'\\", "\xff", "-x", "trailing\n",
	}
	command := Command(words...)
	printed, err := exec.CommandContext(t.Context(), "bash", "-c", `printf '%s\0' `+command).Output()
	if err != nil || string(printed) != strings.Join(words, "\x00")+"\x00" || Line(command) != command {
		t.Errorf("%s was read as %q, %v", command, printed, err)
	}
}

func TestPowerShellGetsItsOwnQuotes(t *testing.T) {
	for word, want := range map[string]string{"--topic": "--topic", "a:1,b:2": "'a:1,b:2'", "it's ’$x": "'it''s ’’$x'", "007": "'007'"} {
		if got := quoteForPowerShell(word); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
