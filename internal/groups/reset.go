package groups

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

// Target says where a reset puts a group in one topic.
type Target struct {
	Topic string
	// Partitions is empty for all.
	Partitions []int32
	// To, if nil, leaves it to Shift: a number of offsets from each commit.
	To    *when.Position
	Shift int64
	// Share says that a group which does not exist yet is to be a share group.
	Share bool
}

// reset collects what a plan to move commits needs.
type reset struct {
	*Plan
	topics.Logs
	c     *cluster.Cluster
	group string
	old   kafka.Offsets
	// shareLags is as in [kafka.Position].
	shareLags map[kafka.TopicPartition]int64
}

// Reset plans to move the commits, or a share group's start offsets, of a group without members.
func Reset(ctx context.Context, c *cluster.Cluster, group string, target Target) (*Plan, error) {
	r, err := newReset(ctx, c, group, target.Share)
	if err != nil {
		return nil, err
	}
	topic, _, err := c.LiveTopic(ctx, target.Topic)
	if err != nil {
		return nil, err
	}
	if err := r.Add(topic, target.Partitions); err != nil {
		return nil, err
	}
	if err := r.ReadBounds(ctx, c); err != nil {
		return nil, err
	}
	var wanted kafka.Offsets
	if target.To != nil {
		r.Title = fmt.Sprintf("Reset group %s to %s", group, target.To)
		wanted, err = r.OffsetsAt(ctx, c, *target.To)
	} else {
		r.Title = fmt.Sprintf("Shift group %s by %+d", group, target.Shift)
		wanted, err = r.shifted(target)
	}
	if err != nil {
		return nil, err
	}
	return r.finish(ctx, wanted)
}

// Restore plans to put a group's commits back as they were saved.
func Restore(ctx context.Context, c *cluster.Cluster, group string, saved Saved) (*Plan, error) {
	r, err := newReset(ctx, c, group, saved.Share)
	if err != nil {
		return nil, err
	}
	r.Title = fmt.Sprintf("Reset group %s to saved offsets", group)
	if saved.Group != "" && saved.Group != group {
		r.Warnf("The offsets were saved from another group, %s.", saved.Group)
	}
	if len(saved.skipped) > 0 {
		r.Warnf("The offsets of other groups are left out: %s.", change.Some(saved.skipped))
	}
	for _, name := range cluster.TopicsOf(cluster.Group{Commits: saved.Offsets}) {
		topic, _, err := c.LiveTopic(ctx, name)
		if err != nil {
			return nil, err
		}
		var numbers []int32
		for p := range saved.Offsets {
			if p.Topic == name {
				numbers = append(numbers, p.Partition)
			}
		}
		if err := r.Add(topic, numbers); err != nil {
			return nil, err
		}
	}
	if err := r.ReadBounds(ctx, c); err != nil {
		return nil, err
	}
	for _, p := range sortedPartitions(saved.Offsets) {
		offset := saved.Offsets[p]
		if t, ok := when.OffsetAsTime(offset, time.Now()); ok && offset > r.End[p] {
			return nil, change.InputErrorf("offset %d lies past the end of %s, which is %d: did you mean the time %s? "+
				"A file holds only offsets: reset to that time instead, or write the end's offset", offset, p, r.End[p], when.Format(t))
		}
	}
	return r.finish(ctx, saved.Offsets)
}

func newReset(ctx context.Context, c *cluster.Cluster, name string, share bool) (*reset, error) {
	group, err := inactiveGroup(ctx, c, name)
	r := &reset{Plan: &Plan{Plan: change.New(c, "Reset group %s", name)}, c: c, group: name, old: group.Commits}
	r.share, r.shareLags = share || group.Type == kafka.ShareGroup, group.ShareLags
	switch {
	case errors.Is(err, kafka.ErrNotFound):
		absent, _ := errors.AsType[cluster.NotFoundError](err)
		r.Warnf("This creates the group, since there is none named %s%s.", name, absent.Question)
	case err != nil:
		return nil, err
	case share && group.Type != kafka.ShareGroup:
		return nil, fmt.Errorf("group %s is a %s group, not a share group", name, group.Type)
	}
	return r, nil
}

func (r *reset) shifted(target Target) (kafka.Offsets, error) {
	wanted := kafka.Offsets{}
	var uncommitted []kafka.TopicPartition
	for _, p := range sortedPartitions(r.End) {
		old, committed := r.old[p]
		if !committed {
			uncommitted = append(uncommitted, p)
			continue
		}
		wanted[p] = old + min(target.Shift, math.MaxInt64-old)
		if wanted[p] == NoCommit {
			wanted[p]-- // -1 would mean no commit, and -2 is clamped to the start just as well
		}
	}
	if len(wanted) == 0 {
		return nil, fmt.Errorf("group %s has no commit in %s to shift from: name a position instead", r.group, change.Some(uncommitted))
	}
	if len(uncommitted) > 0 {
		r.Warnf("Left as they are, since they have no commit to shift from: %s.", change.Some(uncommitted))
	}
	return wanted, nil
}

