package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// MovePlan is a change that starts moves.
type MovePlan struct {
	*change.Plan
	// Reassignments, one for each topic, go on after Apply.
	Reassignments []*Reassignment
}

// topicMoves is one topic's part of a reassignment.
type topicMoves struct {
	plan     change.Plan // its steps and warnings
	topic    kafka.Topic
	progress *Reassignment
	all      []kafka.Move
	// toStart holds the targets of the moves that have yet to start.
	toStart map[int32][]int32
	limit   *throttle
}

// planMoves compares the targets with the replicas and the running moves, and plans the moves and their throttle.
func planMoves(
	ctx context.Context, c *cluster.Cluster, topic kafka.Topic, topology kafka.Topology,
	running map[int32]kafka.Move, targets map[int32][]int32, rate int64,
) (*topicMoves, error) {
	m := &topicMoves{topic: topic, progress: &Reassignment{c: c, topic: topic.Name, targets: targets}, toStart: map[int32][]int32{}}
	for _, number := range slices.Sorted(maps.Keys(targets)) {
		if err := m.add(topic.Partitions[number], targets[number], running); err != nil {
			return nil, err
		}
	}
	if len(m.all) == 0 {
		return m, nil
	}
	warnOfCopying(ctx, &m.plan, c, topic, topology, m.all, rate > 0)
	var err error
	m.limit, err = planThrottle(ctx, &m.plan, c, topic, topology, m.all, rate)
	return m, err
}

// add plans a partition's move, unless it is at its target.
func (m *topicMoves) add(partition kafka.Partition, to []int32, running map[int32]kafka.Move) error {
	move, moving := running[partition.Partition]
	switch {
	case moving && !sameBrokers(move.To(), to):
		return fmt.Errorf("%s is moving to %s already: wait for that, or cancel it", partition, human.IDs(move.To()))
	case moving:
		m.plan.AddStep(partition.String(), human.IDs(move.From()), human.IDs(to)+" (under way)")
	case slices.Equal(partition.Replicas, to):
		return nil
	default:
		leaving := without(partition.Replicas, to)
		move = kafka.Move{
			TopicPartition: partition.TopicPartition,
			Replicas:       slices.Concat(to, leaving), Adding: without(to, partition.Replicas), Removing: leaving,
		}
		m.toStart[partition.Partition] = to
		if sameBrokers(partition.Replicas, to) {
			m.progress.reordered = append(m.progress.reordered, partition.Partition)
		}
		m.plan.AddStep(partition.String(), human.IDs(partition.Replicas), human.IDs(to))
	}
	m.all = append(m.all, move)
	return nil
}

// joinMoves makes one plan of the topics' parts.
func joinMoves(c *cluster.Cluster, parts []*topicMoves) *MovePlan {
	plan := &MovePlan{Plan: change.New(c, "Reassign %s", topicsOf(parts))}
	var moving []*topicMoves
	shown := map[change.Step]bool{} // topics share a broker's throttle
	for _, part := range parts {
		plan.Reassignments = append(plan.Reassignments, part.progress)
		if len(part.all) > 0 {
			moving = append(moving, part)
		}
		for _, step := range part.plan.Steps {
			if !shown[step] {
				plan.Steps, shown[step] = append(plan.Steps, step), true
			}
		}
		for _, warning := range part.plan.Warnings {
			if len(parts) > 1 {
				warning = fmt.Sprintf("Topic %s: %s", part.topic.Name, warning)
			}
			plan.Warnings = append(plan.Warnings, warning)
		}
	}
	if len(moving) == 0 {
		plan.Needless = "The replicas are there already."
		return plan
	}
	plan.Destructive = true
	plan.SetKafkaApply(func(ctx context.Context) (string, error) { return startAll(ctx, c, moving) })
	return plan
}

// startAll checks every topic before it starts any: the first one's throttle would make the others' plans look stale.
func startAll(ctx context.Context, c *cluster.Cluster, parts []*topicMoves) (string, error) {
	partitions := 0
	for _, part := range parts {
		if err := checkTopicUnchanged(ctx, c, part.topic, slices.Sorted(maps.Keys(part.toStart))...); err != nil {
			return "", err
		}
		if err := checkRatesUnchanged(ctx, c, part.topic.Name, part.limit); err != nil {
			return "", err
		}
		partitions += len(part.all)
	}
	for i, part := range parts {
		err := start(ctx, c, part.topic.Name, part.toStart, part.limit)
		if err != nil && i > 0 {
			err = fmt.Errorf("%w; the moves of %s have started, so repeat the command to continue", err, topicsOf(parts[:i]))
		}
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("Moving %s of %s.", human.Plural(partitions, "partition"), topicsOf(parts)), nil
}

func topicsOf(parts []*topicMoves) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.topic.Name)
	}
	return evidence.Named("topic", names, change.MaxNamed)
}
