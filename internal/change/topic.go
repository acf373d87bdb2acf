package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"kwhere/internal/cluster"
	"kwhere/internal/human"
	"kwhere/kafka"
)

var (
	legalTopicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

	// internalTopics are known by name too, since not every broker marks them all.
	internalTopics = []string{kafka.OffsetsTopic, "__transaction_state", "__share_group_state", "__cluster_metadata"}
)

// RefuseInternal says that a topic that holds Kafka's own state cannot be "deleted", "grown" and so on.
func RefuseInternal(topic kafka.Topic, done string) error {
	if topic.Internal || slices.Contains(internalTopics, topic.Name) {
		return fmt.Errorf("topic %s is internal: it holds Kafka's own state, and cannot be %s", topic.Name, done)
	}
	return nil
}

// liveTopic reads a topic from the brokers: ZooKeeper's view is no ground for a change.
func liveTopic(ctx context.Context, c *cluster.Cluster, name string) (kafka.Topic, kafka.Topology, error) {
	topic, overview, err := c.Topic(ctx, name)
	if overview.BrokersErr != nil {
		err = overview.BrokersErr
	}
	return topic, overview.Topology, err
}

// userTopic is liveTopic for what may not be done to an internal topic.
func userTopic(ctx context.Context, c *cluster.Cluster, name, done string) (kafka.Topic, error) {
	if err := RefuseInternal(kafka.Topic{Name: name}, done); err != nil {
		return kafka.Topic{}, err
	}
	topic, _, err := liveTopic(ctx, c, name)
	if err != nil {
		return topic, err
	}
	return topic, RefuseInternal(topic, done)
}

// choose returns the partitions with the given numbers, or all for none.
func choose(topic kafka.Topic, numbers []int32) ([]kafka.Partition, error) {
	for _, number := range numbers {
		if number < 0 || int(number) >= len(topic.Partitions) {
			return nil, fmt.Errorf("topic %s has no partition %d: its last is %d", topic.Name, number, len(topic.Partitions)-1)
		}
	}
	return slices.DeleteFunc(slices.Clone(topic.Partitions), func(p kafka.Partition) bool {
		return len(numbers) > 0 && !slices.Contains(numbers, p.Partition)
	}), nil
}

// Create plans a new topic.
func Create(ctx context.Context, c *cluster.Cluster, topic kafka.NewTopic) (*Plan, error) {
	if err := checkNewTopic(ctx, c, topic); err != nil {
		return nil, err
	}
	plan := newPlan(c, "Create topic %s", topic.Name)
	plan.step("partitions", none, strconv.Itoa(int(topic.Partitions)))
	if topic.Replicas == 0 {
		plan.step("replicas", none, brokersDefault)
	} else {
		plan.step("replicas", none, strconv.Itoa(int(topic.Replicas)))
		plan.warnOfMinISR(topic.Configs[minISR], int(topic.Replicas))
	}
	for _, name := range slices.Sorted(maps.Keys(topic.Configs)) {
		plan.step(name, none, Explain(name, topic.Configs[name]))
	}
	plan.apply = func(ctx context.Context) (string, error) {
		if err := c.Kafka.CreateTopic(ctx, topic); err != nil {
			return "", err
		}
		created, err := awaitPartitions(ctx, c, topic.Name, 0, int(topic.Partitions))
		return fmt.Sprintf("Created topic %s with %s of %s each.", topic.Name,
			human.Plural(len(created.Partitions), "partition"), human.Plural(created.ReplicationFactor(), "replica")), err
	}
	return plan, plan.validated(c.Kafka.ValidateTopic(ctx, topic))
}

