package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// fewGroups is the most groups that are all described at each poll. Beyond it,
// only the rows on screen are, unless a sort or filter needs all.
const fewGroups = 100

// groupsPerStep is how many groups are described at once, so that a long read shows progress.
const groupsPerStep = 250

// Groups is the list of groups.
type Groups struct {
	*Feed[[]GroupSummary]
	cluster *Cluster
	focus   focus
	all     sweep
}

// GroupSummary is one row of the list.
type GroupSummary struct {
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

// ReadAll has all groups described, however many there are.
func (g *Groups) ReadAll(wanted bool) {
	if g.all.want(wanted) {
		g.Refresh()
	}
}

// Progress says how far the read that [Groups.ReadAll] asked for has got.
func (g *Groups) Progress() SweepProgress {
	latest := g.Latest()
	if len(latest.Value) <= fewGroups {
		return SweepProgress{}
	}
	return g.all.progress(latest.Version)
}

// Pace is the wait between two polls.
func (g *Groups) Pace(last []GroupSummary) time.Duration {
	each := time.Millisecond
	if len(last) > fewGroups && g.all.isWanted() {
		each *= 2
	}
	return time.Second + time.Duration(len(last))*each
}

// Run polls until ctx ends.
func (g *Groups) Run(ctx context.Context) { g.Poll(ctx, g.Pace, g.read) }

func (g *Groups) read(ctx context.Context, last []GroupSummary) ([]GroupSummary, error) {
	c, all := g.cluster, g.all.isWanted()
	listed, listErr := c.Kafka.Groups(ctx)
	old, oldErr := c.oldGroups(ctx)
	var unreachable *kafka.UnreachableError
	if errors.As(listErr, &unreachable) && (len(last) > len(old) || len(old) == 0) {
		return nil, listErr
	}

	var wanted []kafka.Group
	var rows []GroupSummary
	focused := g.focus.get()
	for _, group := range listed {
		if all || len(listed) <= fewGroups || slices.Contains(focused, group.Name) {
			wanted = append(wanted, group)
		} else {
			rows = append(rows, GroupSummary{Group: cluster.Group{Group: group}})
		}
	}
	failures := []error{listErr, oldErr}
	for some := range slices.Chunk(wanted, groupsPerStep) {
		described, describeErr := c.Describe(ctx, some...)
		summaries, err := g.summarize(ctx, described)
		rows, failures = append(rows, summaries...), append(failures, describeErr, err)
		if all && len(rows) < len(wanted) {
			g.all.advance(len(rows), len(wanted))
			c.wake()
		}
	}
	summaries, err := g.summarize(ctx, old)
	rows = append(rows, summaries...)
	slices.SortStableFunc(rows, func(a, b GroupSummary) int { return cmp.Compare(a.Name, b.Name) })
	addTrends(rows, last)
	if listErr == nil {
		c.trackers.keepOnly(rows)
	}
	if all && ctx.Err() == nil {
		g.all.finish(g.Latest().Version)
	}
	return rows, kafka.Partial(append(failures, err)...)
}

// summarize reads the offsets of described groups, and looks for alarms as a group's own screen does.
func (g *Groups) summarize(ctx context.Context, groups []cluster.Group) ([]GroupSummary, error) {
	const atOnce = 8
	c := g.cluster
	bounds, err := c.Bounds(ctx, cluster.TopicsOf(groups...)...)
	ctx, cancel := context.WithTimeout(ctx, groupPatience)
	defer cancel()
	var looking errgroup.Group
	looking.SetLimit(atOnce)
	summaries := make([]GroupSummary, len(groups))
	for i, group := range groups {
		looking.Go(func() error {
			report := c.trackers.of(group.Key(), c.Kafka).Glance(ctx, time.Now(), bounds.Ownership(group), bounds.Topology)
			summaries[i] = GroupSummary{
				Group: group, Described: true, Topics: cluster.TopicsOf(group), Lag: bounds.TotalLag(group),
				Alarms: report.Alarms, Stuck: report.Stuck,
			}
			return nil
		})
	}
	_ = looking.Wait() // none fails
	return summaries, WithoutOffline(err)
}

func addTrends(rows, last []GroupSummary) {
	trends := map[cluster.GroupKey][]float64{}
	for _, summary := range last {
		trends[summary.Key()] = summary.Trend
	}
	for i, row := range rows {
		if trend := trends[row.Key()]; row.Lag.Known && !row.Lag.Incomplete {
			rows[i].Trend = append(slices.Clip(trend[max(len(trend)-mostSamples, 0):]), float64(row.Lag.Offsets))
		}
	}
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
