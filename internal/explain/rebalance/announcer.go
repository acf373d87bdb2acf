package rebalance

import (
	"slices"
	"time"
)

// Announcer picks from a growing history each rebalance once. The zero value is ready.
type Announcer struct {
	announced []Event
	waiting   []waitingEvent
}

type waitingEvent struct {
	Event
	since time.Time
}

// Due returns the events that are new and in order. One that a single source has
// seen is held back for at most patience, for the other to add its number or duration.
func (a *Announcer) Due(h History, now time.Time, maxDelay time.Duration) (due []Event) {
	var waiting []waitingEvent
	var announced []Event
	for _, e := range h.Events {
		if slices.ContainsFunc(a.announced, e.Same) {
			announced = append(announced, e)
			continue
		}
		since := now
		if i := slices.IndexFunc(a.waiting, func(w waitingEvent) bool { return w.Same(e) }); i >= 0 {
			since = a.waiting[i].since
		}
		if len(waiting) == 0 && (e.polled != 0 && e.logged != 0 || now.Sub(since) >= maxDelay) {
			due, announced = append(due, e), append(announced, e)
		} else {
			waiting = append(waiting, waitingEvent{e, since})
		}
	}
	a.announced, a.waiting = announced, waiting
	return due
}
