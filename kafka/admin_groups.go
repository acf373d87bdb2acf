package kafka

import (
	"context"
	"errors"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// SetCommits writes the commits of a group without members, and creates the
// group if need be. They carry no leader epoch: with a wrong one, a Java
// consumer would suspect truncation and go back to that epoch's end.
func (c *Client) SetCommits(ctx context.Context, group string, offsets Offsets) error {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group = group
	for topic, numbers := range numbersByTopic(offsets.partitions()) {
		t := kmsg.NewOffsetCommitRequestTopic()
		t.Topic = topic
		for _, number := range numbers {
			p := kmsg.NewOffsetCommitRequestTopicPartition()
			p.Partition, p.Offset, p.LeaderEpoch, p.Metadata = number, offsets[TopicPartition{topic, number}], -1, new("")
			t.Partitions = append(t.Partitions, p)
		}
		req.Topics = append(req.Topics, t)
	}
	return c.atCoordinator(ctx, group, adminCall{key: kmsg.OffsetCommit, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.OffsetCommitResponse](ctx, c.pool, addr, req)
		if err != nil {
			return err
		}
		var failures []error
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				failures = append(failures, commitError(p.ErrorCode, group, TopicPartition{t.Topic, p.Partition}))
			}
		}
		return Partial(failures...)
	}})
}

func commitError(code int16, group string, p TopicPartition) error {
	switch code {
	case kerr.TopicAuthorizationFailed.Code, kerr.UnknownTopicOrPartition.Code:
		return partitionError(code, "Read", p, nil)
	case kerr.UnknownMemberID.Code, kerr.IllegalGeneration.Code, kerr.RebalanceInProgress.Code, kerr.GroupSubscribedToTopic.Code:
		return codeError(code, "Read", "group "+group, new("it has members, which must stop first"))
	}
	return codeError(code, "Read", "group "+group, nil)
}

// DeleteCommits removes some of a group's commits. It needs [FeatureCommitDeletion].
func (c *Client) DeleteCommits(ctx context.Context, group string, partitions []TopicPartition) error {
	req := &kafkago.OffsetDeleteRequest{GroupID: group, Topics: map[string][]int{}}
	for _, p := range partitions {
		req.Topics[p.Topic] = append(req.Topics[p.Topic], int(p.Partition))
	}
	return c.atCoordinator(ctx, group, adminCall{key: kmsg.OffsetDelete, send: func(addr string) error {
		reply, err := c.pool.Client(addr).OffsetDelete(ctx, req)
		if err != nil {
			return err
		}
		if reply.Error != nil {
			return fromKafkaGo(reply.Error, "Delete", "group "+group)
		}
		var failures []error
		for topic, results := range reply.Topics {
			for _, result := range results {
				code, _ := errors.AsType[kafkago.Error](result.Error)
				failures = append(failures, commitError(int16(code), group, TopicPartition{topic, int32(result.Partition)}))
			}
		}
		return Partial(failures...)
	}})
}

// DeleteGroup deletes a group without members, and its commits.
func (c *Client) DeleteGroup(ctx context.Context, group string) error {
	return c.atCoordinator(ctx, group, adminCall{key: kmsg.DeleteGroups, send: func(addr string) error {
		reply, err := c.pool.Client(addr).DeleteGroups(ctx, &kafkago.DeleteGroupsRequest{GroupIDs: []string{group}})
		if err != nil {
			return err
		}
		return fromKafkaGo(reply.Errors[group], "Delete", "group "+group)
	}})
}

func (c *Client) atCoordinator(ctx context.Context, group string, call adminCall) error {
	return c.sendFollowingMoves(ctx, call, func() (Broker, error) {
		reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kafkago.FindCoordinatorResponse, error) {
			req := &kafkago.FindCoordinatorRequest{Key: group, KeyType: kafkago.CoordinatorKeyTypeConsumer}
			return c.pool.Client(addr).FindCoordinator(ctx, req)
		})
		if err != nil {
			return Broker{}, err
		}
		if reply.Error != nil {
			return Broker{}, fromKafkaGo(reply.Error, "Describe", "group "+group)
		}
		return c.broker(ctx, int32(reply.Coordinator.NodeID))
	})
}
