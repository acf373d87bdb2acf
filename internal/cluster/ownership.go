package cluster

import (
	"cmp"
	"errors"
	"slices"

	"kwhere/kafka"
)

// Claim is one group's hold on one partition.
type Claim struct {
	kafka.TopicPartition
	// Owners has at most one member, except in a share group.
	Owners []kafka.Member
	// Target is the member that a KIP-848 group is moving the partition to, if it is.
	Target *kafka.Member
	// These may be [Unknown].
	Committed, Start, End int64
}

// Lag is end minus committed. It is negative only if the commit is really past the end.
func (c Claim) Lag() (lag int64, known bool) {
	return c.End - c.Committed, c.End != Unknown && c.Committed != Unknown
}

// Expired is the part of the lag that retention has already deleted.
func (c Claim) Expired() (offsets int64, known bool) {
	return max(c.Start-c.Committed, 0), c.Start != Unknown && c.Committed != Unknown
}

// Ownership is who reads what in a group, and how far they are.
type Ownership struct {
	Group
	// Claims are sorted.
	Claims []Claim
}

// Ownership joins a group with the bounds of its topics. A partition that
// nobody owns or has committed is there too while a member subscribes to its topic.
func (b Bounds) Ownership(group Group) Ownership {
	partitions := group.Partitions()
	owners := map[kafka.TopicPartition][]kafka.Member{}
	targets := map[kafka.TopicPartition]*kafka.Member{}
	subscribed := map[string]bool{}
	for i, m := range group.Members {
		for _, p := range m.Assigned {
			owners[p] = append(owners[p], m)
		}
		for _, p := range m.Target {
			if _, arrived := slices.BinarySearchFunc(m.Assigned, p, kafka.TopicPartition.Compare); !arrived {
				targets[p] = &group.Members[i]
			}
		}
		for _, name := range m.Topics {
			subscribed[name] = true
		}
	}
	for name := range subscribed {
		topic, _ := b.Topology.Topic(name)
		for _, p := range topic.Partitions {
			partitions = append(partitions, p.TopicPartition)
		}
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)

	ownership := Ownership{Group: group}
	for _, p := range slices.Compact(partitions) {
		ownership.Claims = append(ownership.Claims, Claim{
			TopicPartition: p, Owners: owners[p], Target: targets[p],
			Committed: OffsetOf(group.Commits, p), Start: OffsetOf(b.Start, p), End: OffsetOf(b.End, p),
		})
	}
	return ownership
}

// Claim finds the group's hold on a partition.
func (o Ownership) Claim(p kafka.TopicPartition) (Claim, bool) {
	i, found := slices.BinarySearchFunc(o.Claims, p, func(c Claim, p kafka.TopicPartition) int { return c.Compare(p) })
	if !found {
		return Claim{}, false
	}
	return o.Claims[i], true
}

// Idle returns the members that are known to own nothing.
func (o Ownership) Idle() []kafka.Member {
	if o.AssignmentsHidden() || !o.ReadsPartitions() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(o.Members), func(m kafka.Member) bool { return len(m.Assigned) > 0 || m.Err != nil })
}

// TotalLag is a sum over a group's partitions.
type TotalLag struct {
	Offsets int64
	// Known is false without any commit to count from.
	Known bool
	// Incomplete says that the end of some committed partition could not be read.
	Incomplete bool
}

// TotalLag sums the lag of a group's commits.
func (b Bounds) TotalLag(group Group) (total TotalLag) {
	for p, committed := range group.Commits {
		if end, ok := b.End[p]; ok {
			total.Offsets, total.Known = total.Offsets+max(end-committed, 0), true
		} else if topic, _ := b.Topology.Topic(p.Topic); !errors.Is(topic.Err, kafka.ErrNotFound) {
			total.Incomplete = true
		}
	}
	return total
}

// MemberName is what people call a member: a static one's instance id, else its client id, or for an old consumer its id.
func MemberName(m kafka.Member) string { return cmp.Or(m.InstanceID, m.ClientID, m.ID) }
