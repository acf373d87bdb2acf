package configfile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockTimeout = 30 * time.Second
	lockRetry   = 10 * time.Millisecond
)

// lock keeps other edits of the file waiting until unlock is called or the process ends. The lock
// is on a file of its own, which stays: each edit replaces the config file, and a lock would go with it.
func lock(path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cannot save %s: %w", path, err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	file := flock.New(path + ".lock")
	switch _, err := file.TryLockContext(ctx, lockRetry); {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("cannot save %s: another kwhere has been editing it for %s; end that one, and try again", path, lockTimeout)
	case err != nil:
		return nil, fmt.Errorf("cannot save %s: %w", path, err)
	}
	return func() { _ = file.Unlock() }, nil
}
