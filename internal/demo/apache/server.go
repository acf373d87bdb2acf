package apache

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A server is a broker or ZooKeeper. It keeps its ports and data from one process to the next.
type server struct {
	id         int // of a broker
	name       string
	address    string
	configPath string
	command    []string
	sandbox    *sandbox

	mu      sync.Mutex
	process *process
	frozen  bool
}

func (c *Cluster) newServer(name, address, mainClass string, flags []string) *server {
	tuning := quickStartFlags
	if c.options.FullSpeed {
		tuning = []string{"-Xms1g", "-Xmx1g"}
	}
	configPath := filepath.Join(c.sandbox.dir, name+".properties")
	// The archive of classes is only used if the path starts as it did when that was made.
	classPath := strings.Join(append([]string{c.ClassPath()}, c.options.ClassPath...), string(filepath.ListSeparator))
	command := slices.Concat([]string{c.java.path}, commonFlags, tuning, c.archiveFlags(),
		[]string{"-Djava.io.tmpdir=" + c.sandbox.dir}, // the codecs unpack their native libraries there
		flags, []string{"-cp", classPath, mainClass, configPath})
	return &server{name: name, address: address, configPath: configPath, command: command, sandbox: c.sandbox}
}

// current is the latest process, running or not, and nil before the first.
func (s *server) current() *process {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process
}

// launch starts a process unless one runs.
func (s *server) launch() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.process.running() {
		return nil
	}
	p, err := s.sandbox.start(s.name, exec.Command(s.command[0], s.command[1:]...))
	if err != nil {
		return err
	}
	s.process, s.frozen = p, false
	return nil
}

func (s *server) stop(ctx context.Context) error {
	if err := s.thaw(); err != nil {
		return err
	}
	return s.current().stop(ctx)
}

func (s *server) freeze() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.process.running() {
		return fmt.Errorf("%s is not running", s.name)
	}
	err := setFrozen(s.process.cmd.Process, true)
	s.frozen = err == nil
	return err
}

func (s *server) thaw() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.frozen || !s.process.running() {
		return nil
	}
	s.frozen = false
	return setFrozen(s.process.cmd.Process, false)
}

func (s *server) awake() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.process.running() && !s.frozen
}
