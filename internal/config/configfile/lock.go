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

// lock blocks other edits until unlock is called or the process ends. It locks a separate, permanent file, because each edit
// replaces the config file and would drop a lock on it.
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
