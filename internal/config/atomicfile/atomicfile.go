// Package atomicfile changes a small file so that neither a crash nor another kwhere can leave it half written.
package atomicfile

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

// Lock blocks other edits until unlock is called or the process ends. It locks a separate, permanent file, because each edit
// replaces the file and would drop a lock on it.
func Lock(path string) (unlock func(), err error) {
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

// Replace writes a file atomically, readable only by its owner. It keeps a symbolic link.
func Replace(path string, data []byte) error {
	path = linkTarget(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*") // with mode 0600
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, err)
	}
	_, err = draft.Write(data)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("cannot save %s: %w", path, errors.Join(err, os.Remove(draft.Name())))
	}
	return nil
}

// linkTarget also follows a link to a file that does not exist yet.
func linkTarget(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}
