package rebalance

import (
	"cmp"
	"maps"
	"slices"

	"kwhere/kafka"
)

// memberKey is a member's instance id if it is static, or else its member id. A static member keeps it over a restart.
type memberKey struct {
	id     string
	static bool
}

func keyOf(m kafka.Member) memberKey {
	return memberKey{cmp.Or(m.InstanceID, m.ID), m.InstanceID != ""}
}

// memberIndex finds a member of one generation in another: by member id, or else by instance id.
type memberIndex struct {
	members []kafka.Member // by id
	byKey   map[memberKey]kafka.Member
}

func newMemberIndex(members []kafka.Member) memberIndex {
	s := memberIndex{members, map[memberKey]kafka.Member{}}
	for _, m := range members {
		if m.InstanceID != "" {
			s.byKey[keyOf(m)] = m
		}
	}
	return s
}

func (s memberIndex) counterpart(m kafka.Member) (kafka.Member, bool) {
	if same, found := find(s.members, m.ID); found {
		return same, true
	}
	other, found := s.byKey[keyOf(m)]
	return other, found
}

// compare fills in the changes since an earlier state.
func (e *Event) compare(earlier Event) {
	before, after := newMemberIndex(earlier.Members), newMemberIndex(e.Members)
	e.Compared, e.AssignmentsUnread = true, e.assignmentsUnread || earlier.assignmentsUnread
	for _, m := range e.Members {
		switch was, stayed := before.counterpart(m); {
		case !stayed:
			e.Joined = append(e.Joined, m)
		case m.Away && (!was.Away || was.ID != m.ID):
			e.Away = append(e.Away, m)
		case !m.Away && (was.Away || was.ID != m.ID):
			e.Restarted = append(e.Restarted, m)
		}
	}
	for _, m := range earlier.Members {
		if _, stays := after.counterpart(m); !stays {
			e.Left = append(e.Left, m)
		}
	}
	if !e.AssignmentsUnread {
		e.Moved = moves(handedOver(earlier.Members, after), handedOver(e.Members, before))
	}
}

// onlyStatic reports that static members came or went, and that nothing else is known to have changed.
func (e Event) onlyStatic() bool {
	return len(e.Restarted)+len(e.Away) > 0 && len(e.Joined)+len(e.Left)+len(e.Moved) == 0
}

func moves(lost, gained map[kafka.TopicPartition][]*kafka.Member) (moved []Move) {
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
			moved = append(moved, move)
		}
	}
	return moved
}

// handedOver lists, by partition, the members that have it in one state and not in the other.
func handedOver(in []kafka.Member, notIn memberIndex) map[kafka.TopicPartition][]*kafka.Member {
	holders := map[kafka.TopicPartition][]*kafka.Member{}
	for i, m := range in {
		other, _ := notIn.counterpart(m)
		for _, p := range m.Assigned {
			if _, kept := slices.BinarySearchFunc(other.Assigned, p, kafka.TopicPartition.Compare); !kept {
				holders[p] = append(holders[p], &in[i])
			}
		}
	}
	return holders
}
