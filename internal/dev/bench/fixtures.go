package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// fixtures has what the rows share. Each part is made when a row first needs it.
type fixtures struct {
	options
	dir       string
	inputs    map[int]*input // by the number of records
	real      *realCluster
	simulated *largeCluster

	kafkaVersion string // empty unless it has run
}

func newFixtures(ctx context.Context, o options) (*fixtures, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("this runs only on Linux, since it reads /proc")
	}
	if _, err := exec.LookPath("kcat"); err != nil {
		return nil, fmt.Errorf("install kcat, which is one of the peers: %w", err)
	}
	dir, err := os.MkdirTemp("", "kwhere-bench-")
	if err != nil {
		return nil, err
	}
	l := &fixtures{options: o, dir: dir, inputs: map[int]*input{}}
	if l.binary == "" {
		log.Println("building kwhere")
		l.binary = filepath.Join(dir, "kwhere")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", l.binary, "kwhere").CombinedOutput(); err != nil {
			return nil, errors.Join(fmt.Errorf("go build: %w\n%s", err, out), l.close())
		}
	}
	return l, nil
}

func (l *fixtures) close() error {
	return errors.Join(l.closeReal(), l.closeSimulated(), os.RemoveAll(l.dir))
}

// command keeps a program from the user's settings.
func (l *fixtures) command(program string, args ...string) command {
	return command{program: program, args: args, env: []string{"HOME=" + l.dir, "LANG=C.UTF-8"}}
}

func (l *fixtures) kwhere(args ...string) command { return l.command(l.binary, args...) }
