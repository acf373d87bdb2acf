package apache

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A sandbox is a temporary folder and the processes that work in it. Neither outlives this program.
type sandbox struct {
	dir     string
	janitor *exec.Cmd
	stdin   io.WriteCloser
	stderr  bytes.Buffer
}

func newSandbox(parentDir string) (*sandbox, error) {
	parentDir, err := filepath.Abs(parentDir)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	s := &sandbox{janitor: exec.Command(self, janitorArgument, parentDir)}
	s.janitor.SysProcAttr = detached()
	s.janitor.Stderr = &s.stderr
	s.stdin, err = s.janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := s.janitor.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := s.janitor.Start(); err != nil {
		return nil, err
	}
	dir, err := bufio.NewReader(replies).ReadString('\n')
	if err != nil {
		_ = s.close()
		return nil, fmt.Errorf("making a temporary folder: %s", strings.TrimSpace(s.stderr.String()))
	}
	s.dir = strings.TrimSuffix(dir, "\n")
	return s, nil
}

// start runs cmd in the folder, and appends its output to name.log there.
func (s *sandbox) start(name string, cmd *exec.Cmd) (*process, error) {
	p := &process{name: name, cmd: cmd, logPath: filepath.Join(s.dir, name+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(p.logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }()
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = s.dir, log, log, killedWithParent()

	started := make(chan error)
	go func() {
		// Linux sends the death signal when the starting thread ends, so that thread must last.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		fmt.Fprintf(s.stdin, "+%d\n", cmd.Process.Pid)
		started <- nil
		p.err = cmd.Wait()
		fmt.Fprintf(s.stdin, "-%d\n", cmd.Process.Pid)
		close(p.exited)
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("starting %s: %w", name, err)
	}
	return p, nil
}

// run is start for a process that has to end, and to succeed.
func (s *sandbox) run(ctx context.Context, name string, cmd *exec.Cmd) error {
	p, err := s.start(name, cmd)
	if err != nil {
		return err
	}
	defer p.kill()
	if err := p.wait(ctx); err != nil {
		return err
	}
	if p.err != nil {
		return p.failure(fmt.Errorf("failed: %w", p.err))
	}
	return nil
}

// close kills what still runs and removes the folder.
func (s *sandbox) close() error {
	_ = s.stdin.Close()
	if err := s.janitor.Wait(); err != nil {
		// The janitor was killed, or gave up.
		return os.RemoveAll(s.dir)
	}
	return nil
}
