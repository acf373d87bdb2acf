package topics

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Create plans a new topic.
func Create(ctx context.Context, c *cluster.Cluster, topic kafka.TopicSpec) (*change.Plan, error) {
	if err := checkNewTopic(ctx, c, topic); err != nil {
		return nil, err
	}
	plan := change.New(c, "Create topic %s", topic.Name)
	plan.AddStep("partitions", change.None, strconv.Itoa(int(topic.Partitions)))
	if topic.Replicas == 0 {
		plan.AddStep("replicas", change.None, brokersDefault)
	} else {
		plan.AddStep("replicas", change.None, strconv.Itoa(int(topic.Replicas)))
		warnOfMinISR(plan, topic.Configs[minISR], int(topic.Replicas))
	}
	for _, name := range slices.Sorted(maps.Keys(topic.Configs)) {
		plan.AddStep(name, change.None, withUnit(name, topic.Configs[name]))
	}
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := c.Kafka.CreateTopic(ctx, topic); err != nil {
			return "", err
		}
		created, err := awaitPartitions(ctx, c, topic.Name, 0, int(topic.Partitions))
		return fmt.Sprintf("Created topic %s with %s of %s each.", topic.Name,
			human.Plural(len(created.Partitions), "partition"), human.Plural(created.ReplicationFactor(), "replica")), err
	})
	return plan, plan.Validated(c.Kafka.ValidateTopic(ctx, topic))
}

func checkNewTopic(ctx context.Context, c *cluster.Cluster, topic kafka.TopicSpec) error {
	switch {
	case !isTopicName(topic.Name):
		return change.InputErrorf("%q cannot name a topic: use up to 249 ASCII letters, digits, dots, underscores and hyphens", topic.Name)
	case topic.Partitions < 1:
		return change.InputErrorf("a topic needs at least 1 partition")
	case topic.Replicas < 0:
		return change.InputErrorf("a topic needs at least 1 replica")
	case slices.Contains(internalTopics, topic.Name):
		return RefuseInternal(kafka.Topic{Name: topic.Name}, "created by hand")
	}
	if err := refuseBrokerNames(kafka.ConfigEdit{Set: topic.Configs}); err != nil {
		return err
	}
	topology, err := c.Kafka.Topics(ctx, topic.Name)
	existing, _ := topology.Topic(topic.Name)
	switch {
	case err != nil:
		return err
	case len(existing.Partitions) > 0:
		return fmt.Errorf("topic %s already exists, with %s", topic.Name, human.Plural(len(existing.Partitions), "partition"))
	case int(topic.Replicas) > len(topology.Brokers):
		return fmt.Errorf("%d replicas need as many brokers, and the cluster has %s",
			topic.Replicas, human.Plural(len(topology.Brokers), "live broker"))
	case topic.Replicas == 0:
		if err := c.Kafka.Supports(ctx, kafka.FeatureDefaultReplication); err != nil {
			return fmt.Errorf("%w; give the number of replicas", err)
		}
	}
	return nil
}

func isTopicName(name string) bool {
	const legal = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return name != "" && len(name) <= 249 && strings.Trim(name, legal) == "" && name != "." && name != ".."
}

// awaitPartitions returns once a topic has count partitions, and the leaders of the new ones serve them.
func awaitPartitions(ctx context.Context, c *cluster.Cluster, name string, firstNew, count int) (topic kafka.Topic, err error) {
	err = change.ReadBack(ctx, c, func() (err error) {
		topic, err = c.Kafka.Topic(ctx, name)
		if err != nil {
			return err
		}
		if len(topic.Partitions) < count {
			return fmt.Errorf("topic %s has %s", name, human.Plural(len(topic.Partitions), "partition"))
		}
		_, err = c.Kafka.EndOffsets(ctx, topic.Partitions[firstNew:])
		return err
	})
	return topic, err
}
