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
	layout, err := ReadArrangement(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if _, err := cluster.ChoosePartitions(layout.Topics[0], numbers...); err != nil {
		return nil, err
	}
	return Follow(c, name).Cancel(ctx, func(m kafka.Move) bool { return len(numbers) == 0 || slices.Contains(numbers, m.Partition) })
}

// Cancel plans to stop the moves of its topics that pass a test, or with nil all, and to clear their throttle.
func (r *Reassignment) Cancel(ctx context.Context, chosen func(kafka.Move) bool) (*change.Plan, error) {
	layout, err := ReadArrangement(ctx, r.c, r.topics...)
	if err != nil {
		return nil, err
	}
	plan, inScope := change.New(r.c, "Cancel the reassignment of %s", Named(r.topics)), r.scope()
	stopping := layout.SortedMoves(func(m kafka.Move) bool { return inScope(m.Topic) && (chosen == nil || chosen(m)) })
	now, _ := readThrottles(ctx, r.c, layout) // moves can be cancelled by a user who may not read them
	throttled := len(r.clearable(now)) > 0
	for _, move := range stopping {
		plan.AddStep(move.String(), "moving to "+human.IDs(move.To()), human.IDs(move.From()))
	}
	for topic := range numbersOf(stopping) {
		throttled = throttled || len(now.lists[topic].byPartition()) > 0
	}
	if throttled {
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
	if slices.ContainsFunc(stopping, func(m kafka.Move) bool { return len(m.From()) > 1 && len(m.Removing) > 0 }) {
		plan.Warnf("Kafka has not kept the replicas' old order, so a preferred leader may be another than before the move.")
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) { return r.cancel(ctx, stopping) })
	return plan, nil
}

// cancel stops the moves, waits until each partition is on its old replicas or turns out to have arrived, and clears the throttle.
func (r *Reassignment) cancel(ctx context.Context, moves []kafka.Move) (string, error) {
	if len(moves) == 0 {
		return r.unthrottle(ctx)
	}
	if err := checkMovesUnchanged(ctx, r.c, moves); err != nil {
		return "", err
	}
	numbers := numbersOf(moves)
	cancelled, err := changeEach(numbers, func(topic string, numbers []int32) error {
		return change.MaybePartial(r.c.Kafka.CancelMoves(ctx, topic, numbers), len(numbers))
	})
	if err != nil && cancelled > 0 {
		err = fmt.Errorf("%w; the moves of %s are cancelled, and their throttle is left", err, human.Plural(cancelled, "topic"))
	}
	if err != nil {
		return "", err
	}
	var arrived []kafka.TopicPartition
	err = change.ReadBack(ctx, r.c, func() (err error) {
		arrived, err = arrivedAnyway(ctx, r.c, moves)
		return err
	})
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("Cancelled the move of %s.", human.Plural(len(moves)-len(arrived), "partition"))
	if len(arrived) > 0 {
		result += fmt.Sprintf(" Too late for %s.", change.Some(arrived))
	}
	return r.unthrottleAfter(ctx, result)
}

// arrivedAnyway returns the cancelled moves that had ended. It fails while one is neither where it was nor where it was going.
func arrivedAnyway(ctx context.Context, c *cluster.Cluster, cancelled []kafka.Move) (arrived []kafka.TopicPartition, err error) {
	running, err := readMoves(ctx, c)
	if err != nil {
		return nil, err
	}
	topology, err := survivingTopics(ctx, c, namesIn(numbersOf(cancelled)))
	for _, move := range cancelled {
		_, moving := running[move.TopicPartition]
		switch p, visible := topology.Partition(move.TopicPartition); {
		case !moving && (!visible || sameBrokers(p.Replicas, move.From())):
		case !moving && sameBrokers(p.Replicas, move.To()):
			arrived = append(arrived, move.TopicPartition)
		default:
			return nil, fmt.Errorf("%s is still moving", move.TopicPartition)
		}
	}
	return arrived, err
}
