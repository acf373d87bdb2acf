package disk

import (
	"context"

	"kwhere/internal/disk"
	"kwhere/internal/live"
	"kwhere/views/kit"
)

// poll watches what read returns, at a pace that leaves the disk to the broker.
func poll[T any](s *kit.Session, read func(ctx context.Context, last T) (T, error)) *kit.Watch[T] {
	return kit.Fill(s, func(ctx context.Context, feed *live.Feed[T]) { disk.Poll(ctx, feed, read) })
}
