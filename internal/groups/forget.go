package groups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// Unread returns the topics in which a group has commits, and which no member is known to read.
func Unread(group cluster.Group) []string {
	committed := cluster.TopicsOf(cluster.Group{Commits: group.Commits})
	return slices.DeleteFunc(committed, func(topic string) bool { return len(readersOf(group, topic)) > 0 })
}

func readersOf(group cluster.Group, topic string) (members []string) {
	inTopic := func(p kafka.TopicPartition) bool { return p.Topic == topic }
	for _, m := range group.Members {
		if slices.Contains(m.Topics, topic) || slices.ContainsFunc(m.Assigned, inTopic) {
			members = append(members, cluster.MemberName(m))
		}
	}
	return members
}

// RefuseForgetting says why a kind of group can have no commit removed, or returns nil.
func RefuseForgetting(group cluster.Group) error {
	switch {
	case group.Type == cluster.OldGroup:
		return RefuseActive(group.Group)
	case group.Type == kafka.ShareGroup:
		return fmt.Errorf("group %s is a share group, which has start offsets and no commits", group.Name)
	case len(group.Members) > 0 && !group.ReadsPartitions():
		return fmt.Errorf("the members of group %s are no consumers, so the brokers keep its commits until they stop", group.Name)
	}
	return nil
}

// Forget plans to remove a group's commits in a topic that it no longer reads. The group may run. Where a rebalance hides
// what its members read, the coordinator still knows, and refuses.
func Forget(ctx context.Context, c *cluster.Cluster, name, topic string) (*Plan, error) {
	if topic == "" {
		return nil, change.InputErrorf("the topic's name is empty")
	}
	group, err := groupNamed(ctx, c, name)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(RefuseForgetting(group), c.Kafka.Supports(ctx, kafka.FeatureCommitDeletion)); err != nil {
		return nil, err
	}
	// The brokers leave a topic that we may not describe out of the commits, so this comes before "it has none".
	if _, _, err := c.LiveTopic(ctx, topic); err != nil {
		return nil, err
	}
	if readers := readersOf(group, topic); len(readers) > 0 {
		return nil, fmt.Errorf("group %s still reads topic %s (%s): take it out of the subscription first",
			name, topic, change.Some(readers))
	}
	plan, stale := &Plan{Plan: change.New(c, "Forget topic %s in group %s", topic, name)}, commitsIn(group.Commits, topic)
	if len(stale) == 0 {
		plan.Needless = fmt.Sprintf("Group %s has no commit in topic %s.", name, topic)
		return plan, nil
	}
	for _, p := range sortedPartitions(stale) {
		plan.commit(Commit{Group: name, TopicPartition: p, Old: stale[p], New: NoCommit})
	}
	plan.Destructive = true
	plan.Warnf("If the group reads the topic again, it starts where its auto.offset.reset says.")
	if len(group.Members) == 0 {
		plan.Warnf("The group has no members, so nothing shows whether its consumers still read the topic when they run.")
	}
	plan.setApply(func(ctx context.Context) (string, error) { return forget(ctx, c, name, topic, stale) })
	return plan, nil
}

func commitsIn(commits kafka.Offsets, topic string) kafka.Offsets {
	commits = maps.Clone(commits)
	maps.DeleteFunc(commits, func(p kafka.TopicPartition, _ int64) bool { return p.Topic != topic })
	return commits
}

// forget compares only the topic's commits with the plan, since a running group's others change all the time.
func forget(ctx context.Context, c *cluster.Cluster, name, topic string, shown kafka.Offsets) (string, error) {
	now, err := commitsOf(ctx, c, name)
	if err != nil {
		return "", err
	}
	if !maps.Equal(commitsIn(now, topic), shown) {
		return "", change.Stalef("the commits of group %s in topic %s have changed", name, topic)
	}
	if err := c.Kafka.DeleteCommits(ctx, name, sortedPartitions(shown)); err != nil {
		return "", change.MaybePartial(err, len(shown))
	}
	result := fmt.Sprintf("Removed %s of group %s in topic %s.", human.Plural(len(shown), "commit"), name, topic)
	return result, change.ReadBack(ctx, c, func() error {
		now, err := commitsOf(ctx, c, name)
		if left := commitsIn(now, topic); len(left) > 0 {
			return fmt.Errorf("there is a commit in %s, as from a consumer that calls assign()", change.Some(sortedPartitions(left)))
		}
		return err
	})
}
