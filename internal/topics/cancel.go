package topics

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Cancel plans to stop a topic's moves, in some partitions or in all, and to clear their throttle.
func Cancel(ctx context.Context, c *cluster.Cluster, name string, numbers []int32) (*change.Plan, error) {
	topic, _, moves, err := topicWithMoves(ctx, c, name)
	if err != nil {
		return nil, err
	}
	partitions, err := cluster.ChoosePartitions(topic, numbers...)
	if err != nil {
		return nil, err
	}
	plan := change.New(c, "Cancel the reassignment of topic %s", name)
	var stopping []int32
	for _, p := range partitions {
		if move, moving := moves[p.Partition]; moving {
			stopping = append(stopping, p.Partition)
			plan.AddStep(p.String(), "moving to "+human.IDs(move.To()), human.IDs(move.From()))
		}
	}
	if lists, _ := throttledReplicas(ctx, c, name); len(stopping) > 0 && lists.brokers() != nil || lists.without(moves).brokers() != nil {
		plan.AddStep("throttle", "set", "cleared")
	}
	if len(plan.Steps) == 0 {
		plan.Needless = "There is no move to cancel."
		return plan, nil
	}
	plan.Destructive = len(stopping) > 0
	if plan.Destructive {
		plan.Warnf("What was copied is thrown away. Partitions that have arrived stay where they are.")
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) { return cancel(ctx, c, name, stopping, moves) })
	return plan, nil
}

// cancel stops the moves, waits until each partition is on its old replicas or turns out to have arrived, and clears the throttle.
func cancel(ctx context.Context, c *cluster.Cluster, name string, numbers []int32, moves map[int32]kafka.Move) (string, error) {
	if len(numbers) == 0 {
		return unthrottle(ctx, c, name)
	}
	if err := checkMovesUnchanged(ctx, c, name, numbers, moves); err != nil {
		return "", err
	}
	if err := c.Kafka.CancelMoves(ctx, name, numbers); err != nil {
		return "", change.MaybePartial(err, len(numbers))
	}
	var arrived []kafka.TopicPartition
	err := change.ReadBack(ctx, c, func() error {
		topic, _, running, err := topicWithMoves(ctx, c, name)
		if err != nil {
			return err
		}
		arrived = nil
		for _, p := range topic.Partitions {
			switch _, moving := running[p.Partition]; {
			case !slices.Contains(numbers, p.Partition):
			case moving || !sameBrokers(p.Replicas, moves[p.Partition].From()) && !sameBrokers(p.Replicas, moves[p.Partition].To()):
				return fmt.Errorf("%s is still moving", p)
			case !sameBrokers(p.Replicas, moves[p.Partition].From()):
				arrived = append(arrived, p.TopicPartition)
			}
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("Cancelled the move of %s.", human.Plural(len(numbers)-len(arrived), "partition"))
	if len(arrived) > 0 {
		result += fmt.Sprintf(" Too late for %s.", change.Some(arrived))
	}
	return unthrottleAfter(ctx, c, name, result)
}
