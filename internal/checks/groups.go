package checks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/lag"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// look is a group with the meaning of its lag, at one moment.
type look struct {
	cluster.Ownership
	report lag.Report
	at     time.Time
	// suspects are the partitions whose commit must be watched, to tell whether it is stuck.
	suspects []cluster.Claim
}

// lookAtGroups reads the offsets of every group that is checked, and the oldest record that each has yet to read.
func (r *run) lookAtGroups(ctx context.Context) ([]look, error) {
	groups, groupsErr := r.checkedGroups()
	trackers := make(map[cluster.GroupKey]*lag.Tracker, len(groups))
	for _, group := range groups {
		trackers[group.Key()] = r.trackers[group.Key()]
		if trackers[group.Key()] == nil {
			trackers[group.Key()] = lag.NewTracker(r.cluster.Kafka)
		}
	}
	r.trackers = trackers
	looks, err := r.lookAt(ctx, groups, true)
	return looks, kafka.Partial(groupsErr, err)
}

// lookAt takes groups that have a tracker. Only a first look reads every partition's oldest unread record, and names suspects.
func (r *run) lookAt(ctx context.Context, groups []cluster.Group, first bool) ([]look, error) {
	const atOnce = 16
	var topics []string
	for _, group := range groups {
		topics = append(topics, r.topicsOf(group)...)
	}
	slices.Sort(topics)
	bounds, err := r.cluster.Bounds(ctx, slices.Compact(topics)...)
	looks := make([]look, len(groups))
	var looking errgroup.Group
	looking.SetLimit(atOnce)
	for i, group := range groups {
		looking.Go(func() error {
			l, tracker, wanted := &looks[i], r.trackers[group.Key()], r.topicsOf(group)
			l.Ownership, l.at = bounds.Ownership(group), time.Now()
			l.Claims = slices.DeleteFunc(l.Claims, func(c cluster.Claim) bool {
				_, found := slices.BinarySearch(wanted, c.Topic)
				return !found
			})
			l.report = tracker.Assess(ctx, l.at, l.Ownership, bounds.Topology, func(kafka.TopicPartition) bool { return first })
			if first && r.options.wants(Stuck) {
				l.suspects = tracker.Suspects(ctx, l.at, l.Ownership, l.report)
			}
			return nil
		})
	}
	_ = looking.Wait() // none fails
	return looks, err
}

// unreadErr says why the age of some oldest unread record is unknown.
func unreadErr(looks []look) error {
	failures := make([]error, len(looks))
	for i, l := range looks {
		failures[i] = l.report.Err
	}
	return kafka.Partial(failures...)
}

// progress finds the groups that have lost records, stand still or are too far behind.
func (r *run) progress(ctx context.Context) (findings []Finding, _ error) {
	looks, err := r.looks()
	failures := []error{err}
	if r.options.wants(Stuck) || r.options.wants(Behind) {
		failures = append(failures, unreadErr(looks))
	}
	for _, l := range looks {
		findings = slices.Concat(findings, l.expired(), l.pastEnd(), l.overLag(r.options.MaxLag), l.overBehind(r.options.MaxBehind))
		if r.options.wants(Stuck) {
			failures = append(failures, l.hiddenOwners())
		}
		if r.options.wants(Lag) || r.options.wants(Behind) {
			failures = append(failures, l.uncommitted())
		}
	}
	stuck, err := r.watch(ctx, looks, func(stuck []Finding, watched []string) {
		r.update(ctx, func() {
			r.results[groupsSection] = result{slices.Concat(findings, stuck), withoutDeleted(kafka.Partial(failures...))}
			r.watching = watched
		})
	})
	return append(findings, stuck...), kafka.Partial(append(failures, err)...)
}

func (l look) finding(severity Severity, kind Kind, claims []cluster.Claim, detail string) Finding {
	f := Finding{Severity: severity, Kind: kind, Subject: l.Name, Detail: detail, Groups: []string{l.Name},
		Place: Place{Group: l.Key()}, Next: command("owners", l.Name) + " shows each partition"}
	for _, claim := range claims {
		f.Partitions = append(f.Partitions, claim.TopicPartition)
	}
	if len(claims) > 0 {
		f.Topic = claims[0].Topic
	}
	return f
}

func (l look) claimsWhere(wanted func(cluster.Claim) bool) []cluster.Claim {
	return slices.DeleteFunc(slices.Clone(l.Claims), func(c cluster.Claim) bool { return !wanted(c) })
}

func (l look) said(claim cluster.Claim, kinds ...lag.Kind) (lag.Finding, bool) {
	findings := l.report.Partitions[claim.TopicPartition].Findings
	if i := slices.IndexFunc(findings, func(f lag.Finding) bool { return slices.Contains(kinds, f.Kind) }); i >= 0 {
		return findings[i], true
	}
	return lag.Finding{}, false
}

func (l look) claimsWith(kind lag.Kind) []cluster.Claim {
	return l.claimsWhere(func(c cluster.Claim) bool {
		_, has := l.said(c, kind)
		return has
	})
}

func partitionsOf(claims []cluster.Claim) string {
	partitions := make([]kafka.TopicPartition, len(claims))
	for i, claim := range claims {
		partitions[i] = claim.TopicPartition
	}
	return some(partitions)
}

func isOwned(claim cluster.Claim) bool { return len(claim.Owners) > 0 || claim.WaitsFor != nil }

