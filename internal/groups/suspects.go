package groups

import (
	"cmp"
	"context"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/kafka"
)

// Suspects returns a group's partitions that have lag, the likeliest to hold it up first: those that are flagged as
// stuck, then the preferred ones, and then by the age of the oldest unread record. The error says what may be missing.
func (m *Monitor) Suspects(ctx context.Context, key cluster.GroupKey, preferred func(kafka.TopicPartition) bool) ([]cluster.Claim, error) {
	group, err := m.cluster.Group(ctx, key)
	if err != nil {
		return nil, err
	}
	bounds, err := m.cluster.Bounds(ctx, cluster.TopicsOf(group)...)
	now, ownership := time.Now(), bounds.Ownership(group)
	report := m.tracker(key).Assess(ctx, now, ownership, bounds.Topology, func(kafka.TopicPartition) bool { return true })
	rank := func(claim cluster.Claim) (rank int) {
		if slices.ContainsFunc(report.Partitions[claim.TopicPartition].Findings, func(f lag.Finding) bool {
			return f.Kind == lag.Stuck && f.Alarm
		}) {
			rank += 2
		}
		if preferred(claim.TopicPartition) {
			rank++
		}
		return rank
	}
	age := func(claim cluster.Claim) time.Duration {
		age, _ := report.Partitions[claim.TopicPartition].Behind(now)
		return age
	}
	claims := slices.DeleteFunc(slices.Clone(ownership.Claims), func(claim cluster.Claim) bool {
		return claim.Committed == cluster.Unknown || claim.Committed == claim.End
	})
	slices.SortStableFunc(claims, func(a, b cluster.Claim) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(age(b), age(a))) })
	return claims, err
}
