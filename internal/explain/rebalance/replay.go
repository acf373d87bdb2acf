package rebalance

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
)

// write is a group's share of one batch. A coordinator writes each change in
// one batch, so the group makes sense only between two.
type write struct {
	at      time.Time
	records []offsetlog.Record
	offset  int64
}

// replay turns a group's records into generations.
type replay struct {
	topicNames map[string]string // by id
	last       *generation
	// No record from offset seenFrom on is unread. afterLast is the offset after last's.
	seenFrom, afterLast int64

	// The rest is the state of a KIP-848 or Streams group. Epochs are 0 until their record is seen.
	topology           []kafka.Subtopology
	members            map[string]*replayedMember
	epoch, targetEpoch int32
	// first and began are of the rebalance under way.
	first   int32
	began   time.Time
	isFirst bool
}

type replayedMember struct {
	kafka.Member
	current *offsetlog.Current
	// target is nil until its record is seen.
	target *offsetlog.Target
}

// awayEpoch is the member epoch of a static member that has left.
const awayEpoch = -2

// reconciled reports that the member has what it should have at an epoch. One that is away never
// reaches the epoch, and holds up a rebalance only if its partitions are meant to change.
func (m *replayedMember) reconciled(epoch int32) bool {
	switch {
	case m.current == nil:
		return false
	case m.current.Epoch == awayEpoch:
		return m.target == nil || maps.Equal(partitionSet(m.target.Partitions), partitionSet(m.current.Assigned))
	}
	return m.current.Epoch == epoch && m.current.State == offsetlog.Stable
}

type partitionOfID struct {
	topic       offsetlog.TopicID
	subtopology string
	partition   int32
}

func partitionSet(topics []offsetlog.Partitions) map[partitionOfID]bool {
	set := map[partitionOfID]bool{}
	for _, topic := range topics {
		for _, number := range topic.Partitions {
			set[partitionOfID{topic.TopicID, topic.Subtopology, number}] = true
		}
	}
	return set
}

// newReplay starts at the writes, which may be in the middle of a group's life.
// The members that joined earlier are those that appear without joining, and
// those present now that do not appear at all.
func newReplay(writes []write, present []kafka.Member, topicNames map[string]string) *replay {
	r := &replay{topicNames: topicNames, members: map[string]*replayedMember{}}
	joins := map[string]bool{}
	for _, w := range writes {
		for _, record := range w.records {
			if _, seen := joins[record.MemberID]; !seen && record.MemberID != "" {
				joins[record.MemberID] = record.Member != nil
				if record.Member == nil {
					r.member(record.MemberID)
				}
			}
		}
	}
	for _, m := range present {
		if !joins[m.ID] {
			r.member(m.ID).Member = m
		}
	}
	return r
}

func (r *replay) member(id string) *replayedMember {
	if r.members[id] == nil {
		r.members[id] = &replayedMember{Member: kafka.Member{ID: id}}
	}
	return r.members[id]
}

// play returns the generations that the writes complete.
func (r *replay) play(writes []write) (generations []generation) {
	for _, w := range writes {
		keep := func(g generation) {
			if r.seenFrom <= r.afterLast {
				g.unfinished = g.first - cmp.Or(r.last, new(generation)).number - 1
			}
			r.afterLast = w.offset + 1
			if r.last == nil || r.last.number != g.number || !r.last.sameOwners(g) {
				generations, r.last = append(generations, g), &g
			}
		}
		wasEmpty := len(r.members) == 0
		for _, record := range w.records {
			if record.Classic != nil {
				keep(classicGeneration(w.at, record.Classic))
			} else {
				r.apply(record, w.at, wasEmpty)
			}
		}
		if r.settled() {
			keep(r.generation(w.at))
		}
	}
	return generations
}

func classicGeneration(at time.Time, group *offsetlog.ClassicGroup) generation {
	members := make([]kafka.Member, len(group.Members))
	for i, m := range group.Members {
		members[i] = newMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, m.Subscription)
		for _, p := range m.Assignment {
			members[i].Assigned = append(members[i].Assigned, kafka.TopicPartition(p))
		}
		slices.SortFunc(members[i].Assigned, kafka.TopicPartition.Compare)
		members[i].Assigned = slices.Compact(members[i].Assigned)
	}
	number := group.Generation
	opaque := slices.ContainsFunc(group.Members, func(m offsetlog.ClassicMember) bool { return m.Assignment == nil })
	return generation{at: at, first: number, number: number, members: byID(members),
		baseline: number == 0, isFirst: number <= 1, assignmentsUnread: opaque}
}

