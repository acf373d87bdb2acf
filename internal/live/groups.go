package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// fewGroups is the most groups that are all described at each poll. Beyond it, only the rows on screen are.
const fewGroups = 100

// Groups is the list of groups.
type Groups struct {
	*Feed[[]GroupSummary]
	cluster *Cluster
	focus   focus
}

// GroupSummary is one row of the list.
type GroupSummary struct {
	cluster.Group
	// Described is false while only the name and state are known.
	Described bool
	Topics    []string
	Lag       cluster.TotalLag
	// Trend is the lag at the last polls, oldest first.
	Trend []float64
}

// NewGroups returns a feed that runs with Run.
func (c *Cluster) NewGroups() *Groups {
	return &Groups{Feed: NewFeed[[]GroupSummary](c.wake), cluster: c}
}

// Focus names the groups on screen.
func (g *Groups) Focus(names []string) {
	if g.focus.set(names) {
		g.Refresh()
	}
}

// Run polls until ctx ends.
func (g *Groups) Run(ctx context.Context) {
	g.Poll(ctx, func(last []GroupSummary) time.Duration {
		return time.Second + time.Duration(len(last))*time.Millisecond
	}, g.read)
}

func (g *Groups) read(ctx context.Context, last []GroupSummary) ([]GroupSummary, error) {
	c := g.cluster
	listed, listErr := c.Kafka.Groups(ctx)
	old, oldErr := c.oldGroups(ctx)
	var unreachable *kafka.UnreachableError
	if errors.As(listErr, &unreachable) && (len(last) > len(old) || len(old) == 0) {
		return nil, listErr
	}

	var wanted []kafka.Group
	var others []cluster.Group
	focused := g.focus.get()
	for _, group := range listed {
		if len(listed) <= fewGroups || slices.Contains(focused, group.Name) {
			wanted = append(wanted, group)
		} else {
			others = append(others, cluster.Group{Group: group})
		}
	}
	described, describeErr := c.Describe(ctx, wanted...)
	described = append(described, old...)
	bounds, boundsErr := c.Bounds(ctx, cluster.TopicsOf(described...)...)

	trends := map[cluster.GroupKey][]float64{}
	for _, summary := range last {
		trends[summary.Key()] = summary.Trend
	}
	summaries := map[cluster.GroupKey]GroupSummary{}
	for _, group := range described {
		summary := GroupSummary{Described: true, Topics: cluster.TopicsOf(group), Lag: bounds.TotalLag(group)}
		if trend := trends[group.Key()]; summary.Lag.Known && !summary.Lag.Incomplete {
			summary.Trend = append(slices.Clip(trend[max(len(trend)-mostSamples, 0):]), float64(summary.Lag.Offsets))
		}
		summaries[group.Key()] = summary
	}
	var rows []GroupSummary
	for _, group := range cluster.MergeGroups(slices.Concat(others, described), nil) {
		summary := summaries[group.Key()]
		summary.Group = group
		rows = append(rows, summary)
	}
	return rows, kafka.Partial(listErr, describeErr, oldErr, WithoutOffline(boundsErr))
}

// oldGroups does not wait for a ZooKeeper that is known to be out of reach: the banner says so.
func (c *Cluster) oldGroups(ctx context.Context) ([]cluster.Group, error) {
	if stored := c.Stored.Latest(); stored.Stale {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	groups, err := c.OldGroups(ctx)
	if ctx.Err() != nil {
		err = errors.New("the groups under /consumers are missing: ZooKeeper is slow to answer")
	}
	return groups, err
}
