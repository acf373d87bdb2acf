package sim

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The records of a KIP-848 group. A key is its type i16, the group and, for
// some, the member. A value is version i16 = 0, then these in flexible form:
const (
	groupEpochKey        = 3 // epoch
	memberKey            = 5 // instance, rack, client id, host, topics, regex, rebalance timeout, assignor
	targetEpochKey       = 6 // epoch
	targetAssignmentKey  = 7 // partitions
	currentAssignmentKey = 8 // epoch, previous epoch, state i8, partitions, partitions to give up
)

// A member's states.
const (
	memberStable = iota
	memberRevoking
	memberWaiting
)

type (
	describedGroup  = kmsg.ConsumerGroupDescribeResponseGroup
	describedMember = kmsg.ConsumerGroupDescribeResponseGroupMember
	topicPartitions = kmsg.AssignmentTopicPartition
)

type memberEpochs struct{ current, previous int32 }

func (j *journal) describe(ctx context.Context, group string) (describedGroup, error) {
	resp, err := (&kmsg.ConsumerGroupDescribeRequest{Groups: []string{group}}).RequestWith(ctx, j.client)
	if err != nil {
		return describedGroup{}, err
	}
	if len(resp.Groups) != 1 {
		return describedGroup{}, fmt.Errorf("group %s was not described", group)
	}
	return resp.Groups[0], kerr.ErrorForCode(resp.Groups[0].ErrorCode)
}

// incrementalEntries lists the records in the order that a coordinator writes them.
func incrementalEntries(g describedGroup, rebalanceTimeout int32, before map[string]memberEpochs) ([]entry, map[string]memberEpochs) {
	slices.SortFunc(g.Members, func(a, b describedMember) int { return cmp.Compare(a.MemberID, b.MemberID) })
	var members, targets, currents []entry
	after := map[string]memberEpochs{}
	for _, m := range g.Members {
		epochs := before[m.MemberID]
		if epochs.current != m.MemberEpoch {
			epochs = memberEpochs{m.MemberEpoch, epochs.current}
		}
		after[m.MemberID] = epochs
		members = append(members, flexibleEntry(memberKey, memberFields(m, rebalanceTimeout, g.AssignorName), g.Group, m.MemberID))
		targets = append(targets,
			flexibleEntry(targetAssignmentKey, appendPartitions(nil, m.TargetAssignment.TopicPartitions), g.Group, m.MemberID))
		currents = append(currents, flexibleEntry(currentAssignmentKey, currentFields(m, epochs), g.Group, m.MemberID))
	}
	if len(g.Members) == 0 {
		g.AssignmentEpoch = g.Epoch // as in Kafka; kfake leaves it behind
	}
	targetEpoch := flexibleEntry(targetEpochKey, kbin.AppendInt32(nil, g.AssignmentEpoch), g.Group)
	return slices.Concat(members, []entry{epochEntry(g.Group, g.Epoch)}, targets, []entry{targetEpoch}, currents), after
}

// withSkippedEpochs adds the epochs that passed between two looks, each of which a coordinator writes.
func withSkippedEpochs(changed []entry, group string, before, now int32) []entry {
	var skipped []entry
	for epoch := before + 1; epoch < now; epoch++ {
		skipped = append(skipped, epochEntry(group, epoch))
	}
	key := epochEntry(group, now).key
	return slices.Insert(changed, max(slices.IndexFunc(changed, func(e entry) bool { return bytes.Equal(e.key, key) }), 0), skipped...)
}

func epochEntry(group string, epoch int32) entry {
	return flexibleEntry(groupEpochKey, kbin.AppendInt32(nil, epoch), group)
}

const noTags = 0

func flexibleEntry(keyType int16, fields []byte, names ...string) entry {
	key := kbin.AppendInt16(nil, keyType)
	for _, name := range names {
		key = kbin.AppendString(key, name)
	}
	return entry{key, slices.Concat([]byte{0, 0}, fields, []byte{noTags})}
}

func memberFields(m describedMember, rebalanceTimeout int32, assignor string) []byte {
	b := kbin.AppendCompactNullableString(nil, m.InstanceID)
	b = kbin.AppendCompactNullableString(b, m.RackID)
	b = kbin.AppendCompactString(b, m.ClientID)
	b = kbin.AppendCompactString(b, m.ClientHost)
	b = kbin.AppendCompactArrayLen(b, len(m.SubscribedTopics))
	for _, topic := range m.SubscribedTopics {
		b = kbin.AppendCompactString(b, topic)
	}
	b = kbin.AppendCompactNullableString(b, m.SubscribedTopicRegex)
	b = kbin.AppendInt32(b, rebalanceTimeout)
	return kbin.AppendCompactString(b, assignor)
}

func currentFields(m describedMember, epochs memberEpochs) []byte {
	current, target := m.Assignment.TopicPartitions, m.TargetAssignment.TopicPartitions
	leaving := without(current, target)
	state := int8(memberStable)
	if len(leaving) > 0 {
		state = memberRevoking
	} else if len(without(target, current)) > 0 {
		state = memberWaiting
	}
	b := kbin.AppendInt8(kbin.AppendInt32(kbin.AppendInt32(nil, epochs.current), epochs.previous), state)
	return appendPartitions(appendPartitions(b, without(current, leaving)), leaving)
}

func without(all, excluded []topicPartitions) []topicPartitions {
	var rest []topicPartitions
	for _, t := range all {
		t.Partitions = slices.DeleteFunc(slices.Clone(t.Partitions), func(p int32) bool {
			return slices.ContainsFunc(excluded, func(e topicPartitions) bool {
				return e.TopicID == t.TopicID && slices.Contains(e.Partitions, p)
			})
		})
		if len(t.Partitions) > 0 {
			rest = append(rest, t)
		}
	}
	return rest
}

// appendPartitions sorts, so that an unchanged assignment gives the same bytes.
func appendPartitions(b []byte, topics []topicPartitions) []byte {
	slices.SortFunc(topics, func(a, b topicPartitions) int { return bytes.Compare(a.TopicID[:], b.TopicID[:]) })
	b = kbin.AppendCompactArrayLen(b, len(topics))
	for _, t := range topics {
		b = kbin.AppendCompactArrayLen(kbin.AppendUuid(b, t.TopicID), len(t.Partitions))
		for _, p := range slices.Sorted(slices.Values(t.Partitions)) {
			b = kbin.AppendInt32(b, p)
		}
		b = append(b, noTags)
	}
	return b
}
