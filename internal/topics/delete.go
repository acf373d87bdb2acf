package topics

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Delete plans to delete a topic.
func Delete(ctx context.Context, c *cluster.Cluster, name string) (*change.Plan, error) {
	topic, err := userTopic(ctx, c, name, "deleted")
	if err != nil {
		return nil, err
	}
	plan := change.New(c, "Delete topic %s", name)
	plan.Destructive, plan.TypedName = true, name
	plan.AddStep("partitions", strconv.Itoa(len(topic.Partitions)), change.None)
	held := "unknown"
	if extents, err := c.Kafka.Extents(ctx, topic.Partitions); err == nil {
		var offsets int64
		for _, extent := range extents {
			offsets += extent.End - extent.Start
		}
		held = human.Count(offsets)
	}
	plan.AddStep("offsets held", held, change.None)
	plan.Warnf("Its records cannot be brought back.")
	if lists, _ := readLists(ctx, c, []string{name}); len(lists[name].byPartition()) > 0 {
		plan.Warnf("Its throttle would stay on the brokers: 'kwhere topics reassign %s --cancel' clears it first.", name)
	}
	warnOfGroups(ctx, plan, c, "Groups that read it lose their commits", func(g cluster.Group) bool { return g.Reads(name) }, nil)
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		if err := checkTopicUnchanged(ctx, c, topic); err != nil {
			return "", err
		}
		if err := c.Kafka.DeleteTopic(ctx, name); err != nil {
			return "", err
		}
		return awaitDeletion(ctx, c, topic)
	})
	return plan, nil
}

func awaitDeletion(ctx context.Context, c *cluster.Cluster, topic kafka.Topic) (string, error) {
	result := fmt.Sprintf("Deleted topic %s.", topic.Name)
	err := change.ReadBack(ctx, c, func() error {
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
