package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// SupportsShareResets is [Client.Supports] for [Client.SetShareOffsets].
func (c *Client) SupportsShareResets(ctx context.Context) error {
	supported, err := askAny(ctx, c, func(ctx context.Context, addr string) (bool, error) {
		_, err := c.pool.Version(ctx, addr, kmsg.AlterShareGroupOffsets)
		if errors.Is(err, errors.ErrUnsupported) {
			return false, nil
		}
		return true, err
	})
	if err == nil && !supported {
		return tooOldError("the brokers are too old: resetting a share group needs Kafka 4.1 or later")
	}
	return err
}

// SetShareOffsets sets the start offsets of a share group without members. In those partitions the group forgets what it
// has acknowledged, and how often each record was delivered. With -1 it starts where share.auto.offset.reset says.
func (c *Client) SetShareOffsets(ctx context.Context, group string, offsets Offsets) error {
	req := kmsg.NewPtrAlterShareGroupOffsetsRequest()
	req.GroupID = group
	for topic, numbers := range numbersByTopic(offsets.partitions()) {
		t := kmsg.NewAlterShareGroupOffsetsRequestTopic()
		t.Topic = topic
		for _, number := range numbers {
			p := kmsg.NewAlterShareGroupOffsetsRequestTopicPartition()
			p.Partition, p.StartOffset = number, offsets[TopicPartition{topic, number}]
			t.Partitions = append(t.Partitions, p)
		}
		req.Topics = append(req.Topics, t)
	}
	return c.atCoordinator(ctx, group, adminCall{key: kmsg.AlterShareGroupOffsets, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.AlterShareGroupOffsetsResponse](ctx, c.pool, addr, req)
		switch {
		case err != nil:
			return err
		case reply.ErrorCode == kerr.NonEmptyGroup.Code:
			return codeError(reply.ErrorCode, "Read", "group "+group, new("it has members, which must stop first"))
		case reply.ErrorCode != 0:
			return codeError(reply.ErrorCode, "Read", "group "+group, reply.ErrorMessage)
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
