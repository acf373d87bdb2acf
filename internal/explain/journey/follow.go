package journey

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/live"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Follow publishes a journey until ctx ends: step by step at first, and then whole, again and again.
// It may be called again with the same feed.
func (w *Walker) Follow(ctx context.Context, from Origin, feed *live.Feed[Journey]) {
	for ctx.Err() == nil {
		began, first := time.Now(), !feed.Latest().Value.Finished
		j, err := w.Walk(ctx, from, func(soFar Journey) {
			if first {
				feed.Publish(soFar, nil)
			}
		})
		switch {
		case err != nil && ctx.Err() == nil:
			feed.Fail(err)
		case err == nil && (j.Finished || first):
			feed.Publish(j, nil)
		}
		wait.Sleep(ctx, pause(j, time.Since(began)))
	}
}

// pause keeps a journey from taking more than a fifth of the brokers' time, and slows down once the record has come to rest.
func pause(j Journey, took time.Duration) time.Duration {
	const moving, resting, longest = 500 * time.Millisecond, 3 * time.Second, 15 * time.Second
	if len(j.Steps) == 0 || slices.ContainsFunc(j.Steps, func(s Step) bool { return s.Outcome == Waiting || time.Since(s.At) < j.Within }) {
		return min(max(moving, 4*took), longest)
	}
	return min(max(resting, 4*took), longest)
}

// FollowFlow publishes a flow until ctx ends: as it grows, and then with fresh lags. It may be called again with the same feed.
func (w *Walker) FollowFlow(ctx context.Context, feed *live.Feed[Flow]) {
	const every, retry = 2 * time.Second, 3 * time.Second
	for ctx.Err() == nil && !feed.Latest().Value.Finished {
		f, err := w.Flow(ctx, func(soFar Flow) { feed.Publish(soFar, nil) })
		if err == nil {
			feed.Publish(f, nil)
		} else if ctx.Err() == nil {
			feed.Fail(err)
			wait.Sleep(ctx, retry)
		}
	}
	c, took := w.sites[0].Cluster, time.Duration(0)
	feed.Poll(ctx, func(Flow) time.Duration { return max(every, 9*took) }, func(ctx context.Context, f Flow) (Flow, error) {
		began := time.Now()
		groups, groupsErr := c.Groups(ctx)
		f, err := f.withLags(ctx, c, groups)
		took = time.Since(began)
		return f, kafka.Partial(groupsErr, err)
	})
}
