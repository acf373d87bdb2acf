package groups

import (
	"context"
	"fmt"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// finishShare completes the reset of a share group, whose steps are start offsets. Even one that stays where it is
// changes something if records beyond it were acknowledged, since those are delivered again.
func (r *reset) finishShare(ctx context.Context) (*Plan, error) {
	var repeated, skipped int64
	var unstarted []kafka.TopicPartition
	offsets, moves := kafka.Offsets{}, false
	for _, commit := range r.Commits {
		p := commit.TopicPartition
		moves = moves || commit.New != commit.Old
		switch {
		case commit.New == NoCommit && commit.Old == NoCommit:
			continue
		case commit.New == NoCommit:
			unstarted = append(unstarted, p)
		case commit.Old != NoCommit:
			claim := cluster.Claim{Committed: commit.Old, End: r.End[p]}
			if lag, reported := r.shareLags[p]; reported && lag >= 0 {
				claim.ShareLag = &lag
			}
			repeated, skipped = repeated+max(claim.Next()-commit.New, 0), skipped+max(commit.New-claim.Next(), 0)
		}
		offsets[p] = commit.New
	}
	if !moves && repeated == 0 {
		r.Needless = "The group is there already."
		return r.Plan, nil
	}
	r.Destructive = true
	if repeated > 0 {
		r.Warnf("The group will get about %s again.", human.Plural(repeated, "offset"))
	}
	if skipped > 0 {
		r.Warnf("The group will skip about %s.", human.Plural(skipped, "offset"))
	}
	if len(unstarted) > 0 {
		r.Warnf("Without a start offset, the group starts where its share.auto.offset.reset says: %s.", change.Some(unstarted))
	}
	if len(r.old) > 0 {
		r.Warnf("A share group forgets which later records it has acknowledged, and how often each was delivered. No undo restores that.")
	}
	r.setApply(func(ctx context.Context) (string, error) { return r.writeShare(ctx, offsets) })
	return r.Plan, r.c.Kafka.SupportsShareResets(ctx)
}

func (r *reset) writeShare(ctx context.Context, offsets kafka.Offsets) (string, error) {
	if err := r.CheckUnchanged(ctx, r.c); err != nil {
		return "", err
	}
	if err := checkCommitsUnchanged(ctx, r.c, r.group, r.old); err != nil {
		return "", err
	}
	if err := r.c.Kafka.SetShareOffsets(ctx, r.group, offsets); err != nil {
		return "", r.failure(ctx, err)
	}
	return fmt.Sprintf("Reset share group %s in %s, and read the start offsets back.", r.group, human.Plural(len(offsets), "partition")),
		change.ReadBack(ctx, r.c, func() error { return r.verify(ctx) })
}
