// Package logdir writes temporary log directories in Kafka's format, for the
// simulated cluster. Nothing in it is safe for concurrent use.
package logdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// A root is named kwhere-sim-PID-RANDOM, so that a later run can tell whether
// its owner still lives.
const rootPrefix = "kwhere-sim-"

// Root is a temporary folder with one log directory for each broker.
type Root struct {
	Dirs []*Dir // of brokers 1 to n
	path string
}

// NewRoot also removes the roots that killed runs left behind.
func NewRoot(clusterID string, brokers int) (*Root, error) {
	removeStale(os.TempDir())
	path, err := os.MkdirTemp("", fmt.Sprintf("%s%d-", rootPrefix, os.Getpid()))
	if err != nil {
		return nil, fmt.Errorf("make a log directory: %w", err)
	}
	root := &Root{path: path}
	for broker := 1; broker <= brokers; broker++ {
		dir, err := newDir(filepath.Join(path, fmt.Sprint("broker-", broker)), clusterID, broker)
		if err != nil {
			return nil, errors.Join(err, root.Remove())
		}
		root.Dirs = append(root.Dirs, dir)
	}
	return root, nil
}

// Remove deletes the folder and all that is in it.
func (r *Root) Remove() error { return os.RemoveAll(r.path) }

// removeStale does its best: the folder may hold other users' roots.
func removeStale(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		rest, ours := strings.CutPrefix(entry.Name(), rootPrefix)
		owner, _, named := strings.Cut(rest, "-")
		if pid, err := strconv.Atoi(owner); ours && named && entry.IsDir() && err == nil && pid > 0 && hasEnded(pid) {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name()))
		}
	}
}

func hasEnded(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return !errors.Is(err, os.ErrPermission) // only Windows fails here
	}
	defer func() { _ = process.Release() }()
	return errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
