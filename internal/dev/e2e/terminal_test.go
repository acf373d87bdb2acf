//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"kwhere/internal/dev/termtest"
)

// query matches what asks a terminal for its colours, its cursor's position, its kind or a mode.
var query = regexp.MustCompile(`\x1b(\]\d+;(\d+;)?\?|\[\??\d*n|\[[>=]?0?c|\[\?\d+\$p)`)

// demoCommand prepares the simulated demo with a temporary folder of its own.
func demoCommand(t *testing.T, args ...string) (cmd *exec.Cmd, temporary string) {
	t.Helper()
	cmd, temporary = kwhereCommand(t, append([]string{"demo"}, args...)...), t.TempDir()
	cmd.Env = append(cmd.Env, "TMPDIR="+temporary)
	return cmd, temporary
}

// expectCleanExit waits for the demo to end well, with nothing left of it.
func expectCleanExit(t *testing.T, term terminal, temporary string) {
	t.Helper()
	if code := term.exitCode(); code != 0 {
		t.Errorf("exit %d, want 0:\n%s", code, term.Screen())
	}
	must(t, term.Restored())
	if left, err := os.ReadDir(temporary); err != nil || len(left) > 0 {
		t.Errorf("the temporary folder holds %v, %v", left, err)
	}
}

type servedDemo struct {
	Brokers   string   `json:"brokers"`
	ZooKeeper string   `json:"zookeeper"`
	LogDirs   []string `json:"log_dirs"`
}

// serveDemo starts "demo --no-ui" and reads its line.
func serveDemo(t *testing.T, cmd *exec.Cmd) (terminal, servedDemo) {
	t.Helper()
	term := openTerminal(t, cmd, 2000, 5)
	screen := term.waitFor(`"}`)
	return term, jsonLines[servedDemo](t, strings.TrimSpace(screen))[0]
}

func TestTerminalIsNeverQueried(t *testing.T) {
	for shown, args := range map[string][]string{"murmur2": {"route", "order-42", "--partitions", "6"}, "audit_log": {"demo"}} {
		cmd := kwhereCommand(t, args...)
		cmd.Env = append(cmd.Env, "TMPDIR="+t.TempDir())
		term := openTerminal(t, cmd, 120, 40, termtest.Silent())
		term.waitFor(shown)
		term.Close()
		if asked := query.FindString(term.Output()); asked != "" {
			t.Errorf("%s asks the terminal %q, and would wait for its answer", args[0], asked)
		}
	}
}

func TestTerminalIsRestored(t *testing.T) {
	for name, end := range map[string]func(terminal) error{
		"quit":    func(term terminal) error { return term.Press("ctrl+c") },
		"SIGINT":  func(term terminal) error { return term.Signal(syscall.SIGINT) },
		"SIGTERM": func(term terminal) error { return term.Signal(syscall.SIGTERM) },
		"SIGHUP":  func(term terminal) error { return term.Signal(syscall.SIGHUP) },
	} {
		t.Run(name, func(t *testing.T) {
			cmd, temporary := demoCommand(t)
			term := openTerminal(t, cmd, 80, 24)
			term.waitFor("audit_log")
			must(t, end(term))
			expectCleanExit(t, term, temporary)
			if screen := strings.TrimSpace(term.Screen()); screen != "" {
				t.Errorf("the shell's screen shows:\n%s", screen)
			}
		})
	}
}

var graphicRendition = regexp.MustCompile(`\x1b\[([\d;:]*)m`)

func hasColour(output string) bool {
	for _, match := range graphicRendition.FindAllStringSubmatch(output, -1) {
		for _, parameter := range strings.FieldsFunc(match[1], func(r rune) bool { return r == ';' || r == ':' }) {
			if code, _ := strconv.Atoi(parameter); code >= 30 && code != 39 && code != 49 {
				return true
			}
		}
	}
	return false
}

func TestTerminalHonoursNoColor(t *testing.T) {
	for noColor, coloured := range map[string]bool{"": true, "1": false} {
		cmd, temporary := demoCommand(t, "--theme", "dark")
		cmd.Env = append(cmd.Env, "NO_COLOR="+noColor)
		term := openTerminal(t, cmd, 120, 40)
		term.waitFor("orders", "offline")
		term.press("/", "o", "r", "d", "enter", "enter")
		term.waitFor("REPLICAS", "billing")
		term.press("?")
		term.waitFor("Keys")
		must(t, term.Signal(syscall.SIGTERM))
		expectCleanExit(t, term, temporary)
		if got := hasColour(term.Output()); got != coloured {
			t.Errorf("with NO_COLOR=%s, colour is %v", noColor, got)
		}
	}
}

func TestTerminalDemoServesUntilInterrupted(t *testing.T) {
	cmd, temporary := demoCommand(t, "--no-ui")
	term, demo := serveDemo(t, cmd)
	for _, args := range [][]string{{"-b", demo.Brokers, "topics"}, {"-z", demo.ZooKeeper, "topics"},
		{"log", "partitions", demo.LogDirs[0]}} {
		if listing := runKwhere(t, args...).ok(t); !strings.Contains(listing, "orders") {
			t.Errorf("%v prints:\n%s", args, listing)
		}
	}
	term.press("ctrl+c")
	expectCleanExit(t, term, temporary)
}

func TestTerminalClosedPipeEndsQuietly(t *testing.T) {
	cmd, _ := demoCommand(t, "--no-ui")
	_, demo := serveDemo(t, cmd)
	for _, args := range [][]string{
		{"-b", demo.Brokers, "topics"},
		{"-b", demo.Brokers, "consume", "orders", "--follow", "-o", "json"},
		{"log", "dump", demo.LogDirs[0] + "/orders-0"},
		{"completion", "bash"},
		{"--help"},
	} {
		reader, writer, err := os.Pipe()
		must(t, err)
		must(t, reader.Close())
		var stderr strings.Builder
		cmd := kwhereCommand(t, args...)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		if err := cmd.Run(); err != nil || strings.Contains(stderr.String(), "pipe") || strings.Contains(stderr.String(), "closed") {
			t.Errorf("%v ends with %v and says %q", args, err, stderr.String())
		}
		must(t, writer.Close())
	}
}
