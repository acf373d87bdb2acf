package topics

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/change"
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

// userTopic reads a topic, and fails if it is internal. done is as for [RefuseInternal].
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

// warnOfGroups names the groups that a change affects, and those that it may. mayBe can be nil.
func warnOfGroups(ctx context.Context, p *change.Plan, c *cluster.Cluster, warning string, affected, mayBe func(cluster.Group) bool) {
	groups, err := c.Groups(ctx)
	var names, unsure, hiding []string
	for _, g := range groups {
		switch {
		case affected(g):
			names = append(names, g.Name)
		case mayBe != nil && mayBe(g):
			unsure = append(unsure, g.Name)
		case g.HidesTopics():
			hiding = append(hiding, g.Name)
		}
	}
	if len(names) > 0 {
		p.Warnf("%s: %s.", warning, change.Some(names))
	}
	if len(unsure) > 0 {
		p.Warnf("Groups that read the topic, and have no commit to show how far: %s.", change.Some(unsure))
	}
	if len(hiding) > 0 {
		p.Warnf("Groups whose topics cannot be seen at the moment, and which may read it: %s.", change.Some(hiding))
	}
	if err != nil {
		p.Warnf("Not every group could be checked: %v.", err)
	}
}
