package rebalance

import (
	"fmt"
	"slices"
	"time"

	"kwhere/internal/text/human"
)

// The window is long enough for a member that is thrown out at each
// max.poll.interval.ms, five minutes by default.
const (
	churnWindow = 30 * time.Minute
	calmAfter   = 10 * time.Minute
	// How many repeats raise the alarm: those of one member, and those of the group as a whole.
	minMemberRepeats, minGroupRepeats = 3, 6
)

// membership is the time from a member's joining to its leaving.
type membership struct {
	identity
	Span
}

// Churn says that the group keeps rebalancing, and because of whom; or it is empty.
//
// It counts members that join and leave again, not rebalances: scaling up or a rolling
// restart also causes many rebalances, but the members that join then stay.
func (h History) Churn(now time.Time) string {
	events := h.Events[:0:0]
	if first := slices.IndexFunc(h.Events, func(e Event) bool { return now.Sub(e.At) <= churnWindow }); first >= 0 {
		events = h.Events[first:]
	}
	events = slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.NoRebalance })
	memberships := membershipsIn(events)
	byMember := map[identity][]membership{}
	var worst []membership
	for _, v := range memberships {
		byMember[v.identity] = append(byMember[v.identity], v)
		if own := nonOverlapping(byMember[v.identity]); len(own) >= len(worst) && now.Sub(v.To) < calmAfter {
			worst = own
		}
	}
	const start = "the group keeps rebalancing: "
	if len(worst) >= minMemberRepeats {
		return start + fmt.Sprintf("%s has joined and left %d times in %s", worst[0].identity,
			len(worst), human.Duration(now.Sub(worst[0].From)))
	}
	if all := nonOverlapping(memberships); len(all) >= minGroupRepeats && now.Sub(all[len(all)-1].To) < calmAfter {
		return start + fmt.Sprintf("%d members have joined and left one after another in %s, the last being %s",
			len(all), human.Duration(now.Sub(all[0].From)), all[len(all)-1].identity)
	}
	idle := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !e.changedNothing() })
	// Scaling a cooperative group up ends each step with such a rebalance.
	if len(idle) >= minGroupRepeats && 2*len(idle) > len(events) && now.Sub(idle[len(idle)-1].At) < calmAfter {
		return start + fmt.Sprintf("%d times in %s with the same members and owners", len(idle), human.Duration(now.Sub(idle[0].At)))
	}
	return ""
}

// changedNothing is false where the changes are not known: Connect rebalances for each connector that is added.
func (e Event) changedNothing() bool {
	return e.Compared && !e.AssignmentsUnread && len(e.Joined)+len(e.Left)+len(e.Restarted)+len(e.Away)+len(e.Moved) == 0
}

func (who identity) String() string {
	if who.host == "" {
		return who.name
	}
	return who.name + " on " + who.host
}

// membershipsIn returns the completed memberships, in the order of their ends.
func membershipsIn(events []Event) (memberships []membership) {
	joined := map[memberKey]time.Time{}
	for _, e := range events {
		// A restart that took a rebalance ends one membership and begins the next.
		for _, m := range slices.Concat(e.Left, e.Restarted) {
			if at, seen := joined[keyOf(m)]; seen {
				memberships = append(memberships, membership{identityOf(m), Span{at, e.At}})
			}
		}
		for _, m := range slices.Concat(e.Joined, e.Restarted) {
			joined[keyOf(m)] = e.At
		}
	}
	return memberships
}

// nonOverlapping keeps as many memberships as follow one another. Members often share a client id and a host.
func nonOverlapping(memberships []membership) (kept []membership) {
	for _, v := range memberships {
		if len(kept) == 0 || !v.From.Before(kept[len(kept)-1].To) {
			kept = append(kept, v)
		}
	}
	return kept
}
