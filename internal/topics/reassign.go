package topics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Placement says where a topic's replicas should be.
type Placement struct {
	Brokers []int32
	// Partitions, if given, get exactly Brokers, in that order. Otherwise all are spread over them.
	Partitions []int32
	// Replicas changes the replication factor of a spread; 0 keeps it.
	Replicas int
	// Throttle is in bytes a second for each broker; 0 is no limit.
	Throttle int64
}

// Reassign plans to move a topic's replicas. Moves that are under way to the
// same brokers are kept, so an interrupted command can be repeated.
func Reassign(ctx context.Context, c *cluster.Cluster, name string, placement Placement) (*MovePlan, error) {
	topic, topology, moves, err := topicWithMoves(ctx, c, name)
	if err != nil {
		return nil, err
	}
	targets, err := placement.targets(topic, topology, moves)
	if err != nil {
		return nil, err
	}
	part, err := planMoves(ctx, c, topic, topology, moves, targets, placement.Throttle)
	if err != nil {
		return nil, err
	}
	return joinMoves(c, []*topicMoves{part}), nil
}

// topicWithMoves reads a topic and those of its partitions that are moving, by number.
func topicWithMoves(ctx context.Context, c *cluster.Cluster, name string) (kafka.Topic, kafka.Topology, map[int32]kafka.Move, error) {
	var all []kafka.Move
	err := c.Kafka.Supports(ctx, kafka.FeatureReassignments)
	if err == nil {
		all, err = c.Kafka.Moves(ctx)
	}
	if err != nil {
		return kafka.Topic{}, kafka.Topology{}, nil, err
	}
	moves := map[int32]kafka.Move{}
	for _, move := range all {
		if move.Topic == name {
			moves[move.Partition] = move
		}
	}
	topic, topology, err := c.LiveTopic(ctx, name)
	return topic, topology, moves, err
}

// targets returns the replicas that each partition should have. A spread starts from where running moves will end.
func (p Placement) targets(topic kafka.Topic, topology kafka.Topology, moves map[int32]kafka.Move) (map[int32][]int32, error) {
	brokers, err := p.brokers(topology)
	if err != nil {
		return nil, err
	}
	partitions, err := cluster.ChoosePartitions(topic, p.Partitions...)
	if err != nil {
		return nil, err
	}
	targets := map[int32][]int32{}
	if len(p.Partitions) > 0 {
		for _, partition := range partitions {
			targets[partition.Partition] = p.Brokers
		}
		return targets, nil
	}
	current := make([][]int32, len(partitions))
	for i, partition := range partitions {
		current[i] = partition.Replicas
		if move, moving := moves[partition.Partition]; moving {
			current[i] = move.To()
		}
		if p.Replicas == 0 && len(current[i]) > len(brokers) {
			return nil, fmt.Errorf("%s has %d replicas, which do not fit on %s: name more brokers, or fewer replicas",
				partition, len(current[i]), human.Plural(len(brokers), "broker"))
		}
	}
	for i, replicas := range spread(current, brokers, p.Replicas) {
		targets[int32(i)] = replicas
	}
	return targets, nil
}

func (p Placement) brokers(topology kafka.Topology) (brokers []kafka.Broker, err error) {
	switch {
	case len(p.Brokers) == 0:
		return nil, change.InputErrorf("name the brokers to move to")
	case p.Replicas < 0 || p.Replicas > len(p.Brokers) || len(p.Partitions) > 0 && p.Replicas > 0 && p.Replicas != len(p.Brokers):
		return nil, change.InputErrorf("%s cannot be placed on %s",
			human.Plural(p.Replicas, "replica"), human.Plural(len(p.Brokers), "broker"))
	}
	for i, id := range p.Brokers {
		broker, alive := topology.Broker(id)
		if slices.Contains(p.Brokers[:i], id) {
			return nil, change.InputErrorf("broker %d is named twice", id)
		}
		if !alive {
			return nil, fmt.Errorf("broker %d is not among the live brokers", id)
		}
		brokers = append(brokers, broker)
	}
	return brokers, nil
}

func warnOfCopying(
	ctx context.Context, p *change.Plan, c *cluster.Cluster, topic kafka.Topic,
	topology kafka.Topology, moves []kafka.Move, throttled bool,
) {
	dirs, _ := c.Kafka.LogDirs(ctx, topology.Brokers, topic) // the plan is valid without sizes
	sizes := cluster.Sizes(topology, dirs)
	var bytes int64
	fewest := topic.ReplicationFactor()
	var offline []kafka.TopicPartition
	for _, move := range moves {
		bytes += sizes[move.TopicPartition] * int64(len(move.Adding))
		fewest = min(fewest, len(move.To()))
		if topic.Partitions[move.Partition].Offline() {
			offline = append(offline, move.TopicPartition)
		}
	}
	switch {
	case bytes > 0 && throttled:
		p.Warnf("About %s will be copied.", human.Bytes(bytes))
	case bytes > 0:
		p.Warnf("About %s will be copied, with no throttle.", human.Bytes(bytes))
	}
	if len(offline) > 0 {
		p.Warnf("Without a leader to copy from, these will wait: %s.", change.Some(offline))
	}
	if fewest < topic.ReplicationFactor() {
		p.Warnf("The number of replicas falls from %d to %d.", topic.ReplicationFactor(), fewest)
		minimums, _ := c.Kafka.MinISR(ctx, topic.Name)
		warnOfMinISR(p, strconv.Itoa(minimums[topic.Name]), fewest)
	}
}

// start sets the throttle and then starts the moves. If that is known to have failed, it clears the throttle again.
func start(ctx context.Context, c *cluster.Cluster, topic string, targets map[int32][]int32, limit *throttle) error {
	var err error
	if limit != nil {
		err = limit.set(ctx, c, topic)
	}
	if err == nil && len(targets) > 0 {
		err = change.MaybePartial(c.Kafka.Reassign(ctx, topic, targets), len(targets))
	}
	if err == nil || limit == nil || errors.Is(err, kafka.ErrReadOnly) {
		return err
	}
	if !errors.Is(err, kafka.ErrUncertain) {
		if _, clearErr := unthrottle(ctx, c, topic); clearErr == nil {
			return err
		}
	}
	return fmt.Errorf("%w; a throttle may be left, which %s clears", err, watchCommand(topic))
}

func without(ids, others []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(others, id) })
}

func sameBrokers(a, b []int32) bool { return len(a) == len(b) && len(without(a, b)) == 0 }
