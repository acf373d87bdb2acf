package trace

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Reader is a group that reads the topic, and where it stands in the traced partition.
type Reader struct {
	cluster.Group
	cluster.Claim
	// Passed says that the commit lies past the offset. It means nothing unless Known.
	Passed, Known bool
	// Crossed is when the commit was first seen on the other side of the offset; zero if it was not.
	// It may have crossed long before, while the trace was covered or failing.
	Crossed time.Time
}

// groups finds the groups that read a topic. Reading every group is costly on a
// large cluster, so that takes at most a tenth of the time; in between only
// those already found are read.
type groups struct {
	found  []cluster.Group
	listAt time.Time
	// hiding names the other groups that may read the topic.
	hiding []string
}

func (g *groups) reading(ctx context.Context, c *cluster.Cluster, topic string) ([]cluster.Group, error) {
	if time.Now().Before(g.listAt) {
		return g.again(ctx, c)
	}
	began := time.Now()
	all, err := c.Groups(ctx)
	g.hiding = nil
	for _, group := range all {
		if group.HidesTopics() && !group.Reads(topic) {
			g.hiding = append(g.hiding, group.Name)
		}
	}
	g.found = slices.DeleteFunc(all, func(group cluster.Group) bool { return !group.Reads(topic) })
	if err == nil {
		g.listAt = began.Add(min(10*time.Since(began), 30*time.Second))
	}
	return g.found, err
}

func (g *groups) again(ctx context.Context, c *cluster.Cluster) ([]cluster.Group, error) {
	listed := make([]kafka.Group, len(g.found))
	for i, group := range g.found {
		listed[i] = kafka.Group{Name: group.Name, Type: group.Type, Protocol: group.Protocol, Coordinator: group.Coordinator}
	}
	described, err := c.Describe(ctx, listed...)
	if err != nil {
		g.listAt = time.Time{} // a coordinator may have moved
	}
	return described, err
}

// readers works out whether each group has committed past the offset, and when that changed since the trace before.
func (t Trace) readers(reading []cluster.Group, before []Reader) []Reader {
	readers := make([]Reader, len(reading))
	for i, group := range reading {
		r := Reader{Group: group}
		r.Claim, _ = cluster.Bounds{}.Ownership(group).Claim(t.TopicPartition)
		r.TopicPartition, r.Committed = t.TopicPartition, cluster.OffsetOf(group.Commits, t.TopicPartition)
		r.Start, r.End = t.Start, t.End
		// A commit past the end is of a log that was truncated or replaced.
		r.Known = group.Commits != nil && r.Committed <= t.End && !r.mayHaveAcknowledged(t.Offset)
		r.Passed = r.Known && r.Committed > t.Offset
		// The lag was read before the end, so it does not speak for a record that has only just been written.
		justWritten := t.State == NotWritten && len(before) > 0
		if r.ShareLag != nil && *r.ShareLag == 0 && r.Committed <= t.End && t.Offset < t.End && !justWritten {
			r.Known, r.Passed = true, true
		}
		if j := slices.IndexFunc(before, func(b Reader) bool { return b.Key() == group.Key() }); j >= 0 && r.Known && before[j].Known {
			r.Crossed = before[j].Crossed
			if r.Passed != before[j].Passed {
				r.Crossed = time.Now()
			}
		}
		readers[i] = r
	}
	return readers
}

// mayHaveAcknowledged reports an offset of which a share group's start offset says nothing:
// it lies at or after that, and some of the records from there on have been acknowledged.
func (r Reader) mayHaveAcknowledged(offset int64) bool {
	if r.Type != kafka.ShareGroup || r.Committed == cluster.Unknown || offset < r.Committed {
		return false
	}
	return r.ShareLag == nil || *r.ShareLag < r.End-r.Committed
}

// Owner names who has the partition, or says why nobody is named.
func (r Reader) Owner() string {
	names := make([]string, len(r.Owners))
	for i, m := range r.Owners {
		names[i] = cluster.MemberName(m)
	}
	switch {
	case len(names) > 0:
		return strings.Join(names, ", ")
	case r.WaitsFor != nil:
		return "(waits for " + cluster.MemberName(*r.WaitsFor) + ")"
	case r.Err != nil || slices.ContainsFunc(r.Members, func(m kafka.Member) bool { return m.Err != nil }):
		return "(unknown)"
	case r.AssignmentsHidden() || r.Rebalancing():
		return "(rebalancing)"
	case len(r.Members) == 0:
		return "(no members)"
	}
	return "(nobody)"
}

// Standing says where a group stands towards the offset.
func (t Trace) Standing(r Reader) (string, evidence.Tone) {
	switch {
	case t.State == Replaced:
		return "unknown: the offset was reused", evidence.Warning
	case t.State == NotWritten && t.Expected:
		return "unknown: the record may be lost", evidence.Warning
	case r.Commits == nil:
		return "unknown: commits not read", evidence.Warning
	case !r.Known && r.mayHaveAcknowledged(t.Offset):
		return "unknown: perhaps acknowledged", evidence.Neutral
	case !r.Known:
		return "unknown: commit past the end", evidence.Warning
	case r.Passed && t.HasRecord() && t.Record.Batch.Outcome == record.Aborted:
		return "passed, perhaps skipping it", evidence.Neutral
	case r.Passed && !r.Crossed.IsZero():
		return "passed by " + human.Clock(r.Crossed), evidence.Good
	case r.Passed:
		return "passed", evidence.Good
	case !r.Crossed.IsZero():
		return "moved back before it by " + human.Clock(r.Crossed), evidence.Warning
	case r.Committed == cluster.Unknown:
		return "no commit in this partition", evidence.Neutral
	case t.State == Expired:
		return "deleted before it got there", evidence.Warning
	case t.Unreplicated():
		return "not yet: above the high watermark", evidence.Warning
	case t.Blocker != nil && r.Committed <= t.Stable: // a commit past it shows that the group does not wait for transactions
		return "not yet: behind an open transaction", evidence.Warning
	case r.Committed == t.Offset:
		return "not yet: it is next", evidence.Neutral
	}
	return "not yet: " + human.Plural(t.Offset-r.Committed, "offset") + " to go", evidence.Neutral
}

// Label is the group's name, marked if it is in ZooKeeper: the brokers may have one of that name too.
func (r Reader) Label() string {
	if r.Key().InZooKeeper {
		return r.Name + " (zk)"
	}
	return r.Name
}

// Commit is the committed offset, or a dash.
func (r Reader) Commit() string {
	if r.Committed == cluster.Unknown {
		return "-"
	}
	return strconv.FormatInt(r.Committed, 10)
}
