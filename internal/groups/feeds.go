package groups

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/explain/rebalance"
	"kwhere/internal/live"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// brokerTimeout is how long one broker may hold up what the others have said.
const brokerTimeout = 2 * time.Second

// Group follows one group. Its three feeds poll separately, so that a leader that
// hangs, or a long scan, cannot delay noticing a rebalance.
type Group struct {
	// Members runs with RunMembers. The group's state is [Gone] while it does not exist.
	Members *live.Feed[kafka.Group]
	// Progress runs with RunProgress, and Journal with RunJournal.
	Progress *live.Feed[Progress]
	Journal  *live.Feed[rebalance.Reach]

	cluster  *live.Cluster
	monitor  *Monitor
	key      cluster.GroupKey
	recorder rebalance.Recorder
	journal  *rebalance.Journal
	// viewers counts the calls of PollFast that are in force.
	viewers atomic.Int32
	wanted  atomic.Pointer[[]kafka.TopicPartition]
}

// Gone is the state of a group that does not exist.
const Gone = "Gone"

// Progress is how far a group has read.
type Progress struct {
	cluster.Bounds
	// Position has nil commits if they could not be read.
	kafka.Position
	Lag lag.Report
}

// NewGroup returns feeds that do not run yet. scan bounds the bytes read in search of the group's past.
func (m *Monitor) NewGroup(key cluster.GroupKey, scan int64) *Group {
	c := m.cluster
	g := &Group{
		Members: live.NewFeed[kafka.Group](c.Wake), Progress: live.NewFeed[Progress](c.Wake),
		Journal: live.NewFeed[rebalance.Reach](c.Wake),
		cluster: c, monitor: m, key: key,
	}
	g.journal = rebalance.NewJournal(c.Kafka, &g.recorder, scan)
	return g
}

// History is what all the polls and the journal have shown so far.
func (g *Group) History() rebalance.History { return g.recorder.History() }

// Ownership joins the latest members and offsets. While a rebalance hides the
// assignments, the claims have the last owners that are known.
func (g *Group) Ownership() cluster.Ownership {
	progress := g.Progress.Latest().Value
	return g.join(progress.Position, progress.Bounds)
}

func (g *Group) join(position kafka.Position, bounds cluster.Bounds) cluster.Ownership {
	ownership := bounds.Ownership(g.withLastOwners(position))
	ownership.Group.Group = g.Members.Latest().Value
	return ownership
}

func (g *Group) withLastOwners(position kafka.Position) cluster.Group {
	group := cluster.Group{Group: g.Members.Latest().Value}.At(position)
	if group.AssignmentsHidden() {
		group.Members = g.History().LastMembers()
	}
	return group
}

// PollFast shortens the wait between polls of the members until ctx ends, for a group that is in view.
func (g *Group) PollFast(ctx context.Context) {
	g.viewers.Add(1)
	g.Members.Refresh()
	context.AfterFunc(ctx, func() { g.viewers.Add(-1) })
}

// RunMembers polls the coordinator alone, until ctx ends.
func (g *Group) RunMembers(ctx context.Context) {
	g.Members.Poll(ctx, func(last kafka.Group) time.Duration {
		switch {
		case g.viewers.Load() == 0 && last.State == Gone: // each look for it asks every broker
			return time.Minute
		case g.viewers.Load() == 0, last.State == Gone:
			return 1500 * time.Millisecond
		case g.key.InZooKeeper: // a request for each partition
			return 700 * time.Millisecond
		}
		return 300 * time.Millisecond
	}, func(ctx context.Context, last kafka.Group) (kafka.Group, error) {
		group, err := g.describe(ctx, last)
		switch {
		case errors.Is(err, kafka.ErrNotFound):
			group = kafka.Group{Name: g.key.Name, Type: last.Type, State: Gone, Epoch: -1}
		case errors.Is(group.Err, errors.ErrUnsupported):
			return group, kafka.Partial(err)
		case err != nil:
			return last, cluster.WithoutPartial(err)
		}
		if g.recorder.Observe(time.Now(), group) {
			g.Progress.Refresh()
			g.Journal.Refresh()
		}
		return group, nil
	})
}

