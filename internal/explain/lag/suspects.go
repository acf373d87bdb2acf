package lag

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
)

// Suspects returns the partitions of a report that are worth watching for [WatchFor]: those that their owner has left
// behind, and those whose oldest unread record has waited for longer than any usual consumer takes to commit.
func (t *Tracker) Suspects(ctx context.Context, now time.Time, ownership cluster.Ownership, report Report) []cluster.Claim {
	var suspects []cluster.Claim
	young := false
	for _, claim := range ownership.Claims {
		p := report.Partitions[claim.TopicPartition]
		_, blocked := p.finding(OpenTransaction)
		switch age, _ := p.Behind(now); {
		case blocked || len(claim.Owners) == 0:
		case age >= maxCommitInterval:
			suspects = append(suspects, claim)
		case age >= stuckAfter:
			young = true
		}
	}
	if !young { // it would find no others, and takes a fetch
		return suspects
	}
	for _, claim := range t.leftBehind(ctx, now, ownership, report) {
		if !slices.ContainsFunc(suspects, func(s cluster.Claim) bool { return s.TopicPartition == claim.TopicPartition }) {
			suspects = append(suspects, claim)
		}
	}
	return suspects
}
