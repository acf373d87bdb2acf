package rebalance

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAnyEventHasAColumnOfItsOwnWithTheTimeBeforeIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h History
		now := time.Unix(1e9, 0)
		gap := rapid.SampledFrom([]time.Duration{time.Millisecond, 3 * time.Second, 40 * 24 * time.Hour})
		for _, after := range rapid.SliceOfN(gap, 1, 60).Draw(t, "gaps") {
			h.Events, now = append(h.Events, Event{At: now}), now.Add(after)
		}
		h.states = h.Events
		n, chosen := rapid.IntRange(30, 150).Draw(t, "columns"), rapid.IntRange(0, len(h.Events)-1).Draw(t, "event")
		at := h.Events[chosen].At
		spans := h.ByEvent(n, at, now)
		column := slices.Index(spans, Span{at, at})
		if len(spans) != n || column < 0 || column == 0 && chosen > 0 || spans[n-1].To.After(now) ||
			!slices.IsSortedFunc(spans, func(a, b Span) int { return a.To.Compare(b.To) }) {
			t.Fatalf("event %d is in column %d of %v", chosen, column, spans)
		}
	})
}
