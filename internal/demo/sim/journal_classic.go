package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func classicEntry(group string, facts groupInfo, generation int32, at time.Time, members []kfake.GroupMember) entry {
	key := kmsg.GroupMetadataKey{Version: 2, Group: group}
	value := kmsg.GroupMetadataValue{
		Version: 3, ProtocolType: facts.protocolType, Generation: generation, CurrentStateTimestamp: at.UnixMilli(),
	}
	if len(members) > 0 {
		value.Protocol, value.Leader = &facts.protocol, &facts.leader
	}
	for _, m := range members {
		member := kmsg.GroupMetadataValueMember{
			MemberID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, ClientHost: clientHost,
			RebalanceTimeoutMillis: facts.rebalanceTimeout, SessionTimeoutMillis: facts.sessionTimeout,
		}
		if facts.protocolType == "consumer" {
			member.Subscription = (&kmsg.ConsumerMemberMetadata{Topics: m.SubscribedTopics}).AppendTo(nil)
			member.Assignment = classicAssignment(m.Assignment)
		}
		value.Members = append(value.Members, member)
	}
	return entry{key.AppendTo(nil), value.AppendTo(nil)}
}

func classicAssignment(owned map[string][]int32) []byte {
	var assignment kmsg.ConsumerMemberAssignment
	for _, topic := range slices.Sorted(maps.Keys(owned)) {
		assignment.Topics = append(assignment.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: topic, Partitions: owned[topic]})
	}
	return assignment.AppendTo(nil)
}

// Generation is how a rebalance of a classic group ended.
type Generation struct {
	At     time.Time
	Owners map[string][]int32 // partitions by client id; none if the group became empty
}

// RecordPast writes generations of a range-assigned group on one topic into
// __consumer_offsets, numbered from 1. Call it before the group's first member
// joins: live generations then follow on. It needs Options.ConsumerOffsets.
func (c *Cluster) RecordPast(ctx context.Context, group, topic string, generations []Generation) error {
	return c.recordPast(ctx, group, topic, generations, func() ([]kfake.GroupMember, error) { return nil, nil })
}

// ContinuePast is RecordPast for a group that has never stopped. join must start the
// clients of the last generation, which are then on record under their live member ids.
func (c *Cluster) ContinuePast(ctx context.Context, group, topic string, generations []Generation, join func(context.Context) error) error {
	return c.recordPast(ctx, group, topic, generations, func() ([]kfake.GroupMember, error) {
		if err := join(ctx); err != nil {
			return nil, err
		}
		return c.awaitMembers(ctx, group, len(generations[len(generations)-1].Owners))
	})
}

func (c *Cluster) recordPast(ctx context.Context, group, topic string,
	generations []Generation, present func() ([]kfake.GroupMember, error)) error {
	if c.syncer == nil || c.syncer.journal == nil || len(generations) == 0 {
		return errors.New("a past needs a generation, and Options.ConsumerOffsets")
	}
	c.syncer.mu.Lock() // nothing live may be written before the past
	defer c.syncer.mu.Unlock()
	members, err := present()
	if err != nil {
		return err
	}
	j, entries := c.syncer.journal, make([]entry, len(generations))
	j.groups[group] = groupJournal{generation: int32(len(generations)), awaited: len(members)}
	facts := groupInfo{protocolType: "consumer", protocol: "range", sessionTimeout: 45_000, rebalanceTimeout: 60_000}
	for i, g := range slices.Backward(generations) {
		members = pastMembers(topic, g, members)
		if len(members) > 0 {
			facts.leader = members[0].MemberID
		}
		entries[i] = classicEntry(group, facts, int32(i+1), g.At, members)
	}
	for i, g := range generations {
		if err := j.write(ctx, group, g.At, entries[i]); err != nil {
			return fmt.Errorf("record the past of group %s: %w", group, err)
		}
	}
	return nil
}

func (c *Cluster) awaitMembers(ctx context.Context, group string, count int) ([]kfake.GroupMember, error) {
	for {
		var info *kfake.GroupInfo
		if err := c.locked(func() error { info = c.Kafka.GroupInfo(group); return nil }); err != nil {
			return nil, err
		}
		if info != nil && len(info.Members) >= count {
			return info.Members, nil
		}
		if !wait.Sleep(ctx, 5*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

// pastMembers gives a member the id that it has in the next generation, or a new one if it leaves.
func pastMembers(topic string, g Generation, next []kfake.GroupMember) []kfake.GroupMember {
	var members []kfake.GroupMember
	for _, clientID := range slices.Sorted(maps.Keys(g.Owners)) {
		m := kfake.GroupMember{
			MemberID: newMemberID(clientID), ClientID: clientID,
			SubscribedTopics: []string{topic}, Assignment: map[string][]int32{topic: g.Owners[clientID]},
		}
		if i := slices.IndexFunc(next, func(later kfake.GroupMember) bool { return later.ClientID == clientID }); i >= 0 {
			m.MemberID = next[i].MemberID
		}
		members = append(members, m)
	}
	return members
}

func newMemberID(clientID string) string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // never fails
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", clientID, id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}