// finish turns the wanted offsets into steps and warnings. It clamps each to its log, since
// outside it a consumer's auto.offset.reset would decide instead.
func (r *reset) finish(ctx context.Context, wanted kafka.Offsets) (*Plan, error) {
	var early, late []kafka.TopicPartition
	for _, p := range sortedPartitions(wanted) {
		offset := wanted[p]
		switch {
		case offset == NoCommit:
		case offset < r.Start[p]:
			offset, early = r.Start[p], append(early, p)
		case offset > r.End[p]:
			offset, late = r.End[p], append(late, p)
		}
		r.commit(Commit{Group: r.group, TopicPartition: p, Old: cluster.OffsetOf(r.old, p), New: offset})
	}
	if len(early) > 0 {
		r.Warnf("Out of range, so clamped to the start of the log: %s.", change.Some(early))
	}
	if len(late) > 0 {
		r.Warnf("Out of range, so clamped to the end of the log: %s.", change.Some(late))
	}
	reach, err := r.Unreplicated(ctx, r.c, wanted)
	if err != nil {
		return nil, err
	}
	if !reach.Whole() {
		r.Warnf("The group will still get records that are written already: %v.", reach.Err())
	}
	if r.share {
		return r.finishShare(ctx)
	}
	if !slices.ContainsFunc(r.Commits, func(commit Commit) bool { return commit.New != commit.Old }) {
		r.Needless = "The group is there already."
		return r.Plan, nil
	}
	if err := r.checkNoCommitter(ctx, r.c, r.group, r.old); err != nil {
		return nil, err
	}
	r.Destructive = true
	r.setApply(r.write)
	r.warnOfEffects()
	if _, removed := r.split(); len(removed) > 0 {
		r.Warnf("Without a commit, a consumer starts where its auto.offset.reset says: %s.", change.Some(removed))
		return r.Plan, r.c.Kafka.Supports(ctx, kafka.FeatureCommitDeletion)
	}
	return r.Plan, nil
}

func (r *reset) warnOfEffects() {
	var repeated, skipped int64
	for _, commit := range r.Commits {
		if commit.Old != NoCommit && commit.New != NoCommit {
			repeated += max(commit.Old-commit.New, 0)
			skipped += max(commit.New-commit.Old, 0)
		}
	}
	if repeated > 0 {
		r.Warnf("The group will read %s again.", human.Plural(repeated, "offset"))
	}
	if skipped > 0 {
		r.Warnf("The group will skip %s.", human.Plural(skipped, "offset"))
	}
}

func (r *reset) split() (written kafka.Offsets, removed []kafka.TopicPartition) {
	written = kafka.Offsets{}
	for _, commit := range r.Commits {
		if commit.New != NoCommit {
			written[commit.TopicPartition] = commit.New
		} else if commit.Old != NoCommit {
			removed = append(removed, commit.TopicPartition)
		}
	}
	return written, removed
}

// write checks that the logs and the commits are as the plan showed them, changes the commits, and reads them back.
func (r *reset) write(ctx context.Context) (string, error) {
	if err := r.CheckUnchanged(ctx, r.c); err != nil {
		return "", err
	}
	if err := checkCommitsUnchanged(ctx, r.c, r.group, r.old); err != nil {
		return "", err
	}
	written, removed := r.split()
	// Removing goes first: it needs the rarer permission, and a denial then leaves everything as it was.
	if len(removed) > 0 {
		if err := r.c.Kafka.DeleteCommits(ctx, r.group, removed); err != nil {
			return "", change.MaybePartial(err, len(removed))
		}
	}
	if len(written) > 0 {
		if err := r.c.Kafka.SetCommits(ctx, r.group, written); err != nil {
			return "", r.failure(ctx, err)
		}
	}
	return fmt.Sprintf("Reset group %s in %s, and read the commits back.", r.group, human.Plural(len(r.Commits), "partition")),
		change.ReadBack(ctx, r.c, func() error { return r.verify(ctx) })
}

// failure adds to a refusal that some commits may have been written, unless they are known to be unchanged.
func (r *reset) failure(ctx context.Context, err error) error {
	if errors.Is(err, kafka.ErrUncertain) || checkCommitsUnchanged(ctx, r.c, r.group, r.old) == nil {
		return err
	}
	return fmt.Errorf("%w; some commits may have changed all the same", err)
}

func (r *reset) verify(ctx context.Context) error {
	now, err := commitsOf(ctx, r.c, r.group)
	if err != nil {
		return err
	}
	for _, commit := range r.Commits {
		if got := cluster.OffsetOf(now, commit.TopicPartition); got != commit.New {
			return fmt.Errorf("the commit in %s is %d, not %d", commit.TopicPartition, got, commit.New)
		}
	}
	return nil
}
