package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Readers says which groups read which topic. Kafka has no request for that, so it takes a look at every group.
type Readers struct {
	// ByTopic holds only what identifies a group and its coordinator, by name.
	ByTopic map[string][]kafka.Group
	Groups  []cluster.GroupKey
	// Unsure says that ByTopic may lack a group although no request failed:
	// some group hides what it reads, or ZooKeeper is out of reach.
	Unsure bool
}

// PollReaders keeps Readers current until ctx ends: every two seconds, and one more for each 50 groups.
func (c *Cluster) PollReaders(ctx context.Context) {
	c.Readers.Poll(ctx, func(last Readers) time.Duration {
		return 2*time.Second + time.Duration(len(last.Groups))*20*time.Millisecond
	}, c.readReaders)
}

// readReaders describes every group. One whose rebalance hides its assignments keeps the topics that it had at the last poll.
func (c *Cluster) readReaders(ctx context.Context, last Readers) (Readers, error) {
	listed, listErr := c.Kafka.Groups(ctx)
	var partial *kafka.PartialError
	if listErr != nil && !errors.As(listErr, &partial) {
		return Readers{}, listErr
	}
	readers := Readers{ByTopic: map[string][]kafka.Group{}, Unsure: c.FromZooKeeper.Latest().Stale}
	add := func(groups []cluster.Group) {
		for _, group := range groups {
			topics := cluster.TopicsOf(group)
			if group.AssignmentsHidden() {
				topics = slices.Compact(slices.Sorted(slices.Values(append(topics, last.topicsOf(group.Key())...))))
			}
			if group.HidesTopics() && len(topics) == 0 {
				readers.Unsure = true
			}
			group.Members = nil
			for _, topic := range topics {
				readers.ByTopic[topic] = append(readers.ByTopic[topic], group.Group)
			}
			readers.Groups = append(readers.Groups, group.Key())
		}
	}
	failures := []error{listErr}
	const groupsAtOnce = 500 // bounds the memory that their commits take
	for chunk := range slices.Chunk(listed, groupsAtOnce) {
		groups, err := c.Describe(ctx, chunk...)
		add(groups)
		failures = append(failures, err)
	}
	old, err := c.ReachableOldGroups(ctx)
	add(old)
	return readers, kafka.Partial(append(failures, err)...)
}

// Reads reports that the group was seen to read the topic.
func (r Readers) Reads(key cluster.GroupKey, topic string) bool {
	return slices.ContainsFunc(r.ByTopic[topic], func(g kafka.Group) bool { return cluster.Group{Group: g}.Key() == key })
}

// topicsOf returns what a group was seen to read, which stands in while a rebalance hides its assignments.
func (r Readers) topicsOf(key cluster.GroupKey) (topics []string) {
	for topic := range r.ByTopic {
		if r.Reads(key, topic) {
			topics = append(topics, topic)
		}
	}
	return topics
}

// ReachableOldGroups does not wait for a ZooKeeper that is known to be out of reach: the banner says so.
func (c *Cluster) ReachableOldGroups(ctx context.Context) ([]cluster.Group, error) {
	if stored := c.FromZooKeeper.Latest(); stored.Stale {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	groups, err := c.OldGroups(ctx)
	if ctx.Err() != nil {
		err = errors.New("the groups under /consumers are missing: ZooKeeper is slow to answer")
	}
	return groups, err
}
