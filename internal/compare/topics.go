package compare

import (
	"context"
	"fmt"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
)

// source is one of the two topics.
type source struct {
	cluster *cluster.Cluster
	name    string
	// label names it for the user, with its cluster if there are two.
	label string
}

func pair(home *cluster.Cluster, a string, away *cluster.Cluster, b string) [2]source {
	both := [2]source{{home, a, a}, {away, b, b}}
	for i, s := range both {
		if home != away {
			both[i].label += " on " + s.cluster.Settings.Name
		}
	}
	return both
}

// openCluster opens a saved cluster by its name, or else brokers by their addresses, for reading only.
// Of the flags, give only those that hold on every cluster, so that one's login is not sent to the other.
func openCluster(ctx context.Context, flags config.Flags, name string) (*cluster.Cluster, error) {
	flags.ReadOnly = true
	if strings.Contains(name, ":") {
		flags.Brokers = name
	} else {
		flags.Cluster = name
	}
	settings, err := config.Resolve(ctx, flags)
	if err != nil {
		return nil, err
	}
	if !settings.HasCluster() {
		return nil, fmt.Errorf("%s has neither brokers nor ZooKeeper", name)
	}
	return cluster.Open(settings)
}

// topicError says which of the topics an error is about.
type topicError struct {
	topic source
	err   error
}

func (e *topicError) Error() string { return fmt.Sprintf("%s: %v", e.topic.label, e.err) }

func (e *topicError) Unwrap() error { return e.err }

// identity is the topic's id or, before Kafka 2.8, its cluster's. It is empty if unknown; reading then tells why.
func (t source) identity(ctx context.Context) string {
	topic, err := t.cluster.Kafka.Topic(ctx, t.name)
	if err != nil || topic.ID != "" {
		return topic.ID
	}
	brokers, _ := t.cluster.Kafka.Brokers(ctx)
	return brokers.ClusterID
}

// commits returns a group's offsets in the topic.
func (t source) commits(ctx context.Context, group string) (map[int32]int64, error) {
	found, err := t.cluster.Kafka.Group(ctx, group)
	if err != nil {
		return nil, err
	}
	all, err := t.cluster.Kafka.Commits(ctx, found)
	if err != nil {
		return nil, err
	}
	commits := map[int32]int64{}
	for which, offset := range all[group] {
		if which.Topic == t.name && offset >= 0 {
			commits[which.Partition] = offset
		}
	}
	if len(commits) == 0 {
		return nil, fmt.Errorf("group %s has no commit in %s", group, t.label)
	}
	return commits, nil
}
