package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Election is a plan to hand partitions to their preferred leaders.
type Election struct {
	*change.Plan
	// Left says, in clauses, which partitions it leaves with another leader.
	Left []string
}

// Elect plans to hand some of a topic's partitions, or all, to their preferred leaders.
func Elect(ctx context.Context, c *cluster.Cluster, name string, numbers []int32) (*change.Plan, error) {
	election, err := ElectIn(ctx, c, []string{name}, numbers...)
	return election.Plan, err
}

// ElectIn is [Elect] for the named topics, or for all.
func ElectIn(ctx context.Context, c *cluster.Cluster, names []string, numbers ...int32) (Election, error) {
	topology, err := liveTopics(ctx, c, names)
	if err != nil {
		return Election{}, err
	}
	if err := c.Kafka.Supports(ctx, kafka.FeatureElections); err != nil {
		return Election{}, err
	}
	plan, electing := Election{Plan: change.New(c, "Elect the preferred leaders of %s", Named(names))}, Assignment{}
	var ineligible []kafka.TopicPartition
	for _, topic := range topology.Topics {
		if topic.Err != nil {
			plan.Warnf("Topic %s is left as it is: %v.", topic.Name, topic.Err)
			plan.Left = append(plan.Left, topic.Err.Error())
		}
		partitions, err := cluster.ChoosePartitions(topic, numbers...)
		if err != nil {
			return Election{}, err
		}
		for _, p := range slices.DeleteFunc(partitions, hasPreferredLeader) {
			if _, alive := topology.Broker(p.Replicas[0]); !alive || !slices.Contains(p.ISR, p.Replicas[0]) {
				ineligible = append(ineligible, p.TopicPartition)
				continue
			}
			electing.Set(p.TopicPartition, p.Replicas)
			plan.AddStep(p.String(), cluster.BrokerName(p.Leader), cluster.BrokerName(p.Replicas[0]))
		}
	}
	switch {
	case len(electing) == 0 && len(ineligible) == 0:
		plan.Needless = "The preferred leaders lead already."
		return plan, c.Staleness(ctx, cluster.Overview{Topology: topology})
	case len(electing) == 0:
		return Election{}, fmt.Errorf("the preferred leader of %s is down or out of sync: try again once it has caught up",
			change.Some(ineligible))
	case len(ineligible) > 0:
		plan.Warnf("Left as they are, since the preferred leader is down or out of sync: %s.", change.Some(ineligible))
		plan.Left = append(plan.Left, "the preferred leader of "+change.Some(ineligible)+" is down or out of sync")
	}
	plan.Destructive = true
	result := fmt.Sprintf("Handed %s of %s to the preferred leader.", human.Plural(len(plan.Steps), "partition"), Named(namesIn(electing)))
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkReplicasUnchanged(ctx, c, topology, electing); err != nil {
			return "", err
		}
		return result, elect(ctx, c, electing)
	})
	return plan, nil
}

func elect(ctx context.Context, c *cluster.Cluster, electing Assignment) error {
	elected, err := changeEach(electing, func(topic string, partitions map[int32][]int32) error {
		return change.MaybePartial(c.Kafka.ElectPreferredLeaders(ctx, topic, slices.Sorted(maps.Keys(partitions))), len(partitions))
	})
	if err != nil && elected > 0 {
		err = fmt.Errorf("%w; the leaders of %s were elected, so repeat the command to continue", err, human.Plural(elected, "topic"))
	}
	if err != nil {
		return err
	}
	return change.ReadBack(ctx, c, func() error {
		topology, err := survivingTopics(ctx, c, namesIn(electing))
		for _, which := range electing.partitions() {
			if p, _ := topology.Partition(which); !hasPreferredLeader(p) {
				return fmt.Errorf("the leader of %s is %s", p, cluster.BrokerName(p.Leader))
			}
		}
		return err
	})
}

func hasPreferredLeader(p kafka.Partition) bool {
	return len(p.Replicas) == 0 || p.Leader == p.Replicas[0]
}
