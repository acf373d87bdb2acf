package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka"
)

// GroupKey identifies a group: one name can be both on the brokers and in ZooKeeper.
type GroupKey struct {
	Name        string
	InZooKeeper bool
}

// Group is a group with its members and commits.
type Group struct {
	kafka.Group
	// Commits is nil if they could not be read. For a share group, they are its start offsets.
	Commits kafka.Offsets
	// ShareLags is as in [kafka.Position].
	ShareLags map[kafka.TopicPartition]int64
}

// At returns the group with a position.
func (g Group) At(position kafka.Position) Group {
	g.Commits, g.ShareLags = position.Commits, position.ShareLags
	return g
}

// Key identifies the group.
func (g Group) Key() GroupKey { return GroupKey{g.Name, g.Type == OldGroup} }

// Source is "brokers" or "zookeeper".
func (g Group) Source() string {
	if g.Type == OldGroup {
		return "zookeeper"
	}
	return "brokers"
}

// Partitions returns those that the group owns, is about to own or has committed, sorted.
func (g Group) Partitions() []kafka.TopicPartition {
	var partitions []kafka.TopicPartition
	for p := range g.Commits {
		partitions = append(partitions, p)
	}
	for p := range g.ShareLags {
		partitions = append(partitions, p)
	}
	for _, m := range g.Members {
		partitions = append(append(partitions, m.Assigned...), m.Target...)
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	return slices.Compact(partitions)
}

// Reads reports that the group owns, subscribes to or has committed some of a topic.
func (g Group) Reads(topic string) bool {
	inTopic := func(p kafka.TopicPartition) bool { return p.Topic == topic }
	for p := range g.Commits {
		if inTopic(p) {
			return true
		}
	}
	for p := range g.ShareLags {
		if inTopic(p) {
			return true
		}
	}
	return slices.ContainsFunc(g.Members, func(m kafka.Member) bool {
		return slices.Contains(m.Topics, topic) || slices.ContainsFunc(m.Assigned, inTopic) || slices.ContainsFunc(m.Target, inTopic)
	})
}

// HidesTopics reports that the group may read topics for which [Group.Reads] is false, although no request failed:
// it is rebalancing and has no commits to go by, or its members speak a format that cannot be read.
func (g Group) HidesTopics() bool {
	if g.AssignmentsHidden() && g.ReadsPartitions() {
		return len(g.Commits) == 0
	}
	return slices.ContainsFunc(g.Members, func(m kafka.Member) bool { return m.Err != nil && len(m.Topics) == 0 })
}

// IsBefore reports a commit below an offset, unless it is of a share group that has acknowledged everything since.
func (g Group) IsBefore(p kafka.TopicPartition, offset int64) bool {
	committed, has := g.Commits[p]
	lag, reported := g.shareLag(p)
	return has && committed < offset && (!reported || lag > 0)
}

// TopicsOf returns the sorted topics that the groups own, subscribe to or have committed.
func TopicsOf(groups ...Group) []string {
	topics := map[string]bool{}
	for _, g := range groups {
		for _, p := range g.Partitions() {
			topics[p.Topic] = true
		}
		for _, m := range g.Members {
			for _, topic := range m.Topics {
				topics[topic] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(topics))
}

// Groups reads every group of both sources, by name. The error says what is missing.
func (c *Cluster) Groups(ctx context.Context) ([]Group, error) {
	listed, listErr := c.Kafka.Groups(ctx)
	groups, describeErr := c.Describe(ctx, listed...)
	old, oldErr := c.OldGroups(ctx)
	return MergeGroups(groups, old), kafka.Partial(listErr, describeErr, oldErr)
}

// MergeGroups puts the groups of both sources in one order.
func MergeGroups(onBrokers, old []Group) []Group {
	groups := slices.Concat(onBrokers, old)
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(a.Name, b.Name) })
	return groups
}

// Describe reads the members and commits of groups of either source that were
// listed or read before. Those that have gone since are left out.
func (c *Cluster) Describe(ctx context.Context, listed ...kafka.Group) ([]Group, error) {
	var onBrokers []kafka.Group
	var inZooKeeper []string
	for _, g := range listed {
		if g.Type == OldGroup {
			inZooKeeper = append(inZooKeeper, g.Name)
		} else {
			onBrokers = append(onBrokers, g)
		}
	}
	groups, err := c.describeOnBrokers(ctx, onBrokers)
	old, oldErr := c.describeOld(ctx, inZooKeeper)
	return MergeGroups(groups, old), kafka.Partial(err, oldErr)
}

func (c *Cluster) describeOnBrokers(ctx context.Context, listed []kafka.Group) ([]Group, error) {
	described := c.Kafka.DescribeGroups(ctx, listed...)
	described = slices.DeleteFunc(described, func(g kafka.Group) bool { return errors.Is(g.Err, kafka.ErrNotFound) })
	positions, err := c.Kafka.Positions(ctx, described...)
	failures := []error{err}
	groups := make([]Group, len(described))
	for i, g := range described {
		groups[i] = Group{Group: g}.At(positions[g.Name])
		failures = append(failures, g.Err)
	}
	return groups, kafka.Partial(failures...)
}

// GroupsNamed reads the groups of one name: at most one on the brokers, and one in ZooKeeper.
func (c *Cluster) GroupsNamed(ctx context.Context, name string) ([]Group, error) {
	var groups []Group
	var failures []error
	for _, key := range []GroupKey{{name, false}, {name, true}} {
		group, err := c.Group(ctx, key)
		if group.Name != "" {
			groups = append(groups, group)
		}
		if !errors.Is(err, kafka.ErrNotFound) {
			failures = append(failures, err)
		}
	}
	if err := kafka.Partial(failures...); err != nil || len(groups) > 0 {
		return groups, err
	}
	listed, _ := c.Kafka.Groups(ctx) // only for suggestions
	names := make([]string, len(listed))
	for i, g := range listed {
		names[i] = g.Name
	}
	return nil, notFound("group", name, names)
}

// Group reads one group. With an error it still has a name if only its commits are missing.
func (c *Cluster) Group(ctx context.Context, key GroupKey) (Group, error) {
	if key.InZooKeeper {
		return c.oldGroup(ctx, key.Name)
	}
	group, err := c.groupOnBrokers(ctx, key.Name)
	if refused, ok := errors.AsType[*kafka.Error](err); ok && refused.Code == kerr.NotCoordinator.Code && group.Name != "" {
		return c.groupOnBrokers(ctx, key.Name) // it changed brokers after it was described
	}
	return group, err
}

func (c *Cluster) groupOnBrokers(ctx context.Context, name string) (Group, error) {
	group, err := c.Kafka.Group(ctx, name)
	if err != nil {
		return Group{}, err
	}
	positions, err := c.Kafka.Positions(ctx, group)
	return Group{Group: group}.At(positions[name]), err
}
