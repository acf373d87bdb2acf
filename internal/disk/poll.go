package disk

import (
	"context"
	"time"

	"kwhere/internal/live"
)

// pollDelay is the wait after a read that took so long. It leaves nine tenths of the time to the broker, which needs the same disk.
func pollDelay(took time.Duration) time.Duration { return max(time.Second, 10*took) }

// Poll is [live.Feed.Poll] at a pace that suits a broker's disk.
func Poll[T any](ctx context.Context, feed *live.Feed[T], read func(ctx context.Context, last T) (T, error)) {
	var took time.Duration
	feed.Poll(ctx, func(T) time.Duration { return pollDelay(took) }, func(ctx context.Context, last T) (T, error) {
		start := time.Now()
		value, err := read(ctx, last)
		took = time.Since(start)
		return value, err
	})
}
