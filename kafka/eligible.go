package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// EligibleLeaders are the replicas outside a partition's ISR that the controller may still elect.
// Kafka keeps them from 4.0 on, where it also lets an ISR become empty.
type EligibleLeaders struct {
	// Safe replicas have every committed record.
	Safe []int32
	// LastKnown replicas were safe until their broker stopped uncleanly, so they may lack the newest records.
	LastKnown []int32
}

// EligibleLeaders reads those of the topics' partitions that have any. On older brokers none has.
func (c *Client) EligibleLeaders(ctx context.Context, topics ...string) (map[TopicPartition]EligibleLeaders, error) {
	eligible := map[TopicPartition]EligibleLeaders{}
	var failures []error
	var cursor *kmsg.DescribeTopicPartitionsRequestCursor
	for more := len(topics) > 0; more; { // a request without topics asks for all
		reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeTopicPartitionsResponse, error) {
			req := kmsg.NewPtrDescribeTopicPartitionsRequest()
			req.Cursor = cursor
			for _, name := range topics {
				topic := kmsg.NewDescribeTopicPartitionsRequestTopic()
				topic.Topic = name
				req.Topics = append(req.Topics, topic)
			}
			reply, err := wire.Do[*kmsg.DescribeTopicPartitionsResponse](ctx, c.pool, addr, req)
			if errors.Is(err, errors.ErrUnsupported) {
				return nil, nil // an answer, and no reason to ask the next broker
			}
			return reply, err
		})
		if reply == nil {
			return nil, err
		}
		for _, t := range reply.Topics {
			failures = append(failures, codeError(t.ErrorCode, "Describe", "topic "+stringOrEmpty(t.Topic), nil))
			for _, p := range t.Partitions {
				if len(p.EligibleLeaderReplicas)+len(p.LastKnownELR) > 0 {
					which := TopicPartition{stringOrEmpty(t.Topic), p.Partition}
					eligible[which] = EligibleLeaders{p.EligibleLeaderReplicas, p.LastKnownELR}
				}
			}
		}
		more = reply.NextCursor != nil
		if more {
			cursor = &kmsg.DescribeTopicPartitionsRequestCursor{Topic: reply.NextCursor.Topic, Partition: reply.NextCursor.Partition}
		}
	}
	return eligible, Partial(failures...)
}
