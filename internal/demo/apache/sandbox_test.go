//go:build unix

package apache

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

const doomedVariable = "KWHERE_TEST_DOOMED_PARENT"

// startFrozenChild starts a process that cannot notice anything. It holds witness open for as long as it lives.
func startFrozenChild(t *testing.T, witness *os.File) *sandbox {
	t.Helper()
	box, err := newSandbox(os.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sleep", "600")
	cmd.ExtraFiles = []*os.File{witness}
	child, err := box.start("child", cmd)
	if err != nil {
		t.Fatal(err)
	}
	if err := setFrozen(child.cmd.Process, true); err != nil {
		t.Fatal(err)
	}
	return box
}

func pipe(t *testing.T) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	return r, w
}

func expectNothingLeft(t *testing.T, witness *os.File, dir string) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	_ = witness.SetReadDeadline(deadline)
	if _, err := io.ReadAll(witness); err != nil {
		t.Errorf("a process is left: %v", err)
	}
	for ; time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
	t.Errorf("%s is left", dir)
}

// Here the parent lives on, so the janitor gets no help from Linux, as on other systems.
func TestJanitorKillsAFrozenProcess(t *testing.T) {
	r, w := pipe(t)
	box := startFrozenChild(t, w)
	if err := errors.Join(w.Close(), box.close()); err != nil {
		t.Fatal(err)
	}
	expectNothingLeft(t, r, box.dir)
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	if os.Getenv(doomedVariable) != "" {
		fmt.Println(startFrozenChild(t, os.Stdout).dir)
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	r, w := pipe(t)
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), doomedVariable+"=1", "TMPDIR="+t.TempDir())
	parent.Stdin, _ = pipe(t)
	parent.Stdout, parent.SysProcAttr = w, detached()
	if err := errors.Join(parent.Start(), w.Close()); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(r).ReadString('\n')
	dir := strings.TrimSpace(line)
	if _, err := os.Stat(dir); err != nil {
		t.Errorf("the parent made no folder: %v", err)
	}

	// The whole process group, as a supervisor would.
	if err := syscall.Kill(-parent.Process.Pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	_ = parent.Wait()
	expectNothingLeft(t, r, dir)
}
