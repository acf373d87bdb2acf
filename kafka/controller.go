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

// Controller is the node that manages the cluster.
type Controller struct {
	// ID is [NoBroker] if there is none or it is unknown. Under KRaft it need not be a broker's.
	ID    int32
	KRaft bool
}

// Controller finds the active controller. Under KRaft that takes Describe on the cluster.
//
// [NoBroker] with a nil error says that the cluster has none. The brokers then keep reporting the last leaders and ISRs
// that they know, even if those brokers have died since.
func (c *Client) Controller(ctx context.Context) (Controller, error) {
	start := time.Now()
	topology, err := c.Brokers(ctx)
	if err != nil {
		return Controller{ID: NoBroker}, err
	}
	return c.ControllerOf(ctx, topology, time.Since(start))
}

// ControllerOf is Controller with one request less, for a topology that has just been read. That took readIn, which
// tells how slow the brokers are to reach.
func (c *Client) ControllerOf(ctx context.Context, topology Topology, readIn time.Duration) (Controller, error) {
	if topology.reportedController == NoBroker {
		return Controller{ID: NoBroker}, nil
	}

	// A broker forwards this request, and holds it for a minute while it knows no controller.
	limited, cancel := context.WithTimeout(ctx, c.controllerTimeout()+2*readIn)
	defer cancel()
	reply, err := c.describeQuorum(limited)
	none := Controller{ID: NoBroker, KRaft: true}
	switch {
	case errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil:
		return none, c.otherCauseOfTimeout(ctx)
	case err != nil:
		return Controller{ID: NoBroker}, err
	case reply == nil:
		return Controller{ID: topology.reportedController}, nil
	}

	code := reply.ErrorCode
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			code = p.ErrorCode
			if code == 0 && hasMajority(p) {
				return Controller{ID: p.LeaderID, KRaft: true}, nil
			}
		}
	}
	err = codeError(code, "Describe", "the cluster", nil)
	if hasCode(err, kerr.NotLeaderForPartition, kerr.NotController, kerr.RequestTimedOut) {
		return none, nil
	}
	return none, err
}

// controllerTimeout is how long a request that a broker passes on to the controller may take.
func (c *Client) controllerTimeout() time.Duration { return max(c.pool.Timeout()/4, 2*time.Second) }

// otherCauseOfTimeout checks whether a forwarded request timed out because the brokers are unreachable or throttle us.
// It returns nil if the only explanation left is that there is no controller.
func (c *Client) otherCauseOfTimeout(ctx context.Context) error {
	if _, err := c.Brokers(ctx); err != nil {
		return err
	}
	for _, delay := range c.Delays() {
		if delay.Cause == RequestQuota {
			return fmt.Errorf("the controller could not be asked in time. %s", delay)
		}
	}
	return nil
}

// describeQuorum returns nil for a cluster with ZooKeeper, which has no quorum.
func (c *Client) describeQuorum(ctx context.Context) (*kmsg.DescribeQuorumResponse, error) {
	return askAny(ctx, c, func(ctx context.Context, addr string) (*kmsg.DescribeQuorumResponse, error) {
		topic := kmsg.NewDescribeQuorumRequestTopic()
		topic.Topic, topic.Partitions = "__cluster_metadata", append(topic.Partitions, kmsg.NewDescribeQuorumRequestTopicPartition())
		req := kmsg.NewPtrDescribeQuorumRequest()
		req.Topics = append(req.Topics, topic)
		reply, err := wire.Do[*kmsg.DescribeQuorumResponse](ctx, c.pool, addr, req)
		if errors.Is(err, errors.ErrUnsupported) {
			return nil, nil
		}
		return reply, err
	})
}

// hasMajority reports whether most voters still fetch from the quorum's leader. A leader without a majority can commit
// nothing, but it keeps answering: for some seconds, and in older releases for ever.
//
// All fetch times are on the leader's clock, or -1 if unknown. The leader's own is the time of the reply.
func hasMajority(quorum kmsg.DescribeQuorumResponseTopicPartition) bool {
	var now int64
	for _, voter := range quorum.CurrentVoters {
		now = max(now, voter.LastFetchTimestamp)
	}
	silent := 0
	for _, voter := range quorum.CurrentVoters {
		if voter.LastFetchTimestamp > 0 && now-voter.LastFetchTimestamp > QuorumSilence.Milliseconds() {
			silent++
		}
	}
	return silent == 0 || 2*silent < len(quorum.CurrentVoters)
}

// MarkReassignments fills in [Partition.Adding] and [Partition.Removing], which
// Metadata lacks. It asks the controller only if some replica is out of sync.
func (c *Client) MarkReassignments(ctx context.Context, topology *Topology) error {
	if !hasShortISR(topology) || topology.reportedController == NoBroker {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, c.controllerTimeout())
	defer cancel()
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
	return codeError(reply.ErrorCode, "Describe", "the cluster", reply.ErrorMessage)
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
