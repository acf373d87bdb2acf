package kafka

import (
	"testing"
	"time"
)

func TestHowLongAReaderWaitsDependsOnTheCause(t *testing.T) {
	failed := time.Now()
	for name, c := range map[string]struct {
		cause     error
		dataAfter time.Duration // when another partition last got a batch
		want      time.Duration
	}{
		"empty replies":               {ErrNotSent, 5 * time.Second, time.Second},
		"a slow store":                {&remoteError{}, -time.Second, time.Second},
		"a store that serves another": {&remoteError{}, 5 * time.Second, 6 * time.Second},
		"the store's quota":           {&remoteError{quota: true}, 0, 15 * time.Second},
		"the client's quota":          {errThrottled, 0, time.Minute},
	} {
		l := readLoop{Reader: &Reader{options: ReadOptions{Patience: time.Second}}, dataAt: failed.Add(c.dataAfter)}
		if got := l.giveUpAt(&cursor{failingSince: failed}, c.cause).Sub(failed); got != c.want {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
