package checks

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/retention"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// unused finds the topics that no group reads, and that have no recent record.
func (r *run) unused(ctx context.Context) (findings []Finding, _ error) {
	if len(r.options.Groups) > 0 {
		return nil, nil // the other groups were not read, and the user has named a reader
	}
	groups, err := r.groups()
	if err != nil {
		return nil, err
	}
	configs, configsErr := r.configs()
	policies := map[string]retention.Policy{}
	read := cluster.TopicsOf(groups...)
	unread := slices.DeleteFunc(slices.Clone(r.topics), func(t kafka.Topic) bool {
		_, isRead := slices.BinarySearch(read, t.Name)
		policy, err := retention.PolicyOf(configs[t.Name])
		policies[t.Name] = policy
		// Tables, and the topics of Kafka's own tools, are read without a group.
		return isRead || err != nil || policy.Compacts || t.Internal || strings.HasPrefix(t.Name, "_")
	})
	bounds, boundsErr := r.cluster.BoundsOf(ctx, kafka.Topology{Topics: unread})
	quiet, quietErr := r.withoutRecent(ctx, unread, bounds)
	for _, topic := range quiet {
		if cause := r.unusedCause(topic, bounds, policies[topic.Name]); cause != "" {
			findings = append(findings, Finding{
				Severity: Note, Kind: Unused, Subject: topic.Name, Detail: cause, cause: cause, Place: Place{Topic: topic.Name},
				Hurts: "nobody, but the brokers keep its replicas", weight: int64(len(topic.Partitions)),
				Next: "ask its owner, since readers without a group cannot be seen; then " + command("topics", "delete", topic.Name),
			})
		}
	}
	if i := slices.IndexFunc(groups, cluster.Group.HidesTopics); i >= 0 && len(findings) > 0 {
		return nil, fmt.Errorf("the topics of group %s cannot be seen at the moment", groups[i].Name)
	}
	return findings, kafka.Partial(r.topicsErr, configsErr, boundsErr, quietErr)
}

// withoutRecent returns the topics that are known to have no record within Options.UnusedAfter.
// It asks about one partition of each first, since a lookup that finds a record makes the broker read its disk.
func (r *run) withoutRecent(ctx context.Context, topics []kafka.Topic, bounds cluster.Bounds) ([]kafka.Topic, error) {
	since := time.Now().Add(-r.options.UnusedAfter)
	filled := map[string][]kafka.Partition{}
	topics = slices.DeleteFunc(slices.Clone(topics), func(t kafka.Topic) bool {
		for _, p := range t.Partitions {
			start, end, known := bounds.Of(p.TopicPartition)
			if !known {
				return true
			}
			if end > start {
				filled[t.Name] = append(filled[t.Name], p)
			}
		}
		return false
	})
	var failures []error
	for _, limit := range []int{1, math.MaxInt} {
		var asked []kafka.Partition
		for _, t := range topics {
			asked = append(asked, filled[t.Name][:min(len(filled[t.Name]), limit)]...)
		}
		offsets, err := r.cluster.Kafka.OffsetsAt(ctx, asked, since)
		failures = append(failures, err)
		busy := map[string]bool{}
		for _, p := range asked {
			busy[p.Topic] = busy[p.Topic] || offsets[p.TopicPartition] != kafka.NoEnd
		}
		topics = slices.DeleteFunc(topics, func(t kafka.Topic) bool { return busy[t.Name] })
	}
	return topics, kafka.Partial(failures...)
}

// unusedCause is empty for an empty topic that may be new, or may have had a record lately: the brokers tell no topic's age.
func (r *run) unusedCause(topic kafka.Topic, bounds cluster.Bounds, policy retention.Policy) string {
	var written, kept bool
	for _, p := range topic.Partitions {
		start, end, _ := bounds.Of(p.TopicPartition)
		written, kept = written || end > 0, kept || end > start
	}
	after := r.options.UnusedAfter
	switch {
	case kept && after == 0:
		return "no group reads it"
	case kept:
		return "no group reads it, and it has no record of the last " + human.Duration(after)
	case after == 0 && !written:
		return "no group reads it, and it was never written"
	case after == 0, written && policy.Time >= after.Milliseconds():
		return "no group reads it, and all its records are gone"
	}
	return ""
}
