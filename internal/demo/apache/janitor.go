package apache

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A program that gets SIGKILL cannot tidy up, and a frozen JVM cannot notice that its parent is gone. So each
// sandbox has a janitor: a second copy of this program, which outlives the first. It makes a temporary folder,
// prints its path, and reads lines from a pipe:
//
//	+123  process 123 has started
//	-123  it has ended
//
// The system closes the pipe however the parent ends. The janitor then kills what is left and removes the folder.
const janitorArgument = "--kafka-janitor"

// The hook is in init so that every program that can start a cluster, a test too, can also be its janitor.
func init() {
	if len(os.Args) != 3 || os.Args[1] != janitorArgument {
		return
	}
	signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	if err := runJanitor(os.Args[2], os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// Unlike os.Exit, this skips the race detector's one-second pause.
	syscall.Exit(0)
}

func runJanitor(parentDir string, orders io.Reader, replies io.Writer) error {
	dir, err := os.MkdirTemp(parentDir, "kwhere-kafka-")
	if err != nil {
		return err
	}
	fmt.Fprintln(replies, dir)

	alive := map[int]*os.Process{}
	for lines := bufio.NewScanner(orders); lines.Scan(); {
		switch pid := number(lines.Text()); {
		case pid > 0:
			if p, err := os.FindProcess(pid); err == nil {
				alive[pid] = p
			}
		case alive[-pid] != nil:
			_ = alive[-pid].Release()
			delete(alive, -pid)
		}
	}
	for _, p := range alive {
		_ = p.Kill() // fails only if it has ended by itself
	}
	return removeWithRetries(dir)
}

// removeWithRetries retries, since a dying process may still add a file, or on Windows hold one open.
func removeWithRetries(dir string) error {
	deadline := time.Now().Add(10 * time.Second)
	for {
		err := os.RemoveAll(dir)
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pollInterval)
	}
}
