package live

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// smallCluster is the most partitions for which everything is polled, so that
// sorting by rate or size is right. Beyond it, only the rows on screen are.
const smallCluster = 2000

// Large reports that an [Activity] reads only the topics in its focus.
func (s State) Large() bool { return s.Partitions > smallCluster }

// Activity is the write rate and size of the topics in a list.
type Activity struct {
	Rates *Feed[map[string]Rate]
	Sizes *Feed[map[string]Size]

	cluster *Cluster
	focus   focus
}

// Size is the bytes of one copy of a topic.
type Size struct {
	Bytes int64
	// Incomplete says that some partition's leader did not tell.
	Incomplete bool
}

// NewActivity returns feeds that run with PollRates and PollSizes.
func (c *Cluster) NewActivity() *Activity {
	return &Activity{cluster: c, Rates: NewFeed[map[string]Rate](c.wake), Sizes: NewFeed[map[string]Size](c.wake)}
}

// Focus names the topics on screen.
func (a *Activity) Focus(topics []string) {
	if a.focus.set(topics) {
		a.Rates.Refresh()
		a.Sizes.Refresh()
	}
}

func (a *Activity) wanted() (kafka.Topology, []kafka.Topic) {
	state := a.cluster.State.Latest()
	if state.Stale || state.Value.BrokersErr != nil {
		return kafka.Topology{}, nil
	}
	topology := state.Value.Topology
	if state.Value.Partitions <= smallCluster {
		return topology, topology.Topics
	}
	var topics []kafka.Topic
	for _, name := range a.focus.get() {
		if topic, ok := topology.Topic(name); ok {
			topics = append(topics, topic)
		}
	}
	return topology, topics
}

// PollRates runs until ctx ends. A topic has no rate while a leader does not answer.
func (a *Activity) PollRates(ctx context.Context) {
	a.Rates.Poll(ctx, Every[map[string]Rate](time.Second), func(ctx context.Context, last map[string]Rate) (map[string]Rate, error) {
		_, topics := a.wanted()
		var partitions []kafka.Partition
		for _, topic := range topics {
			partitions = append(partitions, topic.Partitions...)
		}
		now := time.Now()
		ends, err := a.cluster.Kafka.EndOffsets(ctx, partitions)
		rates := make(map[string]Rate, len(topics))
		for _, topic := range topics {
			if total, complete := sum(topic, ends); complete {
				rates[topic.Name] = last[topic.Name].add(now, total)
			}
		}
		return rates, WithoutOffline(err)
	})
}

// PollSizes runs until ctx ends.
func (a *Activity) PollSizes(ctx context.Context) {
	a.Sizes.Poll(ctx, Every[map[string]Size](5*time.Second), func(ctx context.Context, _ map[string]Size) (map[string]Size, error) {
		topology, topics := a.wanted()
		if len(topics) == 0 {
			return nil, nil
		}
		dirs, err := a.cluster.Kafka.LogDirs(ctx, topology.Brokers, topics...)
		bytes, sizes := cluster.Sizes(topology, dirs), map[string]Size{}
		for _, topic := range topics {
			if total, complete := sum(topic, bytes); len(dirs) > 0 {
				sizes[topic.Name] = Size{total, !complete}
			}
		}
		return sizes, err
	})
}

func sum(topic kafka.Topic, values map[kafka.TopicPartition]int64) (total int64, complete bool) {
	complete = true
	for _, p := range topic.Partitions {
		value, ok := values[p.TopicPartition]
		total, complete = total+value, complete && ok
	}
	return total, complete
}

// WithoutOffline drops the failures of partitions without a leader, for screens whose rows show that.
func WithoutOffline(err error) error {
	var partial *kafka.PartialError
	if !errors.As(err, &partial) {
		return err
	}
	return kafka.Partial(slices.DeleteFunc(slices.Clone(partial.Failures), func(failure error) bool {
		var offline *kafka.OfflineError
		return errors.As(failure, &offline)
	})...)
}
