package rebalance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Unnumbered stands for the generation of a classic group that was only polled: the brokers do not tell it.
const Unnumbered int32 = -1

// Event is one rebalance, or a static member's coming or going, which needs none.
type Event struct {
	// At is when it ended.
	At time.Time
	// Generation is a classic group's generation, or a newer group's epoch.
	Generation int32
	// Took is zero unless both its start and its end were seen.
	Took time.Duration
	// Members are those that it ended with.
	Members []kafka.Member

	// Compared is false if nothing is known of the time before, and so nothing of the changes.
	Compared     bool
	Joined, Left []kafka.Member
	// Restarted are the static members that came back, and Away those that left and are waited for.
	Restarted, Away []kafka.Member
	// Moved is unknown, and empty, if AssignmentsUnread.
	Moved []Move
	// AssignmentsUnread says that the assignments before or after are not partitions, as Connect's, or could not be decoded.
	AssignmentsUnread bool
	// NoRebalance says that only static members came or went, and that the generation stayed the same.
	// If that is [Unnumbered], it says only that no poll saw a rebalance.
	NoRebalance bool

	// Missing counts the generations just before this one that have left no
	// record. The changes are then the sum of theirs and its own.
	Missing int32
	// Unfinished says that the log has lost nothing there: those generations were overtaken before they were stored.
	Unfinished bool
	// Unwatched is the gap in polling in which it happened, if no record has its time.
	Unwatched time.Duration

	// The serial numbers of what each source saw; 0 for nothing.
	polled, logged int
	firstMissing   int32
	// assignmentsUnread says that the assignments of Members were not read.
	assignmentsUnread bool
}

// Move is a partition changing hands. A nil member is nobody.
type Move struct {
	kafka.TopicPartition
	From, To *kafka.Member
}

// Logged reports that __consumer_offsets has the event.
func (e Event) Logged() bool { return e.logged != 0 }

// Source is "log", "poll" or "both".
func (e Event) Source() string {
	switch {
	case e.polled == 0:
		return "log"
	case e.logged == 0:
		return "poll"
	}
	return "both"
}

// Same reports that two events, of different histories, are one rebalance.
func (e Event) Same(other Event) bool {
	return e.polled != 0 && e.polled == other.polled || e.logged != 0 && e.logged == other.logged
}

// Summary says what happened, in phrases: "billing-3 joined", "2 partitions moved".
func (e Event) Summary() []string {
	var phrases []string
	if !e.Compared {
		phrases = append(phrases, human.Plural(len(e.Members), "member")+", changes unknown")
	}
	if len(e.Joined) > 0 {
		phrases = append(phrases, names(e.Joined)+" joined")
	}
	if len(e.Left) > 0 {
		phrases = append(phrases, names(e.Left)+" left")
	}
	phrases = slices.Concat(phrases, e.staticPhrases(), e.movePhrases())
	switch {
	case e.Compared && e.AssignmentsUnread && !e.NoRebalance && len(phrases) > 0:
		phrases = append(phrases, "assignments not read")
	case len(phrases) > 0:
	case e.AssignmentsUnread && e.Missing > 0:
		phrases = append(phrases, "the members are as before", "assignments not read")
	case e.AssignmentsUnread:
		phrases = append(phrases, "same members", "assignments not read")
	case e.Unfinished: // a member may have come and gone
		phrases = append(phrases, "as before the unfinished generations")
	case e.Missing > 0:
		phrases = append(phrases, "as before the missing generations")
	default:
		phrases = append(phrases, "same members, nothing moved")
	}
	if e.Took > 0 {
		phrases = append(phrases, "took "+human.Duration(e.Took))
	}
	if e.Unwatched > 0 {
		phrases = append(phrases, "some time in a gap of "+human.Duration(e.Unwatched))
	}
	return phrases
}

func (e Event) staticPhrases() (phrases []string) {
	switch {
	case len(e.Away) == 1:
		phrases = append(phrases, names(e.Away)+" has left, and its partitions wait for it")
	case len(e.Away) > 1:
		phrases = append(phrases, names(e.Away)+" have left, and their partitions wait for them")
	}
	switch {
	case len(e.Restarted) == 0:
	case !e.NoRebalance:
		phrases = append(phrases, names(e.Restarted)+" restarted")
	case e.Generation == Unnumbered:
		phrases = append(phrases, names(e.Restarted)+" restarted, no rebalance seen")
	default:
		phrases = append(phrases, names(e.Restarted)+" restarted, no rebalance")
	}
	return phrases
}

func (e Event) movePhrases() (phrases []string) {
	counts := map[string]int{}
	for _, move := range e.Moved {
		switch {
		case move.From == nil:
			counts["assigned"]++
		case move.To == nil:
			counts["released"]++
		default:
			counts["moved"]++
		}
	}
	for _, verb := range []string{"moved", "assigned", "released"} {
		if counts[verb] > 0 {
			phrases = append(phrases, human.Plural(counts[verb], "partition")+" "+verb)
		}
	}
	return phrases
}

// MissingSentence names the generations that are missing before the event, or is empty.
func (e Event) MissingSentence() string {
	if e.Missing == 0 {
		return ""
	}
	which, are := fmt.Sprintf("generation %d", e.firstMissing), "is"
	if e.Missing > 1 {
		which, are = fmt.Sprintf("generations %d to %d", e.firstMissing, e.firstMissing+e.Missing-1), "are"
	}
	if e.Unfinished {
		return which + " did not finish before the next began"
	}
	return which + " " + are + " missing: compacted, not scanned or unfinished"
}

func names(members []kafka.Member) string {
	const maxNamed = 3
	if len(members) > maxNamed {
		return human.Plural(len(members), "member")
	}
	all := make([]string, len(members))
	for i, m := range members {
		all[i] = cluster.MemberName(m)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// find searches members that are sorted by id.
func find(members []kafka.Member, id string) (kafka.Member, bool) {
	i, found := slices.BinarySearchFunc(members, id, func(m kafka.Member, id string) int { return cmp.Compare(m.ID, id) })
	if !found {
		return kafka.Member{}, false
	}
	return members[i], true
}