func checkNewTopic(ctx context.Context, c *cluster.Cluster, topic kafka.NewTopic) error {
	switch {
	case !legalTopicName.MatchString(topic.Name) || topic.Name == "." || topic.Name == "..":
		return inputErrorf("%q cannot name a topic: use up to 249 ASCII letters, digits, dots, underscores and hyphens", topic.Name)
	case topic.Partitions < 1:
		return inputErrorf("a topic needs at least 1 partition")
	case topic.Replicas < 0:
		return inputErrorf("a topic needs at least 1 replica")
	case slices.Contains(internalTopics, topic.Name):
		return RefuseInternal(kafka.Topic{Name: topic.Name}, "created by hand")
	}
	topology, err := c.Kafka.Topics(ctx, topic.Name)
	existing, _ := topology.Topic(topic.Name)
	switch {
	case err != nil:
		return err
	case len(existing.Partitions) > 0:
		return fmt.Errorf("topic %s already exists, with %s", topic.Name, human.Plural(len(existing.Partitions), "partition"))
	case int(topic.Replicas) > len(topology.Brokers):
		return fmt.Errorf("%d replicas need as many brokers, and the cluster has %s", topic.Replicas, human.Plural(len(topology.Brokers), "live broker"))
	case topic.Replicas == 0:
		if err := c.Kafka.Supports(ctx, kafka.DefaultReplication); err != nil {
			return fmt.Errorf("%w; give the number of replicas", err)
		}
	}
	return nil
}

// awaitPartitions returns once a topic has count partitions, and the leaders of the new ones serve them.
func awaitPartitions(ctx context.Context, c *cluster.Cluster, name string, firstNew, count int) (topic kafka.Topic, err error) {
	err = readBack(ctx, c, func() (err error) {
		if topic, err = c.Kafka.Topic(ctx, name); err != nil {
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

// Delete plans to delete a topic.
func Delete(ctx context.Context, c *cluster.Cluster, name string) (*Plan, error) {
	topic, err := userTopic(ctx, c, name, "deleted")
	if err != nil {
		return nil, err
	}
	plan := newPlan(c, "Delete topic %s", name)
	plan.Destructive, plan.TypedName = true, name
	plan.step("partitions", strconv.Itoa(len(topic.Partitions)), none)
	held := "unknown"
	if start, end, err := bounds(ctx, c, topic.Partitions); err == nil {
		var offsets int64
		for p := range end {
			offsets += end[p] - start[p]
		}
		held = human.Count(offsets)
	}
	plan.step("offsets held", held, none)
	plan.warnf("Its records cannot be brought back.")
	if lists, _ := throttledReplicas(ctx, c, name); lists.brokers() != nil {
		plan.warnf("Its throttle would stay on the brokers: 'kwhere topics reassign %s --cancel' clears it first.", name)
	}
	plan.warnOfGroups(ctx, c, "Groups that read it lose their commits", func(g cluster.Group) bool { return g.Reads(name) })
	plan.apply = func(ctx context.Context) (string, error) {
		if err := sameTopic(ctx, c, topic); err != nil {
			return "", err
		}
		if err := c.Kafka.DeleteTopic(ctx, name); err != nil {
			return "", err
		}
		return awaitDeletion(ctx, c, topic)
	}
	return plan, nil
}

func awaitDeletion(ctx context.Context, c *cluster.Cluster, topic kafka.Topic) (string, error) {
	result := fmt.Sprintf("Deleted topic %s.", topic.Name)
	err := readBack(ctx, c, func() error {
		switch now, err := c.Kafka.Topic(ctx, topic.Name); {
		case errors.Is(err, kafka.ErrNotFound):
			return nil
		case err != nil:
			return err
		case now.ID != topic.ID:
			result += " A client has created it again already."
			return nil
		}
		return fmt.Errorf("topic %s is still listed", topic.Name)
	})
	return result, err
}

// bounds reads the ends last, so that none lies below its start.
func bounds(ctx context.Context, c *cluster.Cluster, partitions []kafka.Partition) (start, end kafka.Offsets, err error) {
	if start, err = c.Kafka.StartOffsets(ctx, partitions); err != nil {
		return nil, nil, err
	}
	end, err = c.Kafka.EndOffsets(ctx, partitions)
	return start, end, err
}

func (p *Plan) warnOfGroups(ctx context.Context, c *cluster.Cluster, warning string, affected func(cluster.Group) bool) {
	groups, err := c.Groups(ctx)
	var names []string
	for _, g := range groups {
		if affected(g) {
			names = append(names, g.Name)
		}
	}
	if len(names) > 0 {
		p.warnf("%s: %s.", warning, some(names))
	}
	if err != nil {
		p.warnf("Not every group could be checked: %v.", err)
	}
}
