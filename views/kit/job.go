package kit

import (
	"context"

	"kwhere/internal/live"
)

// Job is a [Watch] on work that runs once and publishes as it goes, such as a search.
// Each job has a feed of its own, so a job that was replaced cannot overwrite its successor.
type Job[T any] struct {
	*Watch[T]
	// Stop ends the work. What it has published stays.
	Stop context.CancelFunc
}

// Start runs work at once, until it returns, ctx ends or the job is stopped.
func Start[T any](ctx context.Context, s *Session, work func(context.Context, *live.Feed[T])) *Job[T] {
	ctx, stop := context.WithCancel(ctx)
	watch := Fill(s, func(ctx context.Context, feed *live.Feed[T]) {
		defer stop()
		work(ctx, feed)
	})
	watch.Open(ctx)
	return &Job[T]{watch, stop}
}

// Fill watches a feed that fill keeps current while the screen is in view. fill is called again at each return to the screen.
func Fill[T any](s *Session, fill func(context.Context, *live.Feed[T])) *Watch[T] {
	feed := live.NewFeed[T](s.Shell.Wake)
	return Follow(s, feed, func(ctx context.Context) { fill(ctx, feed) })
}

// FillOnce is [Fill] for a read that is not repeated after a failure. Its screen offers r to read again.
func FillOnce[T any](s *Session, fill func(context.Context, *live.Feed[T])) *Watch[T] {
	watch := Fill(s, fill)
	watch.once = true
	return watch
}
