package topics

import (
	"slices"
	"testing"
	"time"
)

func TestRateStartsAfreshWhenATopicIsMadeAnew(t *testing.T) {
	var rate Rate
	for i, end := range []int64{100, 110, 130} {
		rate = rate.add(time.Unix(int64(i), 0), end)
	}
	if got, known := rate.PerSecond(); !known || got != 15 || !slices.Equal(rate.History(), []float64{10, 20}) {
		t.Errorf("got %v and %v", got, rate.History())
	}
	if got, known := rate.add(time.Unix(3, 0), 2).PerSecond(); known {
		t.Errorf("after the end offset fell, got %v", got)
	}
}
