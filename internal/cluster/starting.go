package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka"
)

// checkNotStarting fails if the brokers do not know a topic that ZooKeeper has, as happens until their controller has
// loaded the topics. listsAll says that the topology is of every topic, and not of some by name.
func (c *Cluster) checkNotStarting(ctx context.Context, topology kafka.Topology, listsAll bool) error {
	if c.ZooKeeper == nil {
		return nil
	}
	unknown := unknownTopics(topology)
	empty := listsAll && len(topology.Topics) == 0
	if len(unknown) == 0 && !empty {
		return nil
	}
	stored := c.zooKeeperTopicNames(ctx, topology.ClusterID)
	if empty && len(stored) > 0 {
		// A list also leaves out the topics that we may not describe. Asked for by name, those are denied.
		named, err := c.Kafka.Topics(ctx, stored[0])
		if err != nil {
			return err
		}
		unknown = unknownTopics(named)
	}
	for _, name := range unknown {
		if slices.Contains(stored, name) {
			return fmt.Errorf("%w, or topic %s is new: ZooKeeper has it, and the brokers do not know it yet", kafka.ErrStarting, name)
		}
	}
	return nil
}

func unknownTopics(topology kafka.Topology) (names []string) {
	for _, topic := range topology.Topics {
		if errors.Is(topic.Err, kafka.ErrNotFound) {
			names = append(names, topic.Name)
		}
	}
	return names
}

// zooKeeperTopicNames returns the topics in ZooKeeper that are not being deleted. It returns none unless
// ZooKeeper answers soon, and is where that cluster keeps its metadata.
func (c *Cluster) zooKeeperTopicNames(ctx context.Context, clusterID string) []string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	identity, err := c.ZooKeeper.Identity(ctx)
	if err != nil || identity.KRaft || identity.ClusterID != clusterID {
		return nil
	}
	// In this order, since a topic's mark is removed after the topic.
	deleting, _ := c.ZooKeeper.Children(ctx, "/admin/delete_topics") // it need not exist
	names, err := c.ZooKeeper.Children(ctx, "/brokers/topics")
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(deleting, name) })
}
