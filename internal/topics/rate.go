package topics

import (
	"slices"
	"time"
)

// Rate follows an end offset. Its methods return new values.
type Rate struct {
	samples []sample
}

type sample struct {
	at  time.Time
	end int64
}

const (
	maxSamples = 31
	rateWindow = 10 * time.Second
)

// add drops the earlier samples if the offset fell, as when a topic is created again, or after a pause in polling.
func (r Rate) add(at time.Time, end int64) Rate {
	kept := r.samples[max(len(r.samples)-maxSamples+1, 0):]
	if len(kept) > 0 {
		last := kept[len(kept)-1]
		if at.Sub(last.at) < 500*time.Millisecond && end >= last.end {
			return r // too close to divide by
		}
		if end < last.end || at.Sub(last.at) > 3*rateWindow {
			kept = nil
		}
	}
	return Rate{append(slices.Clip(kept), sample{at, end})}
}

// PerSecond is the offsets written a second, over the last ten seconds.
func (r Rate) PerSecond() (rate float64, known bool) {
	if len(r.samples) < 2 {
		return 0, false
	}
	last, first := r.samples[len(r.samples)-1], len(r.samples)-2
	for first > 0 && last.at.Sub(r.samples[first-1].at) <= rateWindow {
		first--
	}
	return rateBetween(r.samples[first], last), true
}

// History is the rate from each poll to the next, oldest first.
func (r Rate) History() []float64 {
	var rates []float64
	for i := 1; i < len(r.samples); i++ {
		rates = append(rates, rateBetween(r.samples[i-1], r.samples[i]))
	}
	return rates
}

func rateBetween(from, to sample) float64 {
	return float64(to.end-from.end) / to.at.Sub(from.at).Seconds()
}