// describe asks the group's last coordinator first, and looks for the coordinator only if that fails.
func (g *Group) describe(ctx context.Context, last kafka.Group) (kafka.Group, error) {
	if g.key.InZooKeeper {
		group, err := g.cluster.Group(ctx, g.key)
		if group.Name != "" {
			err = nil // malformed znodes are reported with the commits
		}
		return group.Group, err
	}
	if last.Name != "" && last.State != Gone {
		quick, cancel := context.WithTimeout(ctx, brokerTimeout)
		defer cancel()
		if group := g.cluster.Kafka.DescribeGroups(quick, last)[0]; group.Err == nil {
			return group, nil
		}
	}
	return g.cluster.Kafka.Group(ctx, g.key.Name) // the coordinator may have moved
}

// awaitMembers reports false if ctx ends before the group has been described.
func (g *Group) awaitMembers(ctx context.Context) bool {
	for !g.Members.Latest().Loaded() {
		if !wait.Sleep(ctx, 10*time.Millisecond) {
			return false
		}
	}
	return true
}

// RunJournal reads the group's past and then follows it, until ctx ends.
func (g *Group) RunJournal(ctx context.Context) {
	if g.awaitMembers(ctx) {
		pace := live.Every[rebalance.Reach](time.Second)
		g.Journal.Poll(ctx, pace, func(ctx context.Context, _ rebalance.Reach) (rebalance.Reach, error) {
			reach, err := g.journal.Read(ctx, g.Members.Latest().Value)
			if errors.Is(err, kafka.ErrDenied) {
				// Each refusal is a line in the brokers' audit log, so the next try waits for the next run.
				g.Journal.Fail(err)
				<-ctx.Done()
			}
			return reach, err
		})
	}
}

// Focus names the partitions whose oldest unread record is worth a fetch. Until it is called, all are.
func (g *Group) Focus(partitions []kafka.TopicPartition) {
	before := g.wanted.Swap(&partitions)
	if before != nil && slices.ContainsFunc(partitions, func(p kafka.TopicPartition) bool { return !slices.Contains(*before, p) }) {
		g.Progress.Refresh()
	}
}

// RunProgress polls commits and offsets until ctx ends.
func (g *Group) RunProgress(ctx context.Context) {
	if g.awaitMembers(ctx) {
		g.Progress.Poll(ctx, func(last Progress) time.Duration {
			return time.Second + time.Duration(len(last.End))*100*time.Microsecond
		}, g.readProgress)
	}
}

// readProgress reads commits, then offsets, then what the lag means. Commits that are
// denied or unsupported leave the rest to be read; any other failure to read them fails the poll.
func (g *Group) readProgress(ctx context.Context, _ Progress) (progress Progress, err error) {
	step := func(timeout time.Duration, run func(context.Context)) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		run(ctx)
	}
	// Commits come before ends, or a busy partition's would lie past its end.
	var commitsErr, boundsErr error
	progress.Position, commitsErr = g.readPosition(ctx)
	if progress.Commits == nil && !errors.Is(commitsErr, kafka.ErrDenied) && !errors.Is(commitsErr, errors.ErrUnsupported) {
		return progress, cluster.WithoutPartial(commitsErr)
	}
	topology, err := g.cluster.Kafka.Topics(ctx, cluster.TopicsOf(g.withLastOwners(progress.Position))...)
	if err != nil {
		return progress, cluster.WithoutPartial(err)
	}
	step(2*brokerTimeout, func(ctx context.Context) { progress.Bounds, boundsErr = g.cluster.BoundsOf(ctx, topology) })
	step(brokerTimeout, func(ctx context.Context) {
		wanted := g.wanted.Load()
		tracker := g.monitor.tracker(g.key)
		ownership := g.join(progress.Position, progress.Bounds)
		progress.Lag = tracker.Assess(ctx, time.Now(), ownership, topology, func(p kafka.TopicPartition) bool {
			return wanted == nil || slices.Contains(*wanted, p)
		})
	})
	return progress, kafka.Partial(commitsErr, cluster.WithoutOffline(boundsErr))
}

func (g *Group) readPosition(ctx context.Context) (kafka.Position, error) {
	switch group := g.Members.Latest().Value; {
	case group.State == Gone:
		return kafka.Position{Commits: kafka.Offsets{}}, nil
	case g.key.InZooKeeper:
		old, err := g.cluster.Group(ctx, g.key)
		return kafka.Position{Commits: old.Commits}, err
	default:
		positions, err := g.cluster.Kafka.Positions(ctx, group)
		return positions[group.Name], err
	}
}
