package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Topic reads one topic. If there is none, the error suggests the nearest names.
func (c *Cluster) Topic(ctx context.Context, name string) (kafka.Topic, Overview, error) {
	overview, err := c.Overview(ctx, name)
	if err != nil {
		return kafka.Topic{}, overview, err
	}
	topic, found := overview.Topic(name)
	if found && !errors.Is(topic.Err, kafka.ErrNotFound) {
		return topic, overview, topic.Err
	}
	return kafka.Topic{}, overview, c.WithSuggestions(ctx, name, kafka.ErrNotFound)
}

// LiveTopic is [Cluster.Topic] for work that needs the brokers: it fails where that would fall back on ZooKeeper.
func (c *Cluster) LiveTopic(ctx context.Context, name string) (kafka.Topic, kafka.Topology, error) {
	topic, overview, err := c.Topic(ctx, name)
	return topic, overview.Topology, cmp.Or(overview.BrokersErr, err)
}

// WithSuggestions adds the nearest names to an error that says a topic is missing, and returns any other as it is.
func (c *Cluster) WithSuggestions(ctx context.Context, topic string, err error) error {
	if !errors.Is(err, kafka.ErrNotFound) {
		return err
	}
	all, _ := c.Overview(ctx)
	if errors.Is(all.BrokersErr, kafka.ErrStarting) {
		if _, stored := all.Topic(topic); stored {
			return all.BrokersErr
		}
	}
	names := make([]string, len(all.Topics))
	for i, t := range all.Topics {
		names[i] = t.Name
	}
	return notFound("topic", topic, names)
}

// ChoosePartitions returns a topic's partitions with the given numbers, or all for none, in order and each once.
func ChoosePartitions(topic kafka.Topic, numbers ...int32) ([]kafka.Partition, error) {
	for _, number := range numbers {
		if all := len(topic.Partitions); number < 0 || int(number) >= all {
			return nil, fmt.Errorf("topic %s has no partition %d: it has %s, numbered from 0",
				topic.Name, number, human.Plural(all, "partition"))
		}
	}
	return slices.DeleteFunc(slices.Clone(topic.Partitions), func(p kafka.Partition) bool {
		return len(numbers) > 0 && !slices.Contains(numbers, p.Partition)
	}), nil
}

// TopicConfig reads a topic's settings. If no broker answers, ZooKeeper gives
// the overrides, along with a *kafka.PartialError that says so.
func (c *Cluster) TopicConfig(ctx context.Context, topic string) ([]kafka.Setting, error) {
	configs, err := c.Kafka.TopicConfigs(ctx, []string{topic})
	var refused *kafka.PartialError
	if errors.As(err, &refused) {
		return nil, refused.Failures[0]
	}
	if err == nil || c.ZooKeeper == nil {
		return configs[topic], err
	}
	overrides, zkErr := c.ZooKeeper.TopicConfig(ctx, topic)
	if zkErr != nil {
		return nil, joinDistinct(err, zkErr)
	}
	var settings []kafka.Setting
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		settings = append(settings, kafka.Setting{Name: name, Value: overrides[name], Source: kafka.SourceTopic})
	}
	return settings, kafka.Partial(fmt.Errorf("ZooKeeper has only the overrides, and %w", err))
}
