package lag

import (
	"slices"
	"time"

	"kwhere/internal/text/human"
)

const (
	trendWindow = time.Minute
	// minTrendSpan has a commit in each half at the usual auto.commit.interval.ms.
	minTrendSpan = 12 * time.Second
	// maxSampleGap between two samples starts the series afresh.
	maxSampleGap = 15 * time.Second
)

// Trend is where a lag is going.
type Trend struct {
	// Lags are the last samples, oldest first.
	Lags []float64
	// Known is false until it has been watched for long enough.
	Known bool
	// PerSecond is negative while the group catches up, and 0 if the lag is steady.
	PerSecond float64
}

// CatchUp estimates the time until the lag is gone, if it is falling.
func (t Trend) CatchUp() (time.Duration, bool) {
	if t.PerSecond >= 0 || t.last() == 0 {
		return 0, false
	}
	const century = 100 * 365 * 24 * 3600
	return time.Duration(max(min(t.last()/-t.PerSecond, century), 1)) * time.Second, true
}

// stalled is the trend of a lag of which a part is not being read. It can grow, but is not steady and will not be caught up.
func (t Trend) stalled() Trend {
	if t.PerSecond <= 0 {
		t.Known, t.PerSecond = false, 0
	}
	return t
}

func (t Trend) last() float64 { return t.Lags[len(t.Lags)-1] }

// String is empty while there is no lag, or no trend yet.
func (t Trend) String() string {
	switch wait, falling := t.CatchUp(); {
	case !t.Known || t.last() == 0:
		return ""
	case falling:
		return "caught up in about " + human.Duration(wait)
	case t.PerSecond > 0:
		return "growing by " + human.Rate(t.PerSecond)
	}
	return "steady"
}

type sample struct {
	at  time.Time
	lag int64
}

// series is a lag over the last minute.
type series struct {
	samples []sample
	terms   int64
}

// add starts afresh if the lag is now a sum of more or fewer terms, as when a leader does not answer.
func (s *series) add(now time.Time, lag, terms int64) {
	if n := len(s.samples); terms != s.terms || n > 0 && now.Sub(s.samples[n-1].at) > maxSampleGap {
		s.samples, s.terms = nil, terms
	}
	if terms > 0 {
		s.samples = append(slices.DeleteFunc(s.samples, func(old sample) bool { return now.Sub(old.at) > trendWindow }), sample{now, lag})
	}
}

// trend compares the lowest lag of the two halves of the series. Lag rises between commits in every group,
// so only the minima count, and only if they differ by more than the lag does from one sample to the next.
func (s *series) trend() (t Trend) {
	for _, sample := range s.samples {
		t.Lags = append(t.Lags, float64(sample.lag))
	}
	if len(s.samples) < 4 {
		return t
	}
	span := s.samples[len(s.samples)-1].at.Sub(s.samples[0].at)
	t.Known = span >= minTrendSpan
	if !t.Known {
		return t
	}
	half := len(t.Lags) / 2
	change := slices.Min(t.Lags[half:]) - slices.Min(t.Lags[:len(t.Lags)-half])
	var rise, drop float64
	for i := 1; i < len(t.Lags); i++ {
		rise, drop = max(rise, t.Lags[i]-t.Lags[i-1]), max(drop, t.Lags[i-1]-t.Lags[i])
	}
	if change > drop/2 || -change > 2*rise {
		t.PerSecond = change / s.samples[half].at.Sub(s.samples[0].at).Seconds()
	}
	return t
}
