package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
)

// slot is this process's right to run clusters. It is kept until the process ends, so a package waits only once.
var slot struct {
	sync.Mutex
	held *flock.Flock
}

// awaitSlot allows one cluster for every two cores, among all of the user's test processes.
// go test runs one package for each core, so no more packages wait than run, and each waits for about one other.
func awaitSlot(t *testing.T) error {
	slot.Lock()
	defer slot.Unlock()
	if slot.held != nil {
		return nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir, slots, start := filepath.Join(cache, "kwhere", "test-slots"), (runtime.GOMAXPROCS(0)+1)/2, time.Now()
	slot.held, err = lockSlot(t.Context(), dir, slots)
	if waited := time.Since(start); waited > time.Second {
		t.Logf("waited %v for another package's cluster to stop", waited.Round(time.Second))
	}
	return err
}

// lockSlot waits until it has locked one of so many files in dir.
func lockSlot(ctx context.Context, dir string, slots int) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	// Only the holder of this lock looks for a free slot, so a package that starts later cannot overtake it.
	next := flock.New(filepath.Join(dir, "next"))
	if err := next.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = next.Unlock() }()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		for i := range slots {
			lock := flock.New(filepath.Join(dir, fmt.Sprint("slot-", i)))
			locked, err := lock.TryLock()
			if err != nil {
				return nil, err
			}
			if locked {
				return lock, nil
			}
		}
	}
	return nil, ctx.Err()
}
