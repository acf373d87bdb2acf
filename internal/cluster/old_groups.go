package cluster

import (
	"context"
	"errors"

	"kwhere/kafka"
	"kwhere/zkmeta"
)

// OldGroup is the type of a group under ZooKeeper's /consumers.
const OldGroup = "zookeeper"

// OldGroups reads the groups under /consumers; none without ZooKeeper.
func (c *Cluster) OldGroups(ctx context.Context) ([]Group, error) {
	if c.ZooKeeper == nil {
		return nil, nil
	}
	names, listErr := c.ZooKeeper.ConsumerGroups(ctx)
	groups, err := c.describeOld(ctx, names)
	return groups, kafka.Partial(listErr, err)
}

func (c *Cluster) describeOld(ctx context.Context, names []string) ([]Group, error) {
	var failures []error
	var groups []Group
	for _, name := range names {
		group, err := c.oldGroup(ctx, name)
		if group.Name != "" {
			groups = append(groups, group)
		}
		if !errors.Is(err, kafka.ErrNotFound) {
			failures = append(failures, err)
		}
	}
	return groups, kafka.Partial(failures...)
}

func (c *Cluster) oldGroup(ctx context.Context, name string) (Group, error) {
	if c.ZooKeeper == nil {
		return Group{}, notFound("group", name, nil)
	}
	stored, err := c.ZooKeeper.ConsumerGroup(ctx, name)
	if errors.Is(err, zkmeta.ErrNotFound) || errors.Is(err, zkmeta.ErrBadName) {
		return Group{}, notFound("group", name, nil)
	}
	if err != nil {
		return Group{}, err
	}

	group := Group{Commits: kafka.Offsets{}, Group: kafka.Group{
		Name: name, Type: OldGroup, Protocol: "consumer", State: "Empty", Coordinator: kafka.NoBroker, Epoch: -1,
	}}
	owned := map[string][]kafka.TopicPartition{}
	for _, p := range stored.Partitions {
		which := kafka.TopicPartition{Topic: p.Topic, Partition: p.Partition}
		owned[p.MemberID] = append(owned[p.MemberID], which)
		if p.Offset >= 0 {
			group.Commits[which] = p.Offset
		}
	}
	for _, m := range stored.Members {
		group.State = "Active" // ZooKeeper does not record whether it is rebalancing
		group.Members = append(group.Members, kafka.Member{ID: m.ID, Assigned: owned[m.ID]})
	}
	return group, kafka.Partial(stored.Problems...)
}
