package rebalance

import (
	"cmp"
	"slices"
	"time"
)

// observation is one generation as either source, or both, saw it.
type observation struct{ polled, logged *generation }

// matchScore is positive if a poll and a record can be of one generation, and
// higher the likelier that is. Time only breaks ties: the record's comes from the broker's clock.
func matchScore(polled, logged *generation) int64 {
	const match, writeDelay = int64(1) << 40, 2 * time.Second
	switch {
	case polled.number != Unnumbered && polled.number != logged.number,
		logged.after.After(polled.at.Add(writeDelay)),
		!polled.sameOwners(*logged):
		return 0
	}
	later := logged.at.Sub(polled.at).Milliseconds()
	penalty := match/4 + later // continuous polling saw the first of several equal generations
	if (polled.baseline || polled.unwatched > 0) && later <= 0 {
		penalty = -later // a poll after a gap saw the last of them
	}
	return match - min(max(penalty, 0), match/2)
}

// merge pairs as many generations as the order of both sources allows: their longest common subsequence.
func merge(polled, logged []generation) (merged []observation) {
	best := make([][]int64, len(polled)+1)
	for i := range best {
		best[i] = make([]int64, len(logged)+1)
	}
	for i := range slices.Backward(polled) {
		for j := range slices.Backward(logged) {
			best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+matchScore(&polled[i], &logged[j]))
		}
	}
	for i, j := 0, 0; i < len(polled) || j < len(logged); {
		pollAlone := i < len(polled) && best[i][j] == best[i+1][j]
		logAlone := j < len(logged) && best[i][j] == best[i][j+1]
		switch {
		case pollAlone && (!logAlone || polled[i].at.Before(logged[j].at)):
			merged = append(merged, observation{polled: &polled[i]})
			i++
		case logAlone:
			merged = append(merged, observation{logged: &logged[j]})
			j++
		default:
			merged = append(merged, observation{&polled[i], &logged[j]})
			i, j = i+1, j+1
		}
	}
	return merged
}

// buildEvents compares each generation with the one before.
func buildEvents(observations []observation) (states, events []Event) {
	states = make([]Event, len(observations))
	for i, s := range observations {
		e := &states[i]
		*e = s.event()
		if i > 0 {
			e.compare(states[i-1])
			e.NoRebalance = e.onlyStatic() && s.keptGeneration(states[i-1])
			if e.NoRebalance {
				e.Took = 0
			}
		} else if s.logged != nil && s.logged.isFirst {
			e.compare(Event{})
		}
		if s.logged != nil && !s.logged.isFirst && (i == 0 || states[i-1].Logged()) {
			e.firstMissing = 1
			if i > 0 {
				e.firstMissing = states[i-1].Generation + 1
			}
			e.Missing = max(s.logged.first-e.firstMissing, 0)
			e.Unfinished = e.Missing > 0 && e.Missing == s.logged.unfinished
		}
	}
	for i := len(states) - 2; i >= 0; i-- { // two clocks must not turn the order round
		states[i].At = earlier(states[i].At, states[i+1].At)
	}
	for i, s := range observations {
		if !cmp.Or(s.logged, s.polled).baseline {
			events = append(events, states[i])
		}
	}
	return states, events
}

// keptGeneration reports that no rebalance lies between an earlier state and the sighting.
func (s observation) keptGeneration(earlier Event) bool {
	if number := cmp.Or(s.logged, s.polled).number; number != Unnumbered && earlier.Generation != Unnumbered {
		return number == earlier.Generation
	}
	return s.logged == nil && s.polled.quiet
}

func (s observation) event() Event {
	polled, logged := s.polled, s.logged
	if logged == nil {
		return Event{
			At: polled.at, Generation: polled.number, Took: polled.took, Members: polled.members, Unwatched: polled.unwatched,
			polled: polled.serial, assignmentsUnread: polled.assignmentsUnread,
		}
	}
	e := Event{At: logged.at, Generation: logged.number, Took: logged.took, Members: logged.members,
		logged: logged.serial, assignmentsUnread: logged.assignmentsUnread}
	if polled != nil && !polled.baseline {
		e.polled, e.Took, e.Members = polled.serial, cmp.Or(logged.took, polled.took), polled.members
		e.assignmentsUnread = polled.assignmentsUnread
		// It ended between two polls, whatever the broker's clock says.
		e.At = earlier(e.At, polled.at)
		if e.At.Before(polled.after) {
			e.At = polled.at
		}
	}
	return e
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
