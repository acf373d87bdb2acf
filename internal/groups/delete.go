package groups

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// RefuseActive says why a group can be neither reset nor deleted now, or returns nil.
func RefuseActive(g kafka.Group) error {
	var members []string
	for _, m := range g.Members {
		members = append(members, cluster.MemberName(m))
	}
	switch {
	case g.Type == cluster.OldGroup:
		return fmt.Errorf("group %s is kept in ZooKeeper, to which kwhere never writes", g.Name)
	case len(members) > 0 && !slices.ContainsFunc(g.Members, func(m kafka.Member) bool { return !m.Away }):
		return fmt.Errorf("group %s still waits for static members that have left (%s): try again once their sessions have ended",
			g.Name, change.Some(members))
	case len(members) > 0:
		return fmt.Errorf("group %s is active, with %s (%s): stop its consumers first",
			g.Name, human.Plural(len(members), "member"), change.Some(members))
	case g.Rebalancing():
		return fmt.Errorf("group %s is active and rebalancing: stop its consumers first", g.Name)
	}
	return nil
}

// Changeable reads a group, and fails if it can be neither reset nor deleted now. It goes by
// the key, so that ZooKeeper's group is never taken for the brokers' group of the same name.
func Changeable(ctx context.Context, c *cluster.Cluster, key cluster.GroupKey) (cluster.Group, error) {
	group, err := c.Group(ctx, key)
	return group, cmp.Or(err, RefuseActive(group.Group))
}

// inactiveGroup reads a group that may be changed.
func inactiveGroup(ctx context.Context, c *cluster.Cluster, name string) (cluster.Group, error) {
	group, err := groupNamed(ctx, c, name)
	return group, cmp.Or(err, RefuseActive(group.Group))
}

// groupNamed reads a group and its commits. If ZooKeeper has one of the same name, it returns the brokers' group.
func groupNamed(ctx context.Context, c *cluster.Cluster, name string) (cluster.Group, error) {
	if name == "" {
		return cluster.Group{}, change.InputErrorf("the group's name is empty")
	}
	groups, err := c.GroupsNamed(ctx, name)
	if len(groups) == 0 || err != nil && (groups[0].Commits == nil || groups[0].Type == cluster.OldGroup) {
		return cluster.Group{}, err
	}
	return groups[0], nil
}

// commitsOf returns none for a group that does not exist.
func commitsOf(ctx context.Context, c *cluster.Cluster, name string) (kafka.Offsets, error) {
	group, err := c.Group(ctx, cluster.GroupKey{Name: name})
	if errors.Is(err, kafka.ErrNotFound) {
		return nil, nil
	}
	return group.Commits, err
}

// Delete plans to delete a group without members.
func Delete(ctx context.Context, c *cluster.Cluster, name string) (*Plan, error) {
	group, err := inactiveGroup(ctx, c, name)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Plan: change.New(c, "Delete group %s", name), share: group.Type == kafka.ShareGroup}
	if err := plan.checkNoCommitter(ctx, c, name, group.Commits); err != nil {
		return nil, err
	}
	plan.Destructive, plan.TypedName = true, name
	for _, p := range sortedPartitions(group.Commits) {
		plan.commit(Commit{Group: name, TopicPartition: p, Old: group.Commits[p], New: NoCommit})
	}
	if plan.share {
		plan.Warnf("A consumer that joins it again starts where share.auto.offset.reset says. To restore it, reset it with --share.")
	} else if len(group.Commits) > 0 {
		plan.Warnf("A consumer that joins it again starts where its auto.offset.reset says.")
	}
	plan.setApply(func(ctx context.Context) (string, error) {
		if err := checkCommitsUnchanged(ctx, c, name, group.Commits); err != nil {
			return "", err
		}
		if err := c.Kafka.DeleteGroup(ctx, name); err != nil {
			return "", err
		}
		return fmt.Sprintf("Deleted group %s.", name), change.ReadBack(ctx, c, func() error {
			_, err := c.Kafka.Group(ctx, name)
			switch {
			case errors.Is(err, kafka.ErrNotFound):
				return nil
			case err == nil:
				return fmt.Errorf("group %s is still listed", name)
			}
			return err
		})
	})
	return plan, nil
}
