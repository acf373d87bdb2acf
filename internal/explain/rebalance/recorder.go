package rebalance

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/kafka"
)

const (
	// maxPollGap is the longest time between two polls that still counts as continuous polling.
	maxPollGap = 3 * time.Second
	// maxKept bounds the generations of each source, and the spans of polling.
	maxKept = 300
)

// generation is a settled group, as one source saw it.
type generation struct {
	serial int
	at     time.Time
	// after is a time, by our own clock, at which the source did not have it yet; or zero.
	after time.Time
	// A KIP-848 rebalance may take in several epochs: those from first to number.
	first, number int32
	members       []kafka.Member // by id
	took          time.Duration
	// baseline marks a state that was simply there: no rebalance is known to have led to it.
	baseline bool
	// isFirst marks a group's first generation.
	isFirst bool
	// unfinished counts the generations just before it that an unbroken log shows never to have been stored.
	unfinished int32
	unwatched  time.Duration
	// assignmentsUnread says that the assignments of the members are not partitions, or could not be decoded.
	assignmentsUnread bool
	// quiet says that the polls before it had no gap, and saw no rebalance.
	quiet bool
}

func byID(members []kafka.Member) []kafka.Member {
	return slices.SortedFunc(slices.Values(members), func(a, b kafka.Member) int { return cmp.Compare(a.ID, b.ID) })
}

func (g generation) sameOwners(other generation) bool {
	return slices.EqualFunc(g.members, other.members, func(a, b kafka.Member) bool {
		return a.ID == b.ID && a.Away == b.Away && slices.Equal(a.Assigned, b.Assigned)
	})
}

// Recorder gathers one group's history. The zero value is ready, and safe for concurrent use.
type Recorder struct {
	published atomic.Pointer[History]

	mu             sync.Mutex
	history        History
	polled, logged []generation
	serial         int
	present        []kafka.Member
	settledAt      time.Time // the last poll that found no rebalance
	startSeen      bool      // of the rebalance under way, with no gap since
}

// History returns what is known now. It never waits.
func (r *Recorder) History() History {
	if h := r.published.Load(); h != nil {
		return *h
	}
	return History{}
}

// Observe takes in a poll that succeeded, and reports whether it found a new generation.
func (r *Recorder) Observe(now time.Time, group kafka.Group) (changed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	h := &r.history
	gap := r.notePoll(now)
	if gap > 0 {
		h.RebalancingSince = time.Time{}
	}
	r.present = byID(group.Members)
	switch {
	case !group.Rebalancing():
		changed = r.settle(now, gap, group)
	case h.RebalancingSince.IsZero():
		h.RebalancingSince, r.startSeen = now, gap == 0 && !r.settledAt.IsZero()
	}
	if changed || !h.letters.cover(r.present) {
		r.rebuild()
	}
	r.published.Store(new(*h))
	return changed
}

// notePoll returns the length of the gap that this poll ends, if any.
func (r *Recorder) notePoll(now time.Time) (gap time.Duration) {
	spans := slices.Clone(newest(r.history.polled))
	last := len(spans) - 1
	if last >= 0 {
		gap = now.Sub(spans[last].To)
	}
	if last >= 0 && gap <= maxPollGap {
		spans[last].To, gap = now, 0
	} else {
		spans = append(spans, Span{now, now})
	}
	r.history.polled = spans
	return gap
}

// settle takes in a poll that found the group stable, and reports whether that is a new generation.
func (r *Recorder) settle(now time.Time, gap time.Duration, group kafka.Group) (changed bool) {
	began, epoch := r.history.RebalancingSince, group.Epoch
	g := generation{at: now, after: r.settledAt, first: epoch, number: epoch, members: r.present, unwatched: gap}
	g.quiet = began.IsZero() && gap == 0
	g.assignmentsUnread = slices.ContainsFunc(g.members, func(m kafka.Member) bool { return m.Err != nil || !group.ReadsPartitions() })
	r.history.RebalancingSince, r.settledAt = time.Time{}, now
	switch last := len(r.polled) - 1; {
	case !began.IsZero() && r.startSeen:
		g.took = now.Sub(began)
	case !began.IsZero():
	case last < 0:
		g.baseline = true
	case g.sameOwners(r.polled[last]) && (epoch == r.polled[last].number || len(g.members) == 0):
		return false
	}
	r.polled = r.add(r.polled, g)
	return true
}

// log takes in what a read of __consumer_offsets that began at a time has found.
func (r *Recorder) log(began time.Time, generations []generation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, g := range generations {
		g.after = r.history.loggedUntil
		r.history.Trimmed = r.history.Trimmed || len(r.logged) == maxKept
		r.logged = r.add(r.logged, g)
	}
	r.history.loggedUntil = began
	if len(generations) > 0 {
		r.rebuild()
	}
	r.published.Store(new(r.history))
}

func (r *Recorder) add(to []generation, g generation) []generation {
	r.serial++
	g.serial = r.serial
	return newest(append(to, g))
}

func newest[T any](all []T) []T { return all[max(len(all)-maxKept, 0):] }

func (r *Recorder) rebuild() {
	h := &r.history
	h.states, h.Events = buildEvents(merge(r.polled, r.logged))
	rosters := [][]kafka.Member{r.present}
	for _, state := range slices.Backward(h.states) {
		rosters = append(rosters, state.Members)
	}
	h.letters = h.letters.extended(rosters)
	h.Version++
}
