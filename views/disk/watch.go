package disk

import (
	"context"
	"time"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/ui"
	"kwhere/views/kit"
)

// diskWatch reads something from the disk again and again, while its screen is shown.
type diskWatch[T any] struct {
	live.Snapshot[T]
	shell *ui.Shell
	feed  *live.Feed[T]
	read  func(ctx context.Context, last T) (T, error)
}

func newDiskWatch[T any](shell *ui.Shell, read func(ctx context.Context, last T) (T, error)) *diskWatch[T] {
	return &diskWatch[T]{shell: shell, feed: live.NewFeed[T](shell.Wake), read: read}
}

// diskRest is the wait after a read that took so long. A broker needs the same disk.
func diskRest(took time.Duration) time.Duration { return max(time.Second, 10*took) }

func (w *diskWatch[T]) run(ctx context.Context) {
	w.shell.Go(ctx, func(ctx context.Context) {
		var took time.Duration
		w.feed.Poll(ctx, func(T) time.Duration { return diskRest(took) }, func(ctx context.Context, last T) (T, error) {
			defer func(start time.Time) { took = time.Since(start) }(time.Now())
			return w.read(ctx, last)
		})
	})
}

// update takes in the latest snapshot, and reports whether it is a new one.
func (w *diskWatch[T]) update() bool {
	seen := w.Version
	w.Snapshot = w.feed.Latest()
	return w.Version != seen
}

func watchDiskDirs(s *kit.Session) *diskWatch[disk.Listing] {
	paths := s.Settings.LogDirs
	return newDiskWatch(s.Shell, func(context.Context, disk.Listing) (disk.Listing, error) { return disk.List(paths), nil })
}
