package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// TopicAccess is what the brokers allow this client on a topic that it may describe.
type TopicAccess struct {
	Read, Write bool
}

// TopicAccess asks without trying. Before Kafka 2.3 its error matches [errors.ErrUnsupported].
func (c *Client) TopicAccess(ctx context.Context, name string) (TopicAccess, error) {
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.MetadataResponse, error) {
		req := kmsg.NewPtrMetadataRequest()
		req.Topics, req.IncludeTopicAuthorizedOperations = []kmsg.MetadataRequestTopic{{Topic: &name}}, true
		return wire.Do[*kmsg.MetadataResponse](ctx, c.pool, addr, req)
	})
	if err != nil {
		return TopicAccess{}, err
	}
	if len(reply.Topics) == 0 {
		return TopicAccess{}, missingTopic(name)
	}
	topic := reply.Topics[0]
	if err := codeError(topic.ErrorCode, "Describe", "topic "+name, nil); err != nil {
		return TopicAccess{}, err
	}
	allows := func(operation kmsg.ACLOperation) bool { return topic.AuthorizedOperations&(1<<operation) != 0 }
	// Describe was just allowed, so an answer that lacks it is no answer.
	if topic.AuthorizedOperations == math.MinInt32 || !allows(kmsg.ACLOperationDescribe) {
		return TopicAccess{}, fmt.Errorf("brokers tell what is allowed from Kafka 2.3 on: %w", errors.ErrUnsupported)
	}
	return TopicAccess{Read: allows(kmsg.ACLOperationRead), Write: allows(kmsg.ACLOperationWrite)}, nil
}
