package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"
)

// usage is what a run took.
type usage struct {
	wall, cpu time.Duration
	memory    int64 // the peak of resident bytes; 0 for a run too short to tell
}

// A command is a program to measure.
type command struct {
	program   string
	args, env []string
	input     *os.File // read from its start
	into      *command // the next stage of a pipeline
}

func (c command) pipedTo(next command) command {
	c.into = &next
	return c
}

func (c command) reading(input *os.File) command {
	c.input = input
	return c
}

func (c command) prepare(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.program, c.args...)
	cmd.Env = c.env
	return cmd
}

// run adds up the stages of a pipeline. A nil out is /dev/null.
func (c command) run(ctx context.Context, out io.Writer) (total usage, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	first := c.prepare(ctx)
	first.Stdout = out
	if c.input != nil {
		if _, err := c.input.Seek(0, io.SeekStart); err != nil {
			return total, err
		}
		first.Stdin = c.input
	}
	if c.into == nil {
		return runMeasured(first)
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		return total, err
	}
	second := c.into.prepare(ctx)
	first.Stdout, second.Stdin, second.Stdout = writer, reader, out
	var rest usage
	var restErr error
	var running sync.WaitGroup
	running.Go(func() {
		rest, restErr = runMeasured(second)
		_ = reader.Close()
	})
	total, err = runMeasured(first)
	_ = writer.Close()
	running.Wait()
	return usage{max(total.wall, rest.wall), total.cpu + rest.cpu, total.memory + rest.memory}, errors.Join(err, restErr)
}

// runMeasured polls for the peak memory: the figure that the system gives at
// the exit is never below that of the parent, which may hold a simulated cluster.
func runMeasured(cmd *exec.Cmd) (used usage, err error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return used, err
	}
	exited := make(chan error)
	go func() { exited <- cmd.Wait() }()
	for polls := time.Tick(20 * time.Millisecond); ; {
		select {
		case <-polls:
			used.memory = max(used.memory, process(cmd.Process.Pid).peakMemory())
		case err := <-exited:
			used.wall, used.cpu = time.Since(start), cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()
			if err != nil {
				err = fmt.Errorf("%s %s: %w\n%.2000s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "), err, &stderr)
			}
			return used, err
		}
	}
}

// process reads the counters of a running program. They are 0 once it has ended.
type process int

func (p process) peakMemory() int64 { return p.counter("status", "VmHWM") << 10 }
func (p process) bytesRead() int64  { return p.counter("io", "rchar") }

func (p process) counter(file, name string) int64 {
	return leadingNumber(procField(fmt.Sprintf("/proc/%d/%s", p, file), name))
}

func (p process) cpu() time.Duration {
	const userTime, systemTime, tick = 11, 12, 10 * time.Millisecond // fields after the name in brackets
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= systemTime {
		return 0
	}
	return time.Duration(leadingNumber(fields[userTime])+leadingNumber(fields[systemTime])) * tick
}

// procField returns the value of a file's first line "name: value", or nothing.
func procField(path, name string) string {
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(string(text)) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

func leadingNumber(text string) int64 {
	digits, _, _ := strings.Cut(text, " ")
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
