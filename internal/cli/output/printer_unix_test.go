//go:build !windows

package output

import (
	"bufio"
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestCSVSendsNoControlCharacterToATerminal(t *testing.T) {
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = screen.Close(), terminal.Close() })
	type row struct {
		Client string `json:"client"`
	}
	if err := PrintAll(terminal, CSV, []row{{"a\x1b[2Jb."}}); err != nil {
		t.Fatal(err)
	}
	if shown, _ := bufio.NewReader(screen).ReadString('.'); !strings.HasSuffix(shown, `a\x1b[2Jb.`) {
		t.Errorf("the terminal got %q", shown)
	}
}
