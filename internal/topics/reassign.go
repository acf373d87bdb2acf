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
	layout, err := ReadArrangement(ctx, c, name)
	if err != nil {
		return nil, err
	}
	targets, err := placement.targets(layout.Topics[0], layout)
	if err != nil {
		return nil, err
	}
	return reassignTopics(ctx, c, layout, Assignment{name: targets}, placement.Throttle)
}

// reassignTopics plans moves that stand for their whole topics: all of a topic's moves are awaited, and all its throttle is cleared.
func reassignTopics(ctx context.Context, c *cluster.Cluster, layout Arrangement, targets Assignment, rate int64) (*MovePlan, error) {
	r := &Reassignment{c: c, topics: namesIn(targets), targets: targets}
	plan := &MovePlan{change.New(c, "Reassign %s", Named(r.topics)), r}
	dirs, _ := c.Kafka.LogDirs(ctx, layout.Brokers, layout.Topics...) // the plan is valid without sizes
	if err := plan.addMoves(ctx, layout, cluster.Sizes(layout.Topology, dirs), rate); err != nil {
		return nil, err
	}
	if len(plan.Steps) == 0 {
		plan.Needless = "The replicas are there already."
	}
	return plan, nil
}

// targets returns the replicas that each partition should have. A spread starts from where running moves will end.
func (p Placement) targets(topic kafka.Topic, layout Arrangement) (map[int32][]int32, error) {
	brokers, err := p.brokers(layout.Topology)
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
		if move, moving := layout.Moves[partition.TopicPartition]; moving {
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

func without(ids, others []int32) []int32 {
	return slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return slices.Contains(others, id) })
}

func sameBrokers(a, b []int32) bool { return len(a) == len(b) && len(without(a, b)) == 0 }
