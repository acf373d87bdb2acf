package rebalance

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/human"
	"kwhere/kafka"
)

// Unnumbered stands for the generation of a classic group that was only polled: the brokers do not tell it.
const Unnumbered int32 = -1

// Event is one rebalance.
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
	Moved        []Move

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
	switch phrases = append(phrases, e.movePhrases()...); {
	case len(phrases) > 0:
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
	const mostNamed = 3
	if len(members) > mostNamed {
		return human.Plural(len(members), "member")
	}
	all := make([]string, len(members))
	for i, m := range members {
		all[i] = cluster.MemberName(m)
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

// compare fills in the changes since an earlier state.
func (e *Event) compare(before []kafka.Member) {
	e.Compared, e.Joined, e.Left = true, without(e.Members, before), without(before, e.Members)
	lost, gained := handedOver(before, e.Members), handedOver(e.Members, before)
	all := maps.Clone(lost)
	maps.Copy(all, gained)
	for _, p := range slices.SortedFunc(maps.Keys(all), kafka.TopicPartition.Compare) {
		for i := range max(len(lost[p]), len(gained[p])) { // more than one only in a share group
			move := Move{TopicPartition: p}
			if i < len(lost[p]) {
				move.From = lost[p][i]
			}
			if i < len(gained[p]) {
				move.To = gained[p][i]
			}
			e.Moved = append(e.Moved, move)
		}
	}
}

// handedOver lists, by partition, the members that have it in one state and not in the other.
func handedOver(in, notIn []kafka.Member) map[kafka.TopicPartition][]*kafka.Member {
	holders := map[kafka.TopicPartition][]*kafka.Member{}
	for i, m := range in {
		other, _ := find(notIn, m.ID)
		for _, p := range m.Assigned {
			if _, kept := slices.BinarySearchFunc(other.Assigned, p, kafka.TopicPartition.Compare); !kept {
				holders[p] = append(holders[p], &in[i])
			}
		}
	}
	return holders
}

func without(members, others []kafka.Member) []kafka.Member {
	return slices.DeleteFunc(slices.Clone(members), func(m kafka.Member) bool {
		_, found := find(others, m.ID)
		return found
	})
}

// find searches members that are sorted by id.
func find(members []kafka.Member, id string) (kafka.Member, bool) {
	i, found := slices.BinarySearchFunc(members, id, func(m kafka.Member, id string) int { return cmp.Compare(m.ID, id) })
	if !found {
		return kafka.Member{}, false
	}
	return members[i], true
}
