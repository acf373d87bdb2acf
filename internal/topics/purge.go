package topics

import (
	"context"
	"fmt"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// Purge plans to delete the records before a position, in some of a topic's
// partitions or in all. Records that arrive after the plan was made are kept.
func Purge(ctx context.Context, c *cluster.Cluster, name string, numbers []int32, before when.Position) (*change.Plan, error) {
	topic, err := userTopic(ctx, c, name, "purged")
	if err != nil {
		return nil, err
	}
	if policy := cleanupPolicyOf(ctx, c, name); policy != "" && !strings.Contains(policy, "delete") {
		return nil, fmt.Errorf("topic %s has %s=%s, and Kafka purges only topics whose policy includes delete", name, cleanupPolicy, policy)
	}
	var found Logs
	if err := found.Add(topic, numbers); err != nil {
		return nil, err
	}
	if err := found.ReadBounds(ctx, c); err != nil {
		return nil, err
	}
	start, end := found.Start, found.End
	wanted, err := found.OffsetsAt(ctx, c, before)
	if err != nil {
		return nil, err
	}

	plan := change.New(c, "Purge topic %s", name)
	if before.Kind != when.Latest {
		plan.Title += " before " + before.String()
	}
	cuts, total := kafka.Offsets{}, int64(0)
	for _, partition := range found.partitions {
		p := partition.TopicPartition
		if wanted[p] > end[p] {
			return nil, fmt.Errorf("%s ends at offset %d: name no offset to purge all of it", p, end[p])
		}
		if wanted[p] > start[p] {
			cuts[p], total = wanted[p], total+wanted[p]-start[p]
			plan.AddStep(p.String(), offsetRange(start[p], end[p]), offsetRange(wanted[p], end[p]))
		}
	}
	reach, err := found.Unreplicated(ctx, c, wanted)
	switch {
	case err != nil:
		return nil, err
	case !reach.Whole() && len(cuts) == 0 && before.Kind != when.Offset:
		return nil, fmt.Errorf("nothing can be purged yet: %w", cluster.WithoutPartial(reach.Err()))
	case !reach.Whole():
		plan.Warnf("Kafka purges only below the high watermark, so some records stay: %v.", reach.Err())
	}
	if len(cuts) == 0 {
		plan.Needless = "There is nothing to purge."
		if before.Kind == when.Time {
			plan.Needless = "There is nothing to purge: no partition starts with a record from before that time."
		}
		return plan, nil
	}
	plan.Destructive, plan.TypedName = true, name
	plan.Warnf("The records at %s cannot be brought back.", human.Plural(total, "offset"))
	warnOfGroups(ctx, plan, c, "Groups that have not read them all",
		func(g cluster.Group) bool { return isBehind(g, cuts) },
		func(g cluster.Group) bool { return g.Reads(name) && lacksCommit(g, cuts) })
	plan.SetKafkaApply(func(ctx context.Context) (string, error) {
		remark, err := deleteRecords(ctx, c, found, cuts)
		return fmt.Sprintf("Purged %s from %s of topic %s.%s",
			human.Plural(total, "offset"), human.Plural(len(cuts), "partition"), name, remark), err
	})
	return plan, nil
}

func deleteRecords(ctx context.Context, c *cluster.Cluster, found Logs, cuts kafka.Offsets) (remark string, err error) {
	if err := found.CheckUnchanged(ctx, c); err != nil {
		return "", err
	}
	checkStarts := func() error {
		start, err := c.Kafka.StartOffsets(ctx, found.partitions)
		for p, offset := range cuts {
			if err == nil && start[p] < offset {
				return fmt.Errorf("%s still starts at offset %d", p, start[p])
			}
		}
		return err
	}
	switch err := c.Kafka.DeleteRecords(ctx, cuts); {
	case err == nil:
		return "", change.ReadBack(ctx, c, checkStarts)
	case checkStarts() == nil:
		// A leader cuts its own log first, and times out if a follower is slow to do the same.
		return " Not every follower has confirmed it; each purges its copy when it catches up.", nil
	default:
		return "", change.MaybePartial(err, len(cuts))
	}
}

func isBehind(g cluster.Group, cuts kafka.Offsets) bool {
	for p, cut := range cuts {
		if g.IsBefore(p, cut) {
			return true
		}
	}
	return false
}

func lacksCommit(g cluster.Group, cuts kafka.Offsets) bool {
	for p := range cuts {
		if _, committed := g.Commits[p]; !committed {
			return true
		}
	}
	return false
}

func offsetRange(start, end int64) string {
	if start >= end {
		return "empty"
	}
	return fmt.Sprintf("offsets %d to %d", start, end-1)
}
