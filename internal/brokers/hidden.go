package brokers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// Metadata silently leaves out the topics that a user may not describe. A broker's list of its logs does not.

// hiddenTopics returns, by broker, the topics on its disks that the user may not describe.
func hiddenTopics(ctx context.Context, c *cluster.Cluster, seen kafka.Topology, dirs []kafka.LogDir) (map[int32][]string, error) {
	holders := map[string][]int32{}
	for _, dir := range dirs {
		for _, replica := range dir.Replicas {
			if _, found := seen.Topic(replica.Topic); !found && !slices.Contains(holders[replica.Topic], dir.Broker) {
				holders[replica.Topic] = append(holders[replica.Topic], dir.Broker)
			}
		}
	}
	// The others were created or deleted a moment ago, or are stray folders.
	denied, err := deniedAmong(ctx, c, slices.Collect(maps.Keys(holders)))
	hidden := map[int32][]string{}
	for _, topic := range denied {
		for _, id := range holders[topic] {
			hidden[id] = append(hidden[id], topic)
		}
	}
	return hidden, err
}

// allOf joins what hiddenTopics returns.
func allOf(hidden map[int32][]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(hidden))...))))
}

// deniedAmong returns the names that the user may not describe, sorted. The brokers deny a name whether or not it exists.
func deniedAmong(ctx context.Context, c *cluster.Cluster, names []string) (denied []string, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	topology, err := c.Kafka.Topics(ctx, names...)
	for _, topic := range topology.Topics {
		if errors.Is(topic.Err, kafka.ErrDenied) {
			denied = append(denied, topic.Name)
		}
	}
	return denied, err
}

// seesEveryTopic is for a broker whose disks cannot be read. A topic is hidden by a rule or by the lack of one, so it asks
// the brokers about a name for each rule, and one for none. If the rules cannot be read, the answer is no.
func seesEveryTopic(ctx context.Context, c *cluster.Cluster) bool {
	const unused = "kwhere-may-i-describe"
	rules, err := c.Kafka.ACLs(ctx)
	if err != nil {
		return errors.Is(err, kafka.ErrNoAuthorizer)
	}
	names := map[string]bool{unused: true}
	for _, rule := range rules {
		switch {
		case rule.ResourceType != "Topic" || rule.ResourceName == "*":
		case rule.Prefixed:
			names[rule.ResourceName+unused] = true
		default:
			names[rule.ResourceName] = true
		}
	}
	denied, err := deniedAmong(ctx, c, slices.Collect(maps.Keys(names)))
	return err == nil && len(denied) == 0
}

// SeesAllTopics returns an error if the brokers hide a topic from the user, or may. It calls dirs only if a rule could hide one.
func SeesAllTopics(ctx context.Context, c *cluster.Cluster, seen kafka.Topology, dirs func() ([]kafka.LogDir, error)) error {
	if seesEveryTopic(ctx, c) {
		return nil
	}
	logs, logsErr := dirs()
	hidden, err := hiddenTopics(ctx, c, seen, logs)
	if names := allOf(hidden); len(names) > 0 {
		return fmt.Errorf("you lack Describe on %s", topics.Named(names))
	}
	if err := cmp.Or(logsErr, err); err != nil {
		return fmt.Errorf("there may be topics that you may not describe, and the brokers do not list their logs (%w)",
			cluster.WithoutPartial(err))
	}
	return nil
}
