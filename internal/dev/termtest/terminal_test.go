//go:build unix

package termtest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"go.uber.org/goleak"
	"golang.org/x/term"
)

const echoVariable = "KWHERE_TEST_ECHO"

func TestMain(m *testing.M) {
	if greeting, ok := os.LookupEnv(echoVariable); ok {
		echoReads(greeting)
	}
	goleak.VerifyTestMain(m)
}

// echoReads is the program under test: it quotes each read of its raw terminal on a line.
func echoReads(greeting string) {
	_, _ = term.MakeRaw(0)
	fmt.Print(greeting, "ready\r\n")
	for buffer := make([]byte, 256); ; {
		n, err := os.Stdin.Read(buffer)
		if err != nil {
			os.Exit(1)
		}
		fmt.Printf("%q\r\n", buffer[:n])
	}
}

func start(t *testing.T, cmd *exec.Cmd, options ...Option) *Terminal {
	t.Helper()
	terminal, err := Start(cmd, 40, 12, options...)
	must(t, err)
	t.Cleanup(terminal.Close)
	return terminal
}

func startEcho(t *testing.T, greeting string, options ...Option) *Terminal {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = []string{echoVariable + "=" + greeting}
	terminal := start(t, cmd, options...)
	waitFor(t, terminal, "ready")
	return terminal
}

func shell(script string) *exec.Cmd { return exec.Command("sh", "-c", script) }

func waitFor(t *testing.T, terminal *Terminal, texts ...string) string {
	t.Helper()
	screen, err := terminal.WaitFor(texts...)
	must(t, err)
	return screen
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeysArriveOneByOne(t *testing.T) {
	terminal := startEcho(t, "")
	must(t, terminal.Press("esc", "j", "alt+j", "ctrl+c", "down", "é"))
	must(t, terminal.Type("abc"))
	must(t, terminal.Paste("p"))
	waitFor(t, terminal,
		strings.Join([]string{`"\x1b"`, `"j"`, `"\x1bj"`, `"\x03"`, `"\x1b[B"`, `"é"`, `"abc"`, `"\x1b[200~p\x1b[201~"`}, "\n"))
	if err := terminal.Press("escape"); err == nil {
		t.Error("an unknown key was accepted")
	}
}

func TestQueriesAreAnsweredUnlessSilent(t *testing.T) {
	waitFor(t, startEcho(t, ansi.RequestCursorPositionReport), `"\x1b[1;1R"`)

	silent := startEcho(t, ansi.RequestCursorPositionReport, Silent())
	must(t, silent.Press("x"))
	if screen := waitFor(t, silent, `x"`); strings.TrimSpace(screen) != "ready\n\"x\"" {
		t.Errorf("a silent terminal sent more than the key:\n%s", screen)
	}
}

func TestCellsKeepStyleAndWidth(t *testing.T) {
	row := startEcho(t, "\x1b[31m界\x1b[m").Cells()[0]
	if len(row) != 40 || row[0].Content != "界" || row[0].Width != 2 || row[0].Style.Fg != ansi.Red {
		t.Errorf("the first of %d cells is %+v", len(row), row[0])
	}
	if row[2].Content != "r" || row[2].Style.Fg != nil {
		t.Errorf("the third cell is %+v", row[2])
	}
}

func TestResizeAndExit(t *testing.T) {
	terminal := start(t, shell("stty size; read x; stty size; exit 3"))
	waitFor(t, terminal, "12 40")
	must(t, terminal.Resize(100, 30))
	must(t, terminal.Press("enter"))
	if code, err := terminal.Wait(); code != 3 || err != nil || !strings.Contains(terminal.Screen(), "30 100") {
		t.Errorf("exit %d, %v, with the screen:\n%s", code, err, terminal.Screen())
	}
	must(t, terminal.Restored())
	if _, err := terminal.WaitFor("more"); err == nil || !strings.Contains(err.Error(), "ended (exit status 3); the screen shows:\n12 40") {
		t.Errorf("waiting on an ended program gives %v", err)
	}
}

func TestTimeoutShowsTheScreen(t *testing.T) {
	terminal := startEcho(t, "")
	terminal.timeout = time.Millisecond
	if _, err := terminal.WaitFor("never"); err == nil || !strings.HasSuffix(err.Error(), "[\"never\"]; the screen shows:\nready") {
		t.Errorf("got %v", err)
	}
}

func TestRestoredNamesWhatAKilledProgramLeft(t *testing.T) {
	terminal := startEcho(t, "\x1b[?1049h\x1b[?25l")
	must(t, terminal.Signal(syscall.SIGKILL))
	if err := terminal.Restored(); err == nil ||
		!strings.Contains(err.Error(), "alternate screen is still on\nthe cursor is still hidden") {
		t.Errorf("got %v", err)
	}
}
