// Package rebalance tells who owned a group's partitions when.
//
// It has two sources. Polling sees how long a rebalance takes, but only while
// it runs. The group's partition of __consumer_offsets has every generation
// that compaction has left, but may be denied. A [Recorder] joins the two.
package rebalance

import (
	"slices"
	"sort"
	"time"

	"kwhere/kafka"
)

// History is what is known of a group at one moment. It never changes.
type History struct {
	// Events are the rebalances, oldest first.
	Events []Event
	// RebalancingSince is when the rebalance under way was first seen, or zero.
	RebalancingSince time.Time
	// Trimmed says that older generations were found in the log, and not kept.
	Trimmed bool
	// Version changes when Events or the letters do.
	Version int

	// states are the events, and the states that were found without a rebalance.
	states      []Event
	polled      []Span
	loggedUntil time.Time
	letters     letters
}

// Span is a stretch of time.
type Span struct{ From, To time.Time }

func (s Span) overlaps(other Span) bool { return !s.From.After(other.To) && !other.From.After(s.To) }

// Start is the time of the oldest thing known, or zero.
func (h History) Start() time.Time {
	if len(h.states) == 0 {
		return time.Time{}
	}
	return h.states[0].At
}

// Rebalances counts the events that were rebalances.
func (h History) Rebalances() (n int) {
	for _, e := range h.Events {
		if !e.NoRebalance {
			n++
		}
	}
	return n
}

// Founded reports that the history goes back to the group's first generation.
func (h History) Founded() bool { return len(h.states) > 0 && h.states[0].Compared }

// LastMembers returns the members as the last rebalance left them.
func (h History) LastMembers() []kafka.Member {
	if len(h.states) == 0 {
		return nil
	}
	return h.states[len(h.states)-1].Members
}

// Partitions returns all that anyone has owned, sorted.
func (h History) Partitions() []kafka.TopicPartition {
	seen := map[kafka.TopicPartition]bool{}
	var partitions []kafka.TopicPartition
	for _, state := range h.states {
		for _, m := range state.Members {
			for _, p := range m.Assigned {
				if !seen[p] {
					seen[p], partitions = true, append(partitions, p)
				}
			}
		}
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	return partitions
}

// Letter numbers a member from 0. One that comes back under the same name gets its number back.
func (h History) Letter(memberID string) (n int, known bool) {
	l, known := h.letters[memberID]
	return l.number, known
}

// Moment is a group during one short span.
type Moment struct {
	// Polled says that kwhere was polling the group.
	Polled bool
	// Known says that the polls or the log show who the Members were.
	Known       bool
	Rebalancing bool
	// Members are those at the end of the span.
	Members []kafka.Member
}

// During returns what is known of the group during a span.
func (h History) During(span Span) Moment {
	moment := Moment{Polled: slices.ContainsFunc(h.polled, span.overlaps)}
	if last := len(h.polled) - 1; last >= 0 {
		// The next poll is not late yet.
		moment.Polled = moment.Polled || span.overlaps(Span{h.polled[last].To, h.polled[last].To.Add(maxPollGap)})
	}
	moment.Rebalancing = moment.Polled && !h.RebalancingSince.IsZero() && h.RebalancingSince.Before(span.To)
	next := sort.Search(len(h.states), func(i int) bool { return h.states[i].At.After(span.To) })
	for i := min(next, len(h.states)-1); i >= 0 && h.states[i].At.After(span.From); i-- {
		if e := h.states[i]; e.Took > 0 && span.overlaps(Span{e.At.Add(-e.Took), e.At}) {
			moment.Rebalancing = true
		}
	}
	if next == 0 {
		return moment
	}
	state := h.states[next-1]
	moment.Members = state.Members
	switch {
	case moment.Polled, !state.At.Before(span.From):
		moment.Known = true
	case !state.Logged():
	case next == len(h.states):
		moment.Known = span.From.Before(h.loggedUntil)
	default:
		moment.Known = h.states[next].Logged() && h.states[next].Missing == 0
	}
	return moment
}

// Owners returns those of the members that have a partition: one at most, except in a share group.
func Owners(members []kafka.Member, p kafka.TopicPartition) (owners []kafka.Member) {
	for _, m := range members {
		if _, has := slices.BinarySearchFunc(m.Assigned, p, kafka.TopicPartition.Compare); has && !m.Away {
			owners = append(owners, m)
		}
	}
	return owners
}

// MovedSince returns the partitions that changed hands after a time, each with who had it before.
// A cooperative group hands over in two rebalances, with nobody in between.
func (h History) MovedSince(since time.Time) map[kafka.TopicPartition]kafka.Member {
	moved := map[kafka.TopicPartition]kafka.Member{}
	for _, e := range h.Events {
		if e.At.Before(since) {
			continue
		}
		for _, move := range e.Moved {
			if move.From != nil {
				moved[move.TopicPartition] = *move.From
			}
		}
	}
	return moved
}