func newMember(id string, instanceID *string, clientID, host string, topics []string) kafka.Member {
	m := kafka.Member{ID: id, ClientID: clientID, Host: strings.TrimPrefix(host, "/"), Topics: topics}
	if instanceID != nil {
		m.InstanceID = *instanceID
	}
	return m
}

func (r *replay) apply(record offsetlog.Record, at time.Time, wasEmpty bool) {
	switch m := record.Member; {
	case record.Tombstone && record.Kind == offsetlog.KindEpoch: // deleted, or classic from now on
		*r = replay{topicNames: r.topicNames, last: r.last, seenFrom: r.seenFrom, afterLast: r.afterLast,
			members: map[string]*replayedMember{}}
	case record.Tombstone && record.Kind == offsetlog.KindMember:
		delete(r.members, record.MemberID)
	case m != nil:
		r.member(record.MemberID).Member = newMember(record.MemberID, m.InstanceID, m.ClientID, m.ClientHost, m.Subscription)
	case record.Current != nil:
		r.member(record.MemberID).current = record.Current
	case record.Target != nil && r.members[record.MemberID] != nil:
		r.members[record.MemberID].target = record.Target
	case record.Topology != nil:
		r.topology = subtopologiesOf(record.Topology)
	case record.TargetEpoch != nil:
		r.targetEpoch = record.TargetEpoch.Epoch
	case record.Epoch != nil && record.Epoch.Epoch != r.epoch:
		r.epoch = record.Epoch.Epoch
		if r.began.IsZero() {
			// The first member makes epoch 1, or on newer brokers 2.
			r.first, r.began, r.isFirst = r.epoch, at, wasEmpty && r.epoch <= 2
		}
	}
}

// settled is the coordinator's own rule for Stable or Empty, but for static members that are away.
func (r *replay) settled() bool {
	for _, m := range r.members {
		if r.targetEpoch != r.epoch || !m.reconciled(r.epoch) {
			return false
		}
	}
	return r.epoch != 0
}

func (r *replay) generation(at time.Time) generation {
	g := generation{at: at, first: r.epoch, number: r.epoch}
	if !r.began.IsZero() {
		g.first, g.isFirst = r.first, r.isFirst
		if r.isFirst || r.last != nil && r.last.number+1 == r.first { // else its start may be among what is missing
			g.took = max(at.Sub(r.began), 0)
		}
		r.began = time.Time{}
	}
	for _, m := range r.members {
		member := m.Member
		member.Assigned, member.Target, member.Away = nil, nil, m.current.Epoch == awayEpoch
		member.Assigned, member.Streams = r.partitionsOf(m.current.Assigned), nil
		// Tasks mean nothing without the topology.
		g.assignmentsUnread = g.assignmentsUnread || len(member.Assigned) == 0 && len(partitionSet(m.current.Assigned)) > 0
		g.members = append(g.members, member)
	}
	g.members = byID(g.members)
	return g
}

// partitionsOf names the partitions that a member owns or, in a Streams group, that its tasks read.
func (r *replay) partitionsOf(assigned []offsetlog.Partitions) (partitions []kafka.TopicPartition) {
	var tasks []kafka.Task
	for _, some := range assigned {
		for _, number := range some.Partitions {
			if some.Subtopology != "" {
				tasks = append(tasks, kafka.Task{Subtopology: some.Subtopology, Partition: number})
			} else {
				partitions = append(partitions, kafka.TopicPartition{Topic: r.topicNames[some.TopicID.String()], Partition: number})
			}
		}
	}
	partitions = append(partitions, kafka.TaskInputs(r.topology, tasks)...)
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	return partitions
}

// subtopologiesOf keeps only what the tasks read.
func subtopologiesOf(logged *offsetlog.Topology) (all []kafka.Subtopology) {
	for _, sub := range logged.Subtopologies {
		all = append(all, kafka.Subtopology{ID: sub.ID, Sources: slices.Concat(sub.Sources, sub.RepartitionSources)})
	}
	return all
}
