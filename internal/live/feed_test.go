package live

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"kwhere/kafka"
)

func TestPollKeepsOldDataBacksOffAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed, start := NewFeed[int](func() {}), time.Now()
		var polls []time.Duration
		go feed.Poll(t.Context(), Every[int](time.Second), func(_ context.Context, last int) (int, error) {
			polls = append(polls, time.Since(start))
			switch n := len(polls); {
			case n == 1:
				return 1, nil
			case n <= 4:
				return 0, errors.New("down")
			}
			return last + 1, kafka.Partial(errors.New("one broker is missing"))
		})
		time.Sleep(2 * time.Second)
		synctest.Wait()
		if got := feed.Latest(); got.Value != 1 || !got.Stale || !got.At.Equal(start) {
			t.Errorf("while failing: %+v", got)
		}
		time.Sleep(time.Second)
		synctest.Wait()
		if got := feed.Latest(); got.Value != 2 || got.Stale || got.Err == nil {
			t.Errorf("after a partial read: %+v", got)
		}
		const ms = time.Millisecond
		if want := []time.Duration{0, 1000 * ms, 1250 * ms, 1750 * ms, 2750 * ms}; !slices.Equal(polls, want) {
			t.Errorf("polled at %v", polls)
		}
	})
}

func TestStormOfRefreshesMakesFewPolls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed := NewFeed[int](func() {})
		go feed.Poll(t.Context(), Every[int](time.Hour), func(ctx context.Context, last int) (int, error) { return last + 1, ctx.Err() })
		for range 1000 {
			feed.Refresh()
			time.Sleep(time.Millisecond)
		}
		if polls := feed.Latest().Value; polls < 9 || polls > 12 {
			t.Errorf("%d polls in a second", polls)
		}
	})
}

func TestOnlyALastingDifferenceIsShown(t *testing.T) {
	start := time.Now()
	seen := Differences{}.Next([]string{"lasting", "brief"}, start).
		Next([]string{"lasting"}, start.Add(time.Second)).
		Next([]string{"lasting", "brief"}, start.Add(lastingAfter))
	if !slices.Equal(seen.Lasting(), []string{"lasting"}) {
		t.Errorf("got %q", seen.Lasting())
	}
}

func TestValueIsStaleWhileItsNextPollHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed, answer := NewFeed[int](func() {}), make(chan int, 1)
		answer <- 1
		go feed.Poll(t.Context(), Every[int](time.Second), func(ctx context.Context, _ int) (int, error) {
			select {
			case n := <-answer:
				return n, nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		})
		time.Sleep(2*time.Second + hangingAfter)
		if got := feed.Latest(); got.Value != 1 || !got.Stale {
			t.Errorf("while it hangs: %+v", got)
		}
		answer <- 2
		synctest.Wait()
		if got := feed.Latest(); got.Value != 2 || got.Stale {
			t.Errorf("after the answer: %+v", got)
		}
	})
}