// expired is only a warning where nobody reads the partitions: most such groups were given up.
func (l look) expired() []Finding {
	claims := l.claimsWith(lag.Expired)
	if len(claims) == 0 {
		return nil
	}
	var total int64
	for _, claim := range claims {
		offsets, _ := claim.Expired()
		total += offsets
	}
	f := l.finding(Error, Expired, claims, fmt.Sprintf("%s expired unread in %s", human.Plural(total, "offset"), partitionsOf(claims)))
	f.Hurts, f.weight = "whoever depends on the group: it never gets those records", total
	switch {
	case slices.ContainsFunc(claims, isOwned) || l.AssignmentsHidden():
		f.Next = "raise the topic's retention, and let the group read faster"
		// Many clients commit the offset after their last record, and so stay before its transaction's marker.
		if total == int64(len(claims)) {
			f.Severity, f.Detail = Warning, f.Detail+". One offset may have been only a transaction's marker"
			f.Hurts, f.Next = "whoever depends on the group, if it was a record", "unless the topic has transactions, "+f.Next
		}
	case len(l.Members) > 0:
		f.Severity, f.Detail = Warning, f.Detail+", which no member reads"
		f.Next = "if that is meant, " + command("groups", "forget", l.Name, "--topic", f.Topic)
	default:
		f.Severity, f.Detail = Warning, f.Detail+", and the group has no members"
		f.Next = "start its consumers or, if it was given up, " + command("groups", "delete", l.Name)
	}
	return []Finding{f}
}

func (l look) pastEnd() []Finding {
	claims := l.claimsWith(lag.PastEnd)
	if len(claims) == 0 {
		return nil
	}
	said, _ := l.said(claims[0], lag.PastEnd)
	f := l.finding(Warning, PastEnd, claims, fmt.Sprintf("in %s, %s", claims[0].TopicPartition, said.Sentence)+alsoIn(claims))
	f.Hurts, f.Next = "whoever depends on the group: it may skip what is written up to there", command("groups", "reset", l.Name)
	return []Finding{f}
}

func alsoIn(claims []cluster.Claim) string {
	if len(claims) < 2 {
		return ""
	}
	return "; likewise in " + partitionsOf(claims[1:])
}

const waitHurts = "whoever waits for what the group reads"

// overLag leaves out the partitions whose lag is known to have no record, or a transactional topic would never reach 0.
func (l look) overLag(limit int64) []Finding {
	lagOf := func(c cluster.Claim) int64 {
		offsets, known := c.Lag()
		if _, empty := l.said(c, lag.OnlyMarkers, lag.OnlyAborted, lag.Compacted); empty || !known {
			return 0
		}
		return max(offsets, 0)
	}
	claims := l.claimsWhere(func(c cluster.Claim) bool { return lagOf(c) > 0 })
	var total int64
	for _, claim := range claims {
		total += lagOf(claim)
	}
	if limit == NoLimit || total <= limit {
		return nil
	}
	slices.SortStableFunc(claims, func(a, b cluster.Claim) int { return cmp.Compare(lagOf(b), lagOf(a)) })
	f := l.finding(Error, Lag, claims, fmt.Sprintf("its lag is %s, over the limit of %s; %s has %s",
		human.Count(total), human.Count(limit), claims[0].TopicPartition, human.Count(lagOf(claims[0]))))
	f.Hurts, f.weight = waitHurts, total
	return []Finding{f}
}

// behind is the age of a partition's oldest unread record, or 0.
func (l look) behind(claim cluster.Claim) time.Duration {
	age, _ := l.report.Partitions[claim.TopicPartition].Behind(l.at)
	return age
}

func (l look) overBehind(limit time.Duration) []Finding {
	claims := l.claimsWhere(func(c cluster.Claim) bool { return l.behind(c) > limit })
	if limit == NoLimit || len(claims) == 0 {
		return nil
	}
	slices.SortStableFunc(claims, func(a, b cluster.Claim) int { return cmp.Compare(l.behind(b), l.behind(a)) })
	f := l.finding(Error, Behind, claims, fmt.Sprintf("its oldest unread record is %s old, over the limit of %s, in %s",
		human.Duration(l.behind(claims[0])), human.Duration(limit), claims[0].TopicPartition)+alsoIn(claims))
	f.Hurts, f.weight = waitHurts, int64(l.behind(claims[0]))
	return []Finding{f}
}

// uncommitted is an error if the group reads records of which it has committed none, since no limit can then be tested.
func (l look) uncommitted() error {
	claims := slices.DeleteFunc(l.claimsWith(lag.NoCommit), func(c cluster.Claim) bool { return c.End <= c.Start })
	if len(claims) == 0 {
		return nil
	}
	return fmt.Errorf("group %s has no commit in %s, so its lag there is unknown", l.Name, partitionsOf(claims))
}

func (r *run) flapping(ctx context.Context) (findings []Finding, _ error) {
	groups, groupsErr := r.checkedGroups()
	described := make([]kafka.Group, len(groups))
	for i, group := range groups {
		described[i] = group.Group
	}
	histories, err := r.recent.Read(ctx, described)
	for _, group := range groups {
		if churn := histories[group.Name].Churn(time.Now()); churn != "" && !group.Key().InZooKeeper {
			f := look{Ownership: cluster.Ownership{Group: group}}.finding(Warning, Flapping, nil, churn)
			f.Hurts = waitHurts + ": each rebalance pauses it, and may repeat records"
			f.Next = "look for crashes or slow polls: " + command("rebalances", group.Name) + " has the times"
			findings = append(findings, f)
		}
	}
	return findings, kafka.Partial(groupsErr, err)
}
