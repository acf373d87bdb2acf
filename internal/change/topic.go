package change

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// internalTopics are known by name too, since not every broker marks them all.
var internalTopics = []string{kafka.OffsetsTopic, "__transaction_state", "__share_group_state", "__cluster_metadata"}

// RefuseInternal says that a topic that holds Kafka's own state cannot be "deleted", "grown" and so on.
func RefuseInternal(topic kafka.Topic, done string) error {
	if topic.Internal || slices.Contains(internalTopics, topic.Name) {
		return fmt.Errorf("topic %s is internal: it holds Kafka's own state, and cannot be %s", topic.Name, done)
	}
	return nil
}

// userTopic reads a topic for what may not be done to an internal topic.
func userTopic(ctx context.Context, c *cluster.Cluster, name, done string) (kafka.Topic, error) {
	if err := RefuseInternal(kafka.Topic{Name: name}, done); err != nil {
		return kafka.Topic{}, err
	}
	topic, _, err := c.LiveTopic(ctx, name)
	if err != nil {
		return topic, err
	}
	return topic, RefuseInternal(topic, done)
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
