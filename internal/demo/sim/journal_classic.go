package sim

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func classicEntry(group string, facts groupFacts, generation int32, at time.Time, members []kfake.GroupMember) entry {
	key := kmsg.GroupMetadataKey{Version: 2, Group: group}
	value := kmsg.GroupMetadataValue{Version: 3, ProtocolType: facts.protocolType, Generation: generation, CurrentStateTimestamp: at.UnixMilli()}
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
	if c.keeper == nil || c.keeper.journal == nil {
		return errors.New("past generations need Options.ConsumerOffsets")
	}
	c.keeper.mu.Lock()
	defer c.keeper.mu.Unlock()
	j := c.keeper.journal
	facts := groupFacts{protocolType: "consumer", protocol: "range", sessionTimeout: 45_000, rebalanceTimeout: 60_000}
	var members []kfake.GroupMember
	for i, g := range generations {
		if members = pastMembers(topic, g, members); len(members) > 0 {
			facts.leader = members[0].MemberID
		}
		if err := j.write(ctx, group, g.At, classicEntry(group, facts, int32(i+1), g.At, members)); err != nil {
			return fmt.Errorf("record the past of group %s: %w", group, err)
		}
	}
	j.groups[group] = groupJournal{pastGenerations: int32(len(generations))}
	return nil
}

// pastMembers gives a member a new id each time that it comes back.
func pastMembers(topic string, g Generation, before []kfake.GroupMember) []kfake.GroupMember {
	var members []kfake.GroupMember
	for _, clientID := range slices.Sorted(maps.Keys(g.Owners)) {
		m := kfake.GroupMember{
			MemberID: newMemberID(clientID), ClientID: clientID,
			SubscribedTopics: []string{topic}, Assignment: map[string][]int32{topic: g.Owners[clientID]},
		}
		if i := slices.IndexFunc(before, func(old kfake.GroupMember) bool { return old.ClientID == clientID }); i >= 0 {
			m.MemberID = before[i].MemberID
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
