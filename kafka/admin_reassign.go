package kafka

import (
	"context"
	"maps"
	"slices"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// Move is a partition's reassignment under way.
type Move struct {
	TopicPartition
	// Replicas holds the old and the new ones together.
	Replicas, Adding, Removing []int32
}

// From returns the replicas that a cancellation leaves.
func (m Move) From() []int32 { return m.without(m.Adding) }

// To returns the replicas that the move ends with.
func (m Move) To() []int32 { return m.without(m.Removing) }

func (m Move) without(ids []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(m.Replicas), func(id int32) bool { return slices.Contains(ids, id) })
}

// Moves asks the controller for every reassignment under way, sorted. It needs [FeatureReassignments].
func (c *Client) Moves(ctx context.Context) ([]Move, error) {
	var moves []Move
	err := c.atController(ctx, adminCall{key: kmsg.ListPartitionReassignments, onlyReads: true, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.ListPartitionReassignmentsResponse](ctx, c.pool, addr, kmsg.NewPtrListPartitionReassignmentsRequest())
		if err != nil {
			return err
		}
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				moves = append(moves, Move{TopicPartition{t.Topic, p.Partition}, p.Replicas, p.AddingReplicas, p.RemovingReplicas})
			}
		}
		return codeError(reply.ErrorCode, "Describe", "the cluster", reply.ErrorMessage)
	}})
	slices.SortFunc(moves, func(a, b Move) int { return a.Compare(b.TopicPartition) })
	return moves, err
}

// Reassign starts to move a topic's partitions, by number, to other replicas.
// After a [*PartialError], those that it does not name are moving.
func (c *Client) Reassign(ctx context.Context, topic string, targets map[int32][]int32) error {
	req := &kafkago.AlterPartitionReassignmentsRequest{Topic: topic, Timeout: c.brokerTimeout()}
	for _, number := range slices.Sorted(maps.Keys(targets)) {
		assignment := kafkago.AlterPartitionReassignmentsRequestAssignment{PartitionID: int(number)}
		for _, id := range targets[number] {
			assignment.BrokerIDs = append(assignment.BrokerIDs, int(id))
		}
		req.Assignments = append(req.Assignments, assignment)
	}
	return c.atController(ctx, adminCall{key: kmsg.AlterPartitionAssignments, send: func(addr string) error {
		reply, err := c.pool.Client(addr).AlterPartitionReassignments(ctx, req)
		if err != nil {
			return err
		}
		if reply.Error != nil {
			return fromKafkaGo(reply.Error, "Alter", "the cluster")
		}
		var failures []error
		for _, result := range reply.PartitionResults {
			which := TopicPartition{topic, int32(result.PartitionID)}
			failures = append(failures, fromKafkaGo(result.Error, "Alter", "partition "+which.String()))
		}
		return Partial(failures...)
	}})
}

// CancelMoves returns some of a topic's partitions to their old replicas. One
// that has finished moving meanwhile is no error.
func (c *Client) CancelMoves(ctx context.Context, topic string, partitions []int32) error {
	t := kmsg.NewAlterPartitionAssignmentsRequestTopic()
	t.Topic = topic
	for _, number := range partitions {
		p := kmsg.NewAlterPartitionAssignmentsRequestTopicPartition()
		p.Partition = number // null replicas cancel, which kafka-go cannot send
		t.Partitions = append(t.Partitions, p)
	}
	req := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	req.Topics, req.TimeoutMillis = append(req.Topics, t), int32(c.brokerTimeout().Milliseconds())
	return c.atController(ctx, adminCall{key: kmsg.AlterPartitionAssignments, send: func(addr string) error {
		reply, err := wire.Do[*kmsg.AlterPartitionAssignmentsResponse](ctx, c.pool, addr, req)
		if err != nil {
			return err
		}
		if reply.ErrorCode != 0 {
			return codeError(reply.ErrorCode, "Alter", "the cluster", reply.ErrorMessage)
		}
		var failures []error
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				if p.ErrorCode != kerr.NoReassignmentInProgress.Code {
					failures = append(failures, partitionError(p.ErrorCode, "Alter", TopicPartition{t.Topic, p.Partition}, p.ErrorMessage))
				}
			}
		}
		return Partial(failures...)
	}})
}
