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

	producedTopics int
	kafkaVersion   string // empty unless it has run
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
	fx := &fixtures{options: o, dir: dir, inputs: map[int]*input{}}
	if fx.binary == "" {
		log.Println("building kwhere")
		fx.binary = filepath.Join(dir, "kwhere")
		if out, err := exec.CommandContext(ctx, "go", "build", "-o", fx.binary, "kwhere").CombinedOutput(); err != nil {
			return nil, errors.Join(fmt.Errorf("go build: %w\n%s", err, out), fx.close())
		}
	}
	return fx, nil
}

func (fx *fixtures) close() error {
	return errors.Join(fx.closeReal(), fx.closeSimulated(), os.RemoveAll(fx.dir))
}

// command prepares a program to run without the user's own settings.
func (fx *fixtures) command(program string, args ...string) command {
	return command{program: program, args: args, env: []string{"HOME=" + fx.dir, "LANG=C.UTF-8"}}
}

func (fx *fixtures) kwhere(args ...string) command { return fx.command(fx.binary, args...) }
