package groups

import (
	"context"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// StreamsNotReady is the state of a Streams group that runs no task, since its topics are missing or do not fit.
const StreamsNotReady = "NotReady"

// Summary is a group and its lag. Alarms and trends take several polls, so only a [List] has them.
type Summary struct {
	cluster.Group
	// Described is false while only the name and state are known.
	Described bool
	Topics    []string
	Lag       cluster.TotalLag
	// Alarms counts the partitions with an alarm, and Stuck those of them that are stuck.
	Alarms, Stuck int
	// Trend is the lag at the last polls, oldest first.
	Trend []float64
}

// Troubled reports a group that could not be read in full, has an alarm, is not at work, or has lag and no member to read it.
func (s Summary) Troubled() bool {
	unread := s.Err != nil || s.Lag.Incomplete || s.Described && s.Commits == nil
	abandoned := s.Lag.Offsets > 0 && len(s.Members) == 0
	return unread || s.Alarms > 0 || s.Rebalancing() || s.Waiting() || s.State == StreamsNotReady || abandoned
}

// Summaries reads every group and its lag once. The error says what is missing.
func Summaries(ctx context.Context, c *cluster.Cluster) ([]Summary, error) {
	groups, groupsErr := c.Groups(ctx)
	summaries, _, boundsErr := withLag(ctx, c, groups)
	if !slices.ContainsFunc(summaries, func(s Summary) bool { return s.Lag.Incomplete }) {
		boundsErr = nil // it concerns no committed partition
	}
	return summaries, kafka.Partial(groupsErr, boundsErr)
}

// withLag joins described groups with the offsets of their topics.
func withLag(ctx context.Context, c *cluster.Cluster, groups []cluster.Group) ([]Summary, cluster.Bounds, error) {
	bounds, err := c.Bounds(ctx, cluster.TopicsOf(groups...)...)
	summaries := make([]Summary, len(groups))
	for i, group := range groups {
		summaries[i] = Summary{Group: group, Described: true, Topics: cluster.TopicsOf(group), Lag: bounds.TotalLag(group)}
	}
	return summaries, bounds, err
}

// Reading returns the groups that read a topic. readers speaks for those that are not described, or hide their topics.
func Reading(topic string, all []Summary, readers live.Readers) []Summary {
	return slices.DeleteFunc(slices.Clone(all), func(s Summary) bool {
		return !s.Reads(topic) && !readers.Reads(s.Key(), topic)
	})
}
