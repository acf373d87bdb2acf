package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

var errGroupsMoving = errors.New("is changing brokers")

// settledGroupsAt lists a broker's groups, and fails if some may have been changing brokers meanwhile. A broker
// coordinates the groups in the partitions of __consumer_offsets that it leads. Its list silently omits those that it
// has given up or not yet taken over. So we check, before and after listing, that it leads all the partitions that the
// metadata assigns to it.
func (c *Client) settledGroupsAt(ctx context.Context, broker Broker, offsetsTopic Topic) ([]Group, error) {
	before := c.confirmLeader(ctx, broker, offsetsTopic)
	if before != nil && !errors.Is(before, errGroupsMoving) {
		return nil, before
	}
	groups, err := c.groupsAt(ctx, broker, func(Group) bool { return false })
	switch {
	case err != nil:
		return groups, err
	case before != nil:
		return groups, before
	}
	return groups, c.confirmLeader(ctx, broker, offsetsTopic)
}

// confirmLeader asks for start offsets, which only a leader gives.
func (c *Client) confirmLeader(ctx context.Context, broker Broker, offsetsTopic Topic) error {
	topic := kmsg.NewListOffsetsRequestTopic()
	topic.Topic = OffsetsTopic
	for _, p := range offsetsTopic.Partitions {
		if p.Leader == broker.ID {
			asked := kmsg.NewListOffsetsRequestTopicPartition()
			asked.Partition, asked.Timestamp = p.Partition, earliestTimestamp
			topic.Partitions = append(topic.Partitions, asked)
		}
	}
	if len(topic.Partitions) == 0 {
		return nil
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = append(req.Topics, topic)
	reply, err := ask[*kmsg.ListOffsetsResponse](ctx, c, broker.ID, req)
	if err != nil {
		return err
	}
	notLeader := []int16{kerr.NotLeaderForPartition.Code, kerr.UnknownTopicOrPartition.Code, kerr.KafkaStorageError.Code}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if slices.Contains(notLeader, p.ErrorCode) {
				return fmt.Errorf("groups may be missing: %s %w", TopicPartition{OffsetsTopic, p.Partition}, errGroupsMoving)
			}
		}
	}
	return nil
}
