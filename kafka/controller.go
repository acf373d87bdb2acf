package kafka

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// Controller is the node that manages the cluster.
type Controller struct {
	// ID is [NoBroker] if there is none or it is unknown. Under KRaft it need not be a broker's.
	ID    int32
	KRaft bool
}

// Controller finds the active controller. Under KRaft that takes Describe on the cluster.
func (c *Client) Controller(ctx context.Context) (Controller, error) {
	topology, err := c.Brokers(ctx)
	if err != nil || topology.reportedController == NoBroker {
		return Controller{ID: NoBroker}, err
	}

	partition := kmsg.NewDescribeQuorumRequestTopicPartition()
	topic := kmsg.NewDescribeQuorumRequestTopic()
	topic.Topic, topic.Partitions = "__cluster_metadata", append(topic.Partitions, partition)
	req := kmsg.NewPtrDescribeQuorumRequest()
	req.Topics = append(req.Topics, topic)
	reply, err := askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeQuorumResponse, error) {
		own := *req
		reply, err := wire.Do[*kmsg.DescribeQuorumResponse](ctx, c.pool, addr, &own)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil, nil // only KRaft has a quorum
		}
		return reply, err
	})
	if err != nil {
		return Controller{ID: NoBroker}, err
	}
	if reply == nil {
		return Controller{ID: topology.reportedController}, nil
	}

	leader, code := NoBroker, reply.ErrorCode
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if code = p.ErrorCode; code == 0 {
				leader = p.LeaderID
			}
		}
	}
	return Controller{ID: leader, KRaft: true}, refusal(code, "Describe", "the cluster", nil)
}

// MarkReassignments fills in [Partition.Adding] and [Partition.Removing], which
// Metadata lacks. It asks the controller only if some replica is out of sync.
func (c *Client) MarkReassignments(ctx context.Context, topology *Topology) error {
	if !hasShortISR(topology) || topology.reportedController == NoBroker {
		return nil
	}
	req := kmsg.NewPtrListPartitionReassignmentsRequest()
	reply, err := ask[*kmsg.ListPartitionReassignmentsResponse](ctx, c, topology.reportedController, req)
	if err != nil {
		return err
	}
	for _, t := range reply.Topics {
		topic, _ := topology.Topic(t.Topic)
		for _, p := range t.Partitions {
			if p.Partition >= 0 && int(p.Partition) < len(topic.Partitions) {
				topic.Partitions[p.Partition].Adding = p.AddingReplicas
				topic.Partitions[p.Partition].Removing = p.RemovingReplicas
			}
		}
	}
	return refusal(reply.ErrorCode, "Describe", "the cluster", reply.ErrorMessage)
}

func hasShortISR(topology *Topology) bool {
	for _, topic := range topology.Topics {
		for _, p := range topic.Partitions {
			if len(p.ISR) < len(p.Replicas) {
				return true
			}
		}
	}
	return false
}
