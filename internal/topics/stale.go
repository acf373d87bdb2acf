package topics

import (
	"context"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// These checks run right before a plan acts, and fail if what it showed as "before" no longer holds.

// rereadTopic fails if the topic was created again or has gained partitions.
func rereadTopic(ctx context.Context, c *cluster.Cluster, planned kafka.Topic) (kafka.Topic, error) {
	now, err := c.Kafka.Topic(ctx, planned.Name)
	switch {
	case err != nil:
	case now.ID != planned.ID || len(now.Partitions) < len(planned.Partitions): // old brokers have no ids
		err = change.Stalef("topic %s was deleted and created again", planned.Name)
	case len(now.Partitions) > len(planned.Partitions):
		err = change.Stalef("topic %s has grown to %d partitions", planned.Name, len(now.Partitions))
	}
	return now, err
}

// checkTopicUnchanged is [rereadTopic], and also compares the replicas of the partitions with the given numbers.
func checkTopicUnchanged(ctx context.Context, c *cluster.Cluster, planned kafka.Topic, placed ...int32) error {
	now, err := rereadTopic(ctx, c, planned)
	if err != nil {
		return err
	}
	for _, number := range placed {
		if p := now.Partitions[number]; !slices.Equal(p.Replicas, planned.Partitions[number].Replicas) {
			return change.Stalef("the replicas of %s have become %s", p, human.IDs(p.Replicas))
		}
	}
	return nil
}

// checkSettingsUnchanged compares the settings that an edit names.
func checkSettingsUnchanged(
	ctx context.Context, c *cluster.Cluster, topic kafka.Topic, edit kafka.ConfigEdit, shown map[string]kafka.Setting,
) error {
	if err := checkTopicUnchanged(ctx, c, topic); err != nil {
		return err
	}
	now, err := settingsOf(ctx, c, topic.Name)
	if err != nil {
		return err
	}
	for _, name := range append(slices.Sorted(maps.Keys(edit.Set)), edit.Unset...) {
		if now[name].Value != shown[name].Value {
			return change.Stalef("%s has become %s", name, withUnit(name, now[name].Value))
		}
	}
	return nil
}

// checkMovesUnchanged lets a move have ended, but not another take its place.
func checkMovesUnchanged(ctx context.Context, c *cluster.Cluster, topic string, numbers []int32, shown map[int32]kafka.Move) error {
	_, _, now, err := topicWithMoves(ctx, c, topic)
	for _, number := range numbers {
		if move, moving := now[number]; moving && !sameBrokers(move.To(), shown[number].To()) {
			return change.Stalef("%s has begun to move to %s", move.TopicPartition, human.IDs(move.To()))
		}
	}
	return err
}

// checkRatesUnchanged keeps a plan from overwriting a broker's rate that it has not shown, or that another topic has come to need.
func checkRatesUnchanged(ctx context.Context, c *cluster.Cluster, topic string, limit *throttle) error {
	if limit == nil {
		return nil
	}
	users, err := rateUsers(ctx, c, topic)
	if err != nil {
		return err
	}
	for _, id := range limit.rated {
		switch now, err := rateOf(ctx, c, id); {
		case err != nil:
			return err
		case now != limit.shown[id]:
			return change.Stalef("the throttle of broker %d has become %s", id, now)
		case now != change.None && users[id].active:
			return change.Stalef("topic %s has begun to use the throttle of broker %d", users[id].topic, id)
		}
	}
	return nil
}
