package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/kafka"
)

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
		settings = append(settings, kafka.Setting{Name: name, Value: overrides[name], Source: kafka.FromTopic})
	}
	return settings, kafka.Partial(fmt.Errorf("ZooKeeper has only the overrides, and %w", err))
}
