package groups

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// maxGroupsDescribed is the number of groups up to which each poll describes all. With more,
// only the rows on screen are, unless a sort or filter needs all.
const maxGroupsDescribed = 100

// groupsPerChunk is how many groups are described at once, so that a long read shows progress.
const groupsPerChunk = 250

// maxTrend is how many earlier polls a group's trend keeps.
const maxTrend = 31

// List is the list of groups.
type List struct {
	*live.Feed[[]Summary]
	cluster *live.Cluster
	monitor *Monitor
	focus   live.Focus
	all     live.Sweep
}

// NewList returns a feed that runs with Run.
func (m *Monitor) NewList() *List {
	return &List{Feed: live.NewFeed[[]Summary](m.cluster.Wake), cluster: m.cluster, monitor: m}
}

// Focus names the groups on screen.
func (g *List) Focus(names []string) {
	if g.focus.Set(names) {
		g.Refresh()
	}
}

// ReadAll has all groups described, however many there are.
func (g *List) ReadAll(wanted bool) {
	if g.all.Want(wanted) {
		g.Refresh()
	}
}

// Progress says how far the read that [List.ReadAll] asked for has got.
func (g *List) Progress() live.SweepProgress {
	latest := g.Latest()
	if len(latest.Value) <= maxGroupsDescribed {
		return live.SweepProgress{}
	}
	return g.all.Progress(latest.Version)
}

// Pace is the wait between two polls.
func (g *List) Pace(last []Summary) time.Duration {
	each := time.Millisecond
	if len(last) > maxGroupsDescribed && g.all.Wanted() {
		each *= 2
	}
	return time.Second + time.Duration(len(last))*each
}

// Run polls until ctx ends.
func (g *List) Run(ctx context.Context) { g.Poll(ctx, g.Pace, g.read) }

// read lists the groups of both sources, and describes those that are wanted. If no broker answers, it fails,
// so that the last list stays, unless ZooKeeper has as many groups as that list had.
func (g *List) read(ctx context.Context, last []Summary) ([]Summary, error) {
	c, all := g.cluster, g.all.Wanted()
	listed, listErr := c.Kafka.Groups(ctx)
	old, oldErr := c.ReachableOldGroups(ctx)
	var unreachable *kafka.UnreachableError
	if errors.As(listErr, &unreachable) && (len(last) > len(old) || len(old) == 0) {
		return nil, listErr
	}

	var wanted []kafka.Group
	var rows []Summary
	focused := g.focus.Get()
	for _, group := range listed {
		if all || len(listed) <= maxGroupsDescribed || slices.Contains(focused, group.Name) {
			wanted = append(wanted, group)
		} else {
			rows = append(rows, Summary{Group: cluster.Group{Group: group}})
		}
	}
	failures := []error{listErr, oldErr}
	for chunk := range slices.Chunk(wanted, groupsPerChunk) {
		described, describeErr := c.Describe(ctx, chunk...)
		summaries, err := g.summarize(ctx, described)
		rows, failures = append(rows, summaries...), append(failures, describeErr, err)
		if all && len(rows) < len(wanted) {
			g.all.Advance(len(rows), len(wanted))
			c.Wake()
		}
	}
	summaries, err := g.summarize(ctx, old)
	rows = append(rows, summaries...)
	slices.SortStableFunc(rows, func(a, b Summary) int { return cmp.Compare(a.Name, b.Name) })
	addTrends(rows, last)
	if listErr == nil {
		g.monitor.keepOnly(rows)
	}
	if all && ctx.Err() == nil {
		g.all.Finish(g.Latest().Version)
	}
	return rows, kafka.Partial(append(failures, err)...)
}

// summarize reads the offsets of described groups, and looks for alarms as a group's own screen does.
func (g *List) summarize(ctx context.Context, groups []cluster.Group) ([]Summary, error) {
	const maxConcurrent = 8
	summaries, bounds, err := withLag(ctx, g.cluster.Cluster, groups)
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	var checks errgroup.Group
	checks.SetLimit(maxConcurrent)
	for i, group := range groups {
		checks.Go(func() error {
			report := g.monitor.tracker(group.Key()).Glance(ctx, time.Now(), bounds.Ownership(group), bounds.Topology)
			summaries[i].Alarms, summaries[i].Stuck = report.Alarms, report.Stuck
			return nil
		})
	}
	_ = checks.Wait() // none fails
	return summaries, cluster.WithoutOffline(err)
}

func addTrends(rows, last []Summary) {
	trends := map[cluster.GroupKey][]float64{}
	for _, summary := range last {
		trends[summary.Key()] = summary.Trend
	}
	for i, row := range rows {
		if trend := trends[row.Key()]; row.Lag.Known && !row.Lag.Incomplete {
			rows[i].Trend = append(slices.Clip(trend[max(len(trend)-maxTrend, 0):]), float64(row.Lag.Offsets))
		}
	}
}
