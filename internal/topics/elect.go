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

// Elect plans to hand some of a topic's partitions, or all, to their preferred leaders.
func Elect(ctx context.Context, c *cluster.Cluster, name string, numbers []int32) (*change.Plan, error) {
	topic, topology, err := c.LiveTopic(ctx, name)
	if err != nil {
		return nil, err
	}
	if err := c.Kafka.Supports(ctx, kafka.FeatureElections); err != nil {
		return nil, err
	}
	partitions, err := cluster.ChoosePartitions(topic, numbers...)
	if err != nil {
		return nil, err
	}
	plan := change.New(c, "Elect the preferred leaders of topic %s", name)
	var electing []int32
	var ineligible []kafka.TopicPartition
	for _, p := range slices.DeleteFunc(partitions, hasPreferredLeader) {
		if _, alive := topology.Broker(p.Replicas[0]); !alive || !slices.Contains(p.ISR, p.Replicas[0]) {
			ineligible = append(ineligible, p.TopicPartition)
			continue
		}
		electing = append(electing, p.Partition)
		plan.AddStep(p.String(), cluster.BrokerName(p.Leader), cluster.BrokerName(p.Replicas[0]))
	}
	switch {
	case len(electing) == 0 && len(ineligible) == 0:
		if err := c.Staleness(ctx, cluster.Overview{Topology: topology}); err != nil {
			return nil, err
		}
		plan.Needless = "The preferred leaders lead already."
		return plan, nil
	case len(electing) == 0:
		return nil, fmt.Errorf("the preferred leader of %s is down or out of sync: try again once it has caught up",
			change.Some(ineligible))
	case len(ineligible) > 0:
		plan.Warnf("Left as they are, since the preferred leader is down or out of sync: %s.", change.Some(ineligible))
	}
	plan.Destructive = true
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkTopicUnchanged(ctx, c, topic, electing...); err != nil {
			return "", err
		}
		return fmt.Sprintf("Handed %s of topic %s to the preferred leader.", human.Plural(len(electing), "partition"), name),
			elect(ctx, c, name, electing)
	})
	return plan, nil
}

func elect(ctx context.Context, c *cluster.Cluster, name string, numbers []int32) error {
	if err := c.Kafka.ElectPreferredLeaders(ctx, name, numbers); err != nil {
		return change.MaybePartial(err, len(numbers))
	}
	return change.ReadBack(ctx, c, func() error {
		topic, err := c.Kafka.Topic(ctx, name)
		for _, p := range topic.Partitions {
			if slices.Contains(numbers, p.Partition) && !hasPreferredLeader(p) {
				return fmt.Errorf("the leader of %s is %s", p, cluster.BrokerName(p.Leader))
			}
		}
		return err
	})
}

func hasPreferredLeader(p kafka.Partition) bool {
	return len(p.Replicas) == 0 || p.Leader == p.Replicas[0]
}
