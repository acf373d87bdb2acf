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
	if err != nil {
		return now, err
	}
	return now, checkSameTopic(planned, now)
}

func checkSameTopic(planned, now kafka.Topic) error {
	switch {
	case now.ID != planned.ID || len(now.Partitions) < len(planned.Partitions): // old brokers have no ids
		return change.Stalef("topic %s was deleted and created again", planned.Name)
	case len(now.Partitions) > len(planned.Partitions):
		return change.Stalef("topic %s has grown to %d partitions", planned.Name, len(now.Partitions))
	}
	return nil
}

// checkTopicUnchanged is [rereadTopic] for a caller that needs no more.
func checkTopicUnchanged(ctx context.Context, c *cluster.Cluster, planned kafka.Topic) error {
	_, err := rereadTopic(ctx, c, planned)
	return err
}

// checkReplicasUnchanged compares the targets' topics and replicas with those that the plan saw. It also fails if a broker that
// is to get a replica has gone down, which a KRaft controller would accept.
func checkReplicasUnchanged(ctx context.Context, c *cluster.Cluster, planned kafka.Topology, targets Assignment) error {
	if len(targets) == 0 {
		return nil
	}
	now, err := liveTopics(ctx, c, namesIn(targets))
	if err != nil {
		return err
	}
	for _, topic := range now.Topics {
		before, _ := planned.Topic(topic.Name)
		if err := checkSameTopic(before, topic); err != nil {
			return err
		}
	}
	for _, which := range targets.partitions() {
		p, _ := now.Partition(which)
		if before, _ := planned.Partition(which); !slices.Equal(p.Replicas, before.Replicas) {
			return change.Stalef("the replicas of %s have become %s", p, human.IDs(p.Replicas))
		}
		for _, id := range without(targets[which.Topic][which.Partition], p.Replicas) {
			if _, alive := now.Broker(id); !alive {
				return change.Stalef("broker %d has gone down", id)
			}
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
func checkMovesUnchanged(ctx context.Context, c *cluster.Cluster, shown []kafka.Move) error {
	now, err := readMoves(ctx, c)
	for _, planned := range shown {
		if move, moving := now[planned.TopicPartition]; moving && !sameBrokers(move.To(), planned.To()) {
			return change.Stalef("%s has begun to move to %s", move.TopicPartition, human.IDs(move.To()))
		}
	}
	return err
}
