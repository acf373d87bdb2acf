package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// FenceProducer asks a transaction's coordinator for the next epoch, as a restarted producer does. The coordinator then
// aborts whichever transaction the id has open, but never one that is being committed. It takes Write on the id.
//
// It asks once, since a second request could fence the producer's successor. A coordinator gives the same answer
// when it begins to abort and when it is too busy to, so describe the id afterwards.
func (c *Client) FenceProducer(ctx context.Context, t Transaction) error {
	req := kmsg.NewPtrInitProducerIDRequest()
	req.TransactionalID, req.ProducerID, req.ProducerEpoch = &t.ID, t.ProducerID, t.Epoch
	// Any timeout that the broker accepts will do: the next producer brings its own.
	req.TransactionTimeoutMillis = int32(min(t.Timeout, time.Minute).Milliseconds())
	return c.atBroker(ctx, t.Coordinator, adminCall{key: kmsg.InitProducerID, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.InitProducerIDResponse](ctx, c.pool, addr, req)
		if err != nil || reply.ErrorCode == kerr.ConcurrentTransactions.Code {
			return err
		}
		return codeError(reply.ErrorCode, "Write", "transactional id "+t.ID, nil)
	}})
}

// WriteAbortMarker ends a producer's open transaction in one partition, without its coordinator. Use it only for a
// hanging transaction: for any other, the rest of the transaction can still be committed.
// The leader refuses it if the producer has written there with a later epoch.
func (c *Client) WriteAbortMarker(ctx context.Context, p Partition, producer Producer) error {
	if p.Offline() {
		return &OfflineError{p.TopicPartition}
	}
	topic := kmsg.NewWriteTxnMarkersRequestMarkerTopic()
	topic.Topic, topic.Partitions = p.Topic, []int32{p.Partition}
	marker := kmsg.NewWriteTxnMarkersRequestMarker()
	marker.ProducerID, marker.ProducerEpoch, marker.Topics = producer.ID, int16(producer.Epoch), append(marker.Topics, topic)
	marker.CoordinatorEpoch = max(producer.CoordinatorEpoch, 0) // a higher one would fence the real coordinator
	req := kmsg.NewPtrWriteTxnMarkersRequest()
	req.Markers = append(req.Markers, marker)
	return c.atBroker(ctx, p.Leader, adminCall{key: kmsg.WriteTxnMarkers, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.WriteTxnMarkersResponse](ctx, c.pool, addr, req)
		if err != nil {
			return err
		}
		if len(reply.Markers) == 0 || len(reply.Markers[0].Topics) == 0 || len(reply.Markers[0].Topics[0].Partitions) == 0 {
			return errors.New("the reply names no partition")
		}
		code := reply.Markers[0].Topics[0].Partitions[0].ErrorCode
		if code == kerr.ClusterAuthorizationFailed.Code {
			return codeError(code, "Alter (ClusterAction before Kafka 3.8)", "the cluster", nil)
		}
		return codeError(code, "Alter", "partition "+p.String(), nil)
	}})
}

// PendingCommits returns the partitions in which a listed group has a commit that waits for a transaction to end.
// A consumer that is assigned such a partition does not start to read it. It needs Kafka 3.0.
func (c *Client) PendingCommits(ctx context.Context, g Group) ([]TopicPartition, error) {
	req := kmsg.NewPtrOffsetFetchRequest()
	group := kmsg.NewOffsetFetchRequestGroup()
	group.Group = g.Name
	req.Group, req.Groups, req.RequireStable = g.Name, append(req.Groups, group), true
	reply, err := askCoordinator[*kmsg.OffsetFetchResponse](ctx, c, g.Coordinator, req)
	if err != nil {
		return nil, err
	}
	if reply.Version < batchedOffsetFetch || len(reply.Groups) == 0 {
		return nil, tooOldError(fmt.Sprintf("the brokers are too old: the pending commits of group %s need Kafka 3.0 or later", g.Name))
	}
	var pending []TopicPartition
	for _, t := range reply.Groups[0].Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == kerr.UnstableOffsetCommit.Code {
				pending = append(pending, TopicPartition{t.Topic, p.Partition})
			}
		}
	}
	return pending, groupError(reply.Groups[0].ErrorCode, g.Name, nil)
}
