package groups

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Plan is a change to a group's commits.
type Plan struct {
	*change.Plan
	// Commits repeats the steps as numbers.
	Commits []Commit
	// share says that they are a share group's start offsets.
	share bool
	// afterApply, if set, checks that the change has lasted.
	afterApply func(context.Context) error
}

func (p *Plan) setApply(apply change.ApplyFunc) {
	p.SetKafkaApply(func(ctx context.Context) (string, error) {
		result, err := apply(ctx)
		if err == nil && p.afterApply != nil {
			err = p.afterApply(ctx)
		}
		return result, err
	})
}

// NoCommit stands for a partition in which a group has no commit.
const NoCommit = cluster.Unknown

// Commit is a group's offset in one partition, before and after a change.
type Commit struct {
	Group string
	kafka.TopicPartition
	Old, New int64
}

func (p *Plan) commit(commit Commit) {
	word := func(offset int64) string {
		if offset == NoCommit {
			return "no commit"
		}
		return strconv.FormatInt(offset, 10)
	}
	after := word(commit.New)
	if commit.Old != NoCommit && commit.New != NoCommit && commit.New != commit.Old {
		after += fmt.Sprintf(" (%+d)", commit.New-commit.Old)
	}
	p.Commits = append(p.Commits, commit)
	p.AddStep(commit.String(), word(commit.Old), after)
}

func sortedPartitions(offsets kafka.Offsets) []kafka.TopicPartition {
	return slices.SortedFunc(maps.Keys(offsets), kafka.TopicPartition.Compare)
}

// checkCommitsUnchanged keeps a plan from overwriting commits that it has not shown.
func checkCommitsUnchanged(ctx context.Context, c *cluster.Cluster, group string, shown kafka.Offsets) error {
	now, err := commitsOf(ctx, c, group)
	if err == nil && !maps.Equal(now, shown) {
		return change.Stalef("the commits of group %s have changed", group)
	}
	return err
}
