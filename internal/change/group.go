package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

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
		return fmt.Errorf("group %s still waits for static members that have left (%s): try again once their sessions have ended", g.Name, some(members))
	case len(members) > 0:
		return fmt.Errorf("group %s is active, with %s (%s): stop its consumers first", g.Name, human.Plural(len(members), "member"), some(members))
	case g.Rebalancing():
		return fmt.Errorf("group %s is active and rebalancing: stop its consumers first", g.Name)
	}
	return nil
}

// idleGroup reads a group that may be changed. Of two with one name, that is the brokers'.
func idleGroup(ctx context.Context, c *cluster.Cluster, name string) (cluster.Group, error) {
	if name == "" {
		return cluster.Group{}, inputErrorf("the group's name is empty")
	}
	groups, err := c.GroupsNamed(ctx, name)
	if len(groups) == 0 || err != nil && (groups[0].Commits == nil || groups[0].Type == cluster.OldGroup) {
		return cluster.Group{}, err
	}
	return groups[0], RefuseActive(groups[0].Group)
}

// commitsOf returns none for a group that does not exist.
func commitsOf(ctx context.Context, c *cluster.Cluster, name string) (kafka.Offsets, error) {
	group, err := c.Group(ctx, cluster.GroupKey{Name: name})
	if errors.Is(err, kafka.ErrNotFound) {
		return nil, nil
	}
	return group.Commits, err
}

// DeleteGroup plans to delete a group without members.
func DeleteGroup(ctx context.Context, c *cluster.Cluster, name string) (*Plan, error) {
	group, err := idleGroup(ctx, c, name)
	if err != nil {
		return nil, err
	}
	plan := newPlan(c, "Delete group %s", name)
	if err := plan.refuseCommitting(ctx, c, name, group.Commits); err != nil {
		return nil, err
	}
	plan.Destructive, plan.TypedName = true, name
	for _, p := range sortedPartitions(group.Commits) {
		plan.commit(Commit{Group: name, TopicPartition: p, Old: group.Commits[p], New: NoCommit})
	}
	if len(group.Commits) > 0 {
		plan.warnf("A consumer that joins it again starts where its auto.offset.reset says.")
	}
	plan.apply = func(ctx context.Context) (string, error) {
		if err := sameCommits(ctx, c, name, group.Commits); err != nil {
			return "", err
		}
		if err := c.Kafka.DeleteGroup(ctx, name); err != nil {
			return "", err
		}
		return fmt.Sprintf("Deleted group %s.", name), readBack(ctx, c, func() error {
			_, err := c.Kafka.Group(ctx, name)
			switch {
			case errors.Is(err, kafka.ErrNotFound):
				return nil
			case err == nil:
				return fmt.Errorf("group %s is still listed", name)
			}
			return err
		})
	}
	return plan, nil
}

// NoCommit stands for a partition in which a group has no commit.
const NoCommit = cluster.Unknown

// Commit is a group's offset in one partition, before and after a change.
type Commit struct {
	Group string
	kafka.TopicPartition
	Old, New int64
}

func (p *Plan) commit(commit Commit) {
	word := func(offset int64) string {
		if offset == NoCommit {
			return "no commit"
		}
		return strconv.FormatInt(offset, 10)
	}
	after := word(commit.New)
	if commit.Old != NoCommit && commit.New != NoCommit && commit.New != commit.Old {
		after += fmt.Sprintf(" (%+d)", commit.New-commit.Old)
	}
	p.Commits = append(p.Commits, commit)
	p.step(commit.String(), word(commit.Old), after)
}

func sortedPartitions(offsets kafka.Offsets) []kafka.TopicPartition {
	return slices.SortedFunc(maps.Keys(offsets), kafka.TopicPartition.Compare)
}
