package groups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/internal/text/human"
	"kwhere/internal/wait"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// A consumer that calls assign() commits without joining its group. The brokers then accept a
// reset, and the consumer's next commit undoes it. An idle one commits the same offsets again
// and again, which shows only in __consumer_offsets.

const (
	// maxCommitWait is just above the clients' default auto.commit.interval.ms.
	maxCommitWait = 6 * time.Second
	commitPoll    = 200 * time.Millisecond
	// commitHistory and maxHistoryRecords limit how far back __consumer_offsets is read.
	commitHistory     = 3 * time.Minute
	maxHistoryRecords = 200_000
)

// checkNoCommitter fails if a group without members still receives commits.
// If __consumer_offsets cannot be read, the plan checks for them after it is applied.
func (p *Plan) checkNoCommitter(ctx context.Context, c *cluster.Cluster, group string, commits kafka.Offsets) error {
	if len(commits) == 0 {
		return nil
	}
	committing, err := p.watchCommitLog(ctx, c, group)
	switch {
	case committing:
		return fmt.Errorf("group %s has no members, but commits still arrive, as from a consumer that calls assign(): "+
			"stop it first, or it will undo this change", group)
	case err != nil && !errors.Is(err, kafka.ErrNotFound):
		p.afterApply = func(ctx context.Context) error { return checkNotUndone(ctx, c, group) }
	}
	return ctx.Err()
}

// watchCommitLog reports whether a consumer is still committing. After two or more recent commits it waits one
// interval for the next. A single commit, such as an earlier reset, is no sign of a consumer.
func (p *Plan) watchCommitLog(ctx context.Context, c *cluster.Cluster, group string) (committing bool, err error) {
	log, err := openCommitLog(ctx, c.Kafka, group)
	if err != nil {
		return false, err
	}
	times, err := log.read(ctx)
	if err != nil || len(times) < 2 {
		return false, err
	}
	interval := maxInterval(times)
	due := interval + time.Second/2
	// The wait starts now and not at the last commit, since the brokers' clocks may differ from ours.
	committing, err = pollFor(ctx, min(due, maxCommitWait), func() (bool, error) {
		more, err := log.read(ctx)
		return len(more) > 0, err
	})
	if ago := time.Since(times[len(times)-1]); !committing && due > maxCommitWait && ago < due {
		p.Warnf("The group has no members, yet its last commits came up to %s apart, and the newest %s ago. "+
			"If a consumer that calls assign() still runs, it will undo this change.",
			human.Duration(interval), human.Duration(max(ago, 0)))
	}
	return committing, err
}

func maxInterval(times []time.Time) (longest time.Duration) {
	for i := 1; i < len(times); i++ {
		longest = max(longest, times[i].Sub(times[i-1]))
	}
	return longest
}

// checkNotUndone fails if the commits change soon after a plan has written them, other than by a member that has joined since.
func checkNotUndone(ctx context.Context, c *cluster.Cluster, name string) error {
	written, err := commitsOf(ctx, c, name)
	undone := false
	if err == nil {
		undone, _ = pollFor(ctx, maxCommitWait, func() (bool, error) {
			group, err := c.Group(ctx, cluster.GroupKey{Name: name})
			if errors.Is(err, kafka.ErrNotFound) {
				return false, nil
			}
			return err == nil && RefuseActive(group.Group) == nil && !maps.Equal(group.Commits, written), err
		})
	}
	if !undone {
		return nil // the change was read back, so a failure of this check is not a failure of the change
	}
	return fmt.Errorf("the change was made and then undone: group %s has no members, but commits still arrive, "+
		"as from a consumer that calls assign(); stop it, and repeat the change", name)
}

// pollFor repeats a check until it holds or fails, or the time is up.
func pollFor(ctx context.Context, limit time.Duration, check func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(limit); time.Now().Before(deadline); {
		if !wait.Sleep(ctx, commitPoll) {
			return false, ctx.Err()
		}
		if holds, err := check(); holds || err != nil {
			return holds, err
		}
	}
	return false, nil
}

// commitLog is a position in the partition of __consumer_offsets that holds a group.
type commitLog struct {
	client    *kafka.Client
	group     string
	partition kafka.Partition
	next      int64
}

func openCommitLog(ctx context.Context, client *kafka.Client, group string) (*commitLog, error) {
	topic, err := client.Topic(ctx, offsetlog.Topic)
	if err != nil {
		return nil, err
	}
	if len(topic.Partitions) == 0 {
		return nil, fmt.Errorf("%s has no partitions", offsetlog.Topic)
	}
	partition := topic.Partitions[offsetlog.PartitionFor(group, int32(len(topic.Partitions)))]
	_, ends, err := cluster.StartsAndEnds(ctx, client, partition)
	if err != nil {
		return nil, err
	}
	recent, err := client.OffsetsAt(ctx, []kafka.Partition{partition}, time.Now().Add(-commitHistory))
	end := ends[partition.TopicPartition]
	return &commitLog{client, group, partition, max(min(recent[partition.TopicPartition], end), end-maxHistoryRecords)}, err
}

// read goes on to the partition's end, and returns the time of each batch that has commits of the group.
// It leaves out those before a change of membership or a deletion: their consumers have gone.
func (l *commitLog) read(ctx context.Context) (times []time.Time, err error) {
	ends, err := l.client.EndOffsets(ctx, []kafka.Partition{l.partition})
	unread := kafka.Range{TopicPartition: l.partition.TopicPartition, From: l.next, To: ends[l.partition.TopicPartition]}
	if err != nil || unread.From >= unread.To {
		return nil, err
	}
	l.next = unread.To
	var decoder record.Decoder
	for batch, err := range l.client.NewReader([]kafka.Range{unread}, kafka.ReadOptions{Uncommitted: true}).Batches(ctx) {
		if err != nil {
			return nil, err
		}
		counted := false
		for r, err := range batch.Records(&decoder) {
			if err != nil {
				return nil, err
			}
			switch key, err := offsetlog.DecodeKey(r.Key); {
			case err != nil || key.Group != l.group || r.Offset < unread.From:
			case key.Kind != offsetlog.KindCommit:
				times, counted = nil, false
			case r.Value != nil && !counted:
				times, counted = append(times, time.UnixMilli(r.Timestamp)), true
			}
		}
	}
	return times, nil
}
