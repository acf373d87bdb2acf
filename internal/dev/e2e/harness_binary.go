package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

var (
	// moduleRoot is the folder with go.mod.
	moduleRoot string
	// binaryDir lasts for the whole run, which no test's own temporary folder does.
	binaryDir string
)

// Main is the TestMain of each package that runs these tests.
func Main(m *testing.M) {
	// Under nohup or in the background these are ignored, and the binary would inherit that unless they are caught.
	for _, inherited := range []os.Signal{syscall.SIGHUP, os.Interrupt} {
		if signal.Ignored(inherited) {
			signal.Notify(make(chan os.Signal, 1), inherited)
		}
	}
	var err error
	moduleRoot, err = findModuleRoot()
	if err == nil {
		binaryDir, err = os.MkdirTemp("", "kwhere-e2e-")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer func() { _ = os.RemoveAll(binaryDir) }()
	m.Run()
}

func findModuleRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("these tests must run inside the module")
}

// testdata returns the path of a file in this package's testdata, whichever package is running.
func testdata(name string) string {
	return filepath.Join(moduleRoot, "internal", "dev", "e2e", "testdata", name)
}

var buildKwhere = sync.OnceValues(func() (string, error) {
	// go test caches a result until a folder that the test has read changes. It cannot see what go build reads.
	err := filepath.WalkDir(moduleRoot, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	path := filepath.Join(binaryDir, "kwhere")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-ldflags=-w", "-o", path, moduleRoot)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building kwhere: %w\n%s", err, output)
	}
	return path, nil
})

// kwhereCommand prepares the binary, with an empty home and none of the user's settings.
// Append to its Env to set a variable.
func kwhereCommand(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	return kwhereUntil(stepContext(t), t, args...)
}

func kwhereUntil(ctx context.Context, t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out the tests that build the binary")
	}
	path, err := buildKwhere()
	must(t, err)
	cmd := exec.CommandContext(ctx, path, args...)
	home := t.TempDir()
	cmd.Env = []string{"HOME=" + home, "USERPROFILE=" + home, "TZ=UTC", "LANG=C.UTF-8",
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"), "APPDATA=" + filepath.Join(home, ".config"),
		"XDG_STATE_HOME=" + filepath.Join(home, ".local", "state")}
	// The cache is shared so that "kwhere demo --kafka" finds the jars.
	if cache, err := os.UserCacheDir(); err == nil {
		cmd.Env = append(cmd.Env, "XDG_CACHE_HOME="+cache)
	}
	for _, name := range []string{"PATH", "JAVA_HOME", "TMPDIR", "TMP", "LOCALAPPDATA", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd
}

// outcome is how a program ended.
type outcome struct {
	command        string
	stdout, stderr string
	exit           int
}

func (o outcome) String() string {
	return fmt.Sprintf("%s\nexit %d\nstdout:\n%.4000s\nstderr:\n%.4000s", o.command, o.exit, o.stdout, o.stderr)
}

// ok returns the standard output, and fails the test unless the program succeeded.
func (o outcome) ok(t *testing.T) string {
	t.Helper()
	if o.exit != 0 {
		t.Fatal(o)
	}
	return o.stdout
}

// runCommand runs any program to its end. Only a failure to run it at all fails the test.
func runCommand(t *testing.T, cmd *exec.Cmd, stdin string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		must(t, err)
	}
	return outcome{commandLine(cmd), stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func commandLine(cmd *exec.Cmd) string {
	return strings.Join(slices.Concat([]string{filepath.Base(cmd.Path)}, cmd.Args[1:]), " ")
}

// runKwhere runs the binary with just these arguments.
func runKwhere(t *testing.T, args ...string) outcome {
	t.Helper()
	return runCommand(t, kwhereCommand(t, args...), "")
}

// kwhere runs the binary with -b set to the cluster.
func (c *cluster) kwhere(t *testing.T, args ...string) outcome {
	t.Helper()
	return c.kwhereWithInput(t, "", args...)
}

func (c *cluster) kwhereWithInput(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	return runCommand(t, kwhereCommand(t, append([]string{"-b", c.bootstrap()}, args...)...), stdin)
}

// jsonLines decodes one object from each line.
func jsonLines[T any](t *testing.T, text string) []T {
	t.Helper()
	var rows []T
	for line := range strings.Lines(text) {
		var row T
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			t.Fatalf("line %d, %q: %v", len(rows)+1, line, err)
		}
		rows = append(rows, row)
	}
	return rows
}
