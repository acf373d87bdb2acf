package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/retention"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// expiringShare is how much of a topic's retention, by time or by size, an unread record may have used up.
const expiringShare = 0.8

// expiring finds the groups that are about to lose records to retention.
func (r *run) expiring(ctx context.Context) (findings []Finding, _ error) {
	looks, err := r.looks()
	var topics []string
	for _, l := range looks {
		for _, claim := range l.claimsWhere(l.hasUnread) {
			topics = append(topics, claim.Topic)
		}
	}
	slices.Sort(topics)
	configs, configsErr := r.readConfigs(ctx, slices.Compact(topics), retention.Settings...)
	failures := []error{err, unreadErr(looks), configsErr}
	limits := limits{policies: map[string]retention.Policy{}}
	for topic, settings := range configs {
		policy, err := retention.PolicyOf(settings)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		limits.policies[topic] = policy
		if policy.Bytes != retention.Unlimited && limits.sizes == nil {
			dirs, err := r.logDirs()
			limits.sizes, failures = cluster.Sizes(r.overview.Topology, dirs), append(failures, err)
		}
	}
	for _, l := range looks {
		findings = append(findings, limits.expiring(l)...)
	}
	return findings, kafka.Partial(failures...)
}

// hasUnread reports a partition with a record that the group has yet to read, and none that it has lost already.
func (l look) hasUnread(claim cluster.Claim) bool {
	lost, _ := claim.Expired()
	_, has := l.report.Partitions[claim.TopicPartition].Behind(l.at)
	return has && lost == 0
}

type limits struct {
	policies map[string]retention.Policy
	sizes    map[kafka.TopicPartition]int64
}

// used is the share of its topic's retention that the oldest unread record has used up, with the words for it.
func (m limits) used(l look, claim cluster.Claim) (share float64, words string) {
	policy, known := m.policies[claim.Topic]
	if !known || !l.hasUnread(claim) {
		return 0, ""
	}
	if policy.Time != retention.Unlimited {
		kept, age := time.Duration(policy.Time)*time.Millisecond, l.behind(claim)
		share = float64(age) / float64(max(kept, 1))
		words = fmt.Sprintf("the oldest unread record is %s old, and the topic keeps records for %s",
			human.Duration(age), human.Duration(kept))
	}
	// The size of a tiered partition is only that of its local part. Elsewhere, records are taken to be alike in size.
	if policy.Bytes > 0 && !policy.Tiered && claim.End > claim.Start {
		unread := float64(m.sizes[claim.TopicPartition]) * float64(claim.End-claim.Next()) / float64(claim.End-claim.Start)
		if bySize := unread / float64(policy.Bytes); bySize > share {
			return bySize, fmt.Sprintf("the unread records take about %s of retention.bytes, which is %s",
				evidence.Percent(bySize), human.Bytes(policy.Bytes))
		}
	}
	return share, words
}

func (m limits) expiring(l look) []Finding {
	shareOf := func(c cluster.Claim) float64 {
		share, _ := m.used(l, c)
		return share
	}
	claims := l.claimsWhere(func(c cluster.Claim) bool { return shareOf(c) >= expiringShare })
	if len(claims) == 0 {
		return nil
	}
	slices.SortStableFunc(claims, func(a, b cluster.Claim) int { return cmp.Compare(shareOf(b), shareOf(a)) })
	share, words := m.used(l, claims[0])
	f := l.finding(Warning, Expiring, claims, fmt.Sprintf("in %s, %s", claims[0].TopicPartition, words)+alsoIn(claims))
	f.Hurts, f.weight = "whoever depends on the group: it is about to lose records", int64(min(share, 1000)*1000)
	f.Next = "raise the retention of " + f.Topic + " until the group has caught up"
	if len(l.Members) == 0 {
		f.Next = "start its consumers, or " + f.Next
	}
	return []Finding{f}
}
