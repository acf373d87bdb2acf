// Package live turns polls and watches into snapshots that a screen can read at any time.
package live

import (
	"context"
	"errors"
	"sync"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka"
)

// hangingAfter is how long a poll may take before the last value counts as stale.
const hangingAfter = 5 * time.Second

var pollBackoff = wait.Backoff{Min: 250 * time.Millisecond, Max: 5 * time.Second}

// ErrHanging marks a value as stale while its next poll is slow, and has not failed.
var ErrHanging = errors.New("still waiting for an answer")

// Snapshot is a feed at one moment. Nothing in Value changes once it is published.
type Snapshot[T any] struct {
	Value T
	// At is when Value was read; zero until the first.
	At time.Time
	// Err is what Value lacks or, if Stale, why no newer one could be read.
	Err   error
	Stale bool
	// Version grows with every change.
	Version uint64
}

// Loaded reports that there is a value, however old.
func (s Snapshot[T]) Loaded() bool { return !s.At.IsZero() }

// Feed holds the latest value of something. It is safe for concurrent use.
type Feed[T any] struct {
	wake    func()
	refresh chan struct{}
	polling sync.Mutex

	mu     sync.Mutex
	latest Snapshot[T]
}

// NewFeed returns an empty feed that calls wake after each change.
func NewFeed[T any](wake func()) *Feed[T] {
	return &Feed[T]{wake: wake, refresh: make(chan struct{}, 1)}
}

// Seed gives a new feed a value that was read elsewhere, with that read's time and error.
func (f *Feed[T]) Seed(snapshot Snapshot[T]) {
	f.mu.Lock()
	defer f.mu.Unlock()
	snapshot.Version = f.latest.Version + 1
	f.latest = snapshot
}

// Latest returns the present snapshot.
func (f *Feed[T]) Latest() Snapshot[T] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.latest
}

// Publish replaces the value. missing says what it lacks.
func (f *Feed[T]) Publish(value T, missing error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest = Snapshot[T]{Value: value, At: time.Now(), Err: missing, Version: f.latest.Version + 1}
	f.wake()
}

// Fail keeps the value, and marks it stale.
func (f *Feed[T]) Fail(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest.Err, f.latest.Stale = err, true
	f.latest.Version++
	f.wake()
}

// Refresh cuts the wait for the next poll short.
func (f *Feed[T]) Refresh() {
	select {
	case f.refresh <- struct{}{}:
	default:
	}
}

// Pace gives the wait between polls. It sees the last value, so that a large cluster is asked less often.
type Pace[T any] func(last T) time.Duration

// Every is a fixed pace.
func Every[T any](wait time.Duration) Pace[T] { return func(T) time.Duration { return wait } }

// Poll reads until ctx ends; it may then be called again. Reads never overlap,
// back off on failure and never give up. read gets the last value, to fold
// history into the next. A *kafka.PartialError is published with the value; any
// other error leaves the last value in place.
func (f *Feed[T]) Poll(ctx context.Context, pace Pace[T], read func(ctx context.Context, last T) (T, error)) {
	f.polling.Lock()
	defer f.polling.Unlock()
	var delay time.Duration
	failures := 0
	if last := f.Latest(); last.Loaded() && !last.Stale {
		delay = time.Until(last.At.Add(pace(last.Value)))
	}
	for f.awaitNextPoll(ctx, delay) {
		last := f.Latest()
		hanging := time.AfterFunc(hangingAfter, func() { f.markHanging(last.Version) })
		value, err := read(ctx, last.Value)
		hanging.Stop()
		var partial *kafka.PartialError
		switch {
		case ctx.Err() != nil:
			return
		case err == nil || errors.As(err, &partial):
			f.Publish(value, err)
			delay, failures = pace(value), 0
		default:
			f.Fail(err)
			failures++
			delay = pollBackoff.Delay(failures)
		}
	}
}

// markHanging marks the value as stale while a slow read has yet to time out.
func (f *Feed[T]) markHanging(version uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.latest.Version == version && f.latest.Loaded() && !f.latest.Stale {
		f.latest.Err, f.latest.Stale = ErrHanging, true
		f.latest.Version++
		f.wake()
	}
}

// awaitNextPoll reports false once ctx has ended. A refresh shortens the delay, but not
// below minDelay, so that a storm of refreshes makes few polls.
func (f *Feed[T]) awaitNextPoll(ctx context.Context, delay time.Duration) bool {
	const minDelay = 100 * time.Millisecond
	start, timer := time.Now(), time.NewTimer(delay)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return false
		case <-timer.C:
			return ctx.Err() == nil
		case <-f.refresh:
			timer.Reset(min(delay, minDelay) - time.Since(start))
		}
	}
}
