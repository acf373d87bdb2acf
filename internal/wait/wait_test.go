package wait

import (
	"context"
	"math"
	"testing"
	"testing/synctest"
	"time"
)

func TestSleepEndsWithTheTimerOrTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		start := time.Now()
		if !Sleep(ctx, time.Second) || time.Since(start) != time.Second {
			t.Errorf("a sleep of a second ended after %v", time.Since(start))
		}
		if Sleep(ctx, time.Hour) || time.Since(start) != time.Minute {
			t.Errorf("a sleep past the deadline ended after %v", time.Since(start))
		}
		if Sleep(ctx, 0) {
			t.Error("a sleep of no length missed that the context had ended")
		}
	})
}

func TestBackoffDoublesUpToItsMaximum(t *testing.T) {
	for _, test := range []struct {
		backoff  Backoff
		failures int
		want     time.Duration
	}{
		{Backoff{100, 1000}, 0, 100},
		{Backoff{100, 1000}, 1, 100},
		{Backoff{100, 1000}, 4, 800},
		{Backoff{100, 1000}, 5, 1000},
		{Backoff{100, math.MaxInt64}, 500, math.MaxInt64},
		{Backoff{0, 1000}, 500, 0},
		{Backoff{2000, 1000}, 1, 1000},
	} {
		if got := test.backoff.Delay(test.failures); got != test.want {
			t.Errorf("%v after %d failures: got %v, want %v", test.backoff, test.failures, got, test.want)
		}
	}
}
