// Package wait has the module's cancellable sleep and its exponential backoff.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d or until ctx ends, whichever is first. It reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Backoff is a delay that starts at Min and doubles with each failure in a row, up to Max.
type Backoff struct{ Min, Max time.Duration }

// Delay returns how long to wait after that many failures in a row. Zero failures count as one.
func (b Backoff) Delay(failures int) time.Duration {
	doublings := max(failures-1, 0)
	if b.Min > b.Max>>doublings { // compared this way round, so that it cannot overflow
		return b.Max
	}
	return b.Min << doublings
}
