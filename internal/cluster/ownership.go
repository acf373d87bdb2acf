package cluster

import (
	"cmp"
	"errors"
	"slices"

	"kwhere/kafka"
)

// Claim is one group's owners and offsets in one partition.
type Claim struct {
	kafka.TopicPartition
	// Owners has at most one member, except in a share group.
	Owners []kafka.Member
	// Target is the member that a KIP-848 group is moving the partition to, if it is.
	Target *kafka.Member
	// WaitsFor is the static member that has left, and for which the partition is kept.
	WaitsFor *kafka.Member
	// These may be [Unknown]. Committed is a share group's start offset.
	Committed, Start, End int64
	// CommitUnread says that Committed is unknown because it could not be read, and not because there is none.
	CommitUnread bool
	// ShareLag is the lag that the brokers give for a share group, if they do. It leaves out
	// the records after the start offset that were acknowledged already.
	ShareLag *int64
}

// Lag is end minus committed, or ShareLag. It is negative only if the commit is really past the end.
func (c Claim) Lag() (lag int64, known bool) {
	if c.ShareLag != nil && (c.End == Unknown || c.Committed <= c.End) {
		return *c.ShareLag, true
	}
	return c.End - c.Committed, c.End != Unknown && c.Committed != Unknown
}

// Next is the offset that the group has yet to read, or [Unknown]. That is the commit, except in a share group: the brokers
// store its start offset late, so the records after it that were acknowledged are taken to be the first ones.
func (c Claim) Next() int64 {
	if c.ShareLag != nil && c.End != Unknown {
		return max(c.Committed, c.End-*c.ShareLag)
	}
	return c.Committed
}

// Expired is the part of the lag that retention has already deleted.
func (c Claim) Expired() (offsets int64, known bool) {
	return max(c.Start-c.Next(), 0), c.Start != Unknown && c.Committed != Unknown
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
	waitsFor := map[kafka.TopicPartition]*kafka.Member{}
	subscribed := map[string]bool{}
	for i, m := range group.Members {
		for _, p := range m.Assigned {
			if m.Away {
				waitsFor[p] = &group.Members[i]
			} else {
				owners[p] = append(owners[p], m)
			}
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
		topic, _ := b.Topology.Topic(p.Topic)
		// A Streams task reads partition N of each of its topics that has one.
		if group.Type == kafka.StreamsGroup && lacksPartition(topic, p) {
			continue
		}
		claim := Claim{
			TopicPartition: p, Owners: owners[p], Target: targets[p], WaitsFor: waitsFor[p],
			Committed: OffsetOf(group.Commits, p), Start: OffsetOf(b.Start, p), End: OffsetOf(b.End, p),
		}
		// The brokers leave out, without an error, the commits in a topic that we may not describe.
		claim.CommitUnread = claim.Committed == Unknown && (group.Commits == nil || errors.Is(topic.Err, kafka.ErrDenied))
		if lag, reported := group.shareLag(p); reported {
			claim.ShareLag = &lag
		}
		ownership.Claims = append(ownership.Claims, claim)
	}
	return ownership
}

func lacksPartition(topic kafka.Topic, p kafka.TopicPartition) bool {
	return topic.Err == nil && len(topic.Partitions) > 0 && int(p.Partition) >= len(topic.Partitions)
}

func (g Group) shareLag(p kafka.TopicPartition) (lag int64, reported bool) {
	lag, reported = g.ShareLags[p]
	_, started := g.Commits[p]
	return lag, reported && started && lag >= 0
}

// Claim finds the group's claim on a partition.
func (o Ownership) Claim(p kafka.TopicPartition) (Claim, bool) {
	i, found := slices.BinarySearchFunc(o.Claims, p, func(c Claim, p kafka.TopicPartition) int { return c.Compare(p) })
	if !found {
		return Claim{}, false
	}
	return o.Claims[i], true
}

// Idle returns the members that are known to own nothing.
func (o Ownership) Idle() []kafka.Member {
	return slices.DeleteFunc(slices.Clone(o.Members), func(m kafka.Member) bool { return !o.IsIdle(m) })
}

// IsIdle reports a member that is known to own nothing.
func (g Group) IsIdle(m kafka.Member) bool {
	return len(m.Assigned) == 0 && !OnStandby(m) && m.Err == nil && !m.Away && g.ReadsPartitions() && !g.AssignmentsHidden()
}

// OnStandby reports a member of a Streams group that runs no task, but keeps copies of others' state.
func OnStandby(m kafka.Member) bool {
	return m.Streams != nil && len(m.Streams.Tasks.Active) == 0 && len(m.Streams.Tasks.Standby)+len(m.Streams.Tasks.Warmup) > 0
}

// HasTargets reports a group whose coordinator gives each member a target assignment, as under KIP-848.
func (g Group) HasTargets() bool {
	return g.Type == kafka.ConsumerGroup || g.Type == kafka.StreamsGroup
}

// IsReconciling reports a member that has not reached its target assignment.
func (g Group) IsReconciling(m kafka.Member) bool {
	return g.HasTargets() && !slices.Equal(m.Assigned, m.Target)
}

// TotalLag is a sum over a group's partitions.
type TotalLag struct {
	Offsets int64
	// Known is false without any commit to count from.
	Known bool
	// Incomplete says that the commit or the end of some partition could not be read.
	Incomplete bool
}

// TotalLag sums the lag of a group's commits.
func (b Bounds) TotalLag(group Group) (total TotalLag) {
	for p, committed := range group.Commits {
		end, hasEnd := b.End[p]
		if lag, reported := group.shareLag(p); reported {
			total.Offsets, total.Known = total.Offsets+lag, true
		} else if hasEnd {
			total.Offsets, total.Known = total.Offsets+max(end-committed, 0), true
		} else if topic, _ := b.Topology.Topic(p.Topic); !errors.Is(topic.Err, kafka.ErrNotFound) && !lacksPartition(topic, p) {
			total.Incomplete = true
		}
	}
	total.Incomplete = total.Incomplete || b.hidesCommits(group)
	return total
}

// MemberLag sums the lag of the partitions that one member owns.
func (b Bounds) MemberLag(group Group, m kafka.Member) TotalLag {
	owned := kafka.Offsets{}
	for _, p := range m.Assigned {
		if offset, ok := group.Commits[p]; ok {
			owned[p] = offset
		}
	}
	return b.TotalLag(Group{Commits: owned, ShareLags: group.ShareLags})
}

// hidesCommits reports that the group reads a topic that we may not describe. The brokers leave its commits out.
func (b Bounds) hidesCommits(group Group) bool {
	denied := func(name string) bool {
		topic, _ := b.Topology.Topic(name)
		return errors.Is(topic.Err, kafka.ErrDenied)
	}
	return errors.Is(group.Err, kafka.ErrDenied) || slices.ContainsFunc(group.Members, func(m kafka.Member) bool {
		return slices.ContainsFunc(m.Topics, denied) ||
			slices.ContainsFunc(m.Assigned, func(p kafka.TopicPartition) bool { return denied(p.Topic) })
	})
}

// MemberName is what people call a member: a static one's instance id, else its client id, or for an old consumer its id.
func MemberName(m kafka.Member) string { return cmp.Or(m.InstanceID, m.ClientID, m.ID) }
