package brokers

import (
	"context"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/topics"
)

// Elect plans to hand the partitions of the named topics, or of all, to their preferred leaders.
func Elect(ctx context.Context, c *cluster.Cluster, names []string) (topics.Election, error) {
	election, err := topics.ElectIn(ctx, c, slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil || len(names) > 0 {
		return election, err
	}
	seen, err := c.Kafka.Topology(ctx)
	if err != nil {
		return election, err
	}
	dirs, _ := c.Kafka.LogDirs(ctx, seen.Brokers) // whoever may elect may read them
	hidden, err := hiddenTopics(ctx, c, seen, dirs)
	if names := allOf(hidden); len(names) > 0 {
		clause := "some leaders stay as they are, since you lack Describe on " + topics.Named(names)
		election.Left = append(election.Left, clause)
		warnOf(election.Plan, []string{clause})
	}
	return election, err
}
