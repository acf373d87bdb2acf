package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/zkmeta"
)

// Topic has the feeds of one topic. They poll separately, so that a broker that hangs delays only its own figures.
type Topic struct {
	Layout  *live.Feed[Layout]
	Traffic *live.Feed[Traffic]
	Storage *live.Feed[Storage]

	cluster       *live.Cluster
	name          string
	fromZooKeeper *live.Feed[zkmeta.Topic]
}

// Layout is where a topic's replicas are.
type Layout struct {
	kafka.Topic
	Overview cluster.Overview
	// MinISR is read with the ISR while a replica is out of sync. Otherwise, or if unknown, it is 0.
	MinISR      int
	differences live.Differences
}

// Disagreements are the lasting differences from ZooKeeper in leaders and ISRs.
func (l Layout) Disagreements() []string { return l.differences.Lasting() }

// Traffic is a topic's offsets, and who reads it.
type Traffic struct {
	cluster.Bounds
	// Stable is below End where an open transaction holds records back.
	Stable kafka.Offsets
	Rates  map[int32]Rate
	Total  Rate
	// Readers have the last known owners in their claims while a rebalance hides the assignments.
	Readers []cluster.Ownership
}

// Storage is a topic's size and its min.insync.replicas, which is 0 if unknown.
type Storage struct {
	Sizes    map[kafka.TopicPartition]int64
	SizesErr error
	// LocalStarts has the partitions whose size leaves out what is in remote storage.
	LocalStarts kafka.Offsets
	MinISR      int
}

// NewTopic returns feeds that run with Run. They start from what is known already.
func NewTopic(c *live.Cluster, name string) *Topic {
	t := &Topic{
		cluster: c, name: name, fromZooKeeper: live.NewFeed[zkmeta.Topic](func() {}),
		Layout: live.NewFeed[Layout](c.Wake), Traffic: live.NewFeed[Traffic](c.Wake), Storage: live.NewFeed[Storage](c.Wake),
	}
	state := c.State.Latest()
	if topic, ok := state.Value.Topic(name); ok {
		layout := Layout{Topic: topic, Overview: state.Value.Overview, MinISR: state.Value.MinISR[name]}
		t.Layout.Seed(live.Snapshot[Layout]{Value: layout, At: state.At, Err: state.Err, Stale: state.Stale})
	}
	return t
}

// Run polls and watches until ctx ends.
func (t *Topic) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { t.cluster.PollReaders(ctx) })
	running.Go(func() { t.pollTraffic(ctx) })
	running.Go(func() { t.Storage.Poll(ctx, live.Every[Storage](5*time.Second), t.readStorage) })
	if zooKeeper := t.cluster.ZooKeeper; zooKeeper != nil {
		running.Go(func() { zooKeeper.WatchTopic(ctx, t.name, t.publishZooKeeper) })
	}
	t.Layout.Poll(ctx, live.Every[Layout](time.Second), t.readLayout)
}

func (t *Topic) publishZooKeeper(stored zkmeta.Topic, err error) {
	if err != nil {
		t.fromZooKeeper.Fail(err)
	} else {
		t.fromZooKeeper.Publish(stored, nil)
	}
	t.Layout.Refresh()
}

// readLayout asks the brokers, and falls back on the cluster's state while that comes from ZooKeeper.
func (t *Topic) readLayout(ctx context.Context, last Layout) (Layout, error) {
	topology, err := t.cluster.Kafka.Topics(ctx, t.name)
	if err != nil {
		state := t.cluster.State.Latest()
		if topic, ok := state.Value.Topic(t.name); ok && state.Value.BrokersErr != nil && !state.Stale {
			return Layout{Topic: topic, Overview: state.Value.Overview}, nil
		}
		return Layout{}, err
	}
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = t.cluster.Kafka.MarkReassignments(brief, &topology) // without it, a replica being added counts as out of sync

	topic, _ := topology.Topic(t.name)
	layout := Layout{Topic: topic, Overview: cluster.Overview{Topology: topology}}
	if slices.ContainsFunc(topic.Partitions, kafka.Partition.UnderReplicated) {
		minISR, _ := t.cluster.Kafka.MinISR(ctx, t.name) // the configs screen says why it is unknown
		layout.MinISR = cmp.Or(minISR[t.name], last.MinISR)
	}
	if stored := t.fromZooKeeper.Latest(); stored.Loaded() && !stored.Stale && !t.cluster.FromZooKeeper.Latest().Value.Controller.KRaft {
		layout.differences = last.differences.Next(compareStates(topic, stored.Value), time.Now())
	}
	return layout, topic.Err
}

// pollTraffic remembers owners only while it runs: it cannot know who has owned a partition since an earlier run.
func (t *Topic) pollTraffic(ctx context.Context) {
	var owners lastOwners
	t.Traffic.Poll(ctx, live.Every[Traffic](time.Second), func(ctx context.Context, last Traffic) (Traffic, error) {
		traffic, err := t.readTraffic(ctx, last)
		if len(traffic.Topology.Topics) > 0 { // a poll that failed says nothing about the owners
			traffic.Readers = owners.apply(traffic)
		}
		return traffic, err
	})
}

func (t *Topic) readTraffic(ctx context.Context, last Traffic) (Traffic, error) {
	groups, groupsErr := t.readGroups(ctx)
	now := time.Now()
	bounds, err := t.cluster.Bounds(ctx, t.name)
	topic, found := bounds.Topology.Topic(t.name)
	if !found || topic.Err != nil {
		return Traffic{}, errors.Join(topic.Err, err)
	}

	stable, stableErr := bounds.StableOffsets(ctx, t.cluster.Kafka)
	traffic := Traffic{Bounds: bounds, Stable: stable, Rates: make(map[int32]Rate, len(bounds.End))}
	for p, end := range bounds.End {
		traffic.Rates[p.Partition] = last.Rates[p.Partition].add(now, end)
	}
	if total, complete := sum(topic, bounds.End); complete {
		traffic.Total = last.Total.add(now, total)
	}
	for _, group := range groups {
		traffic.Readers = append(traffic.Readers, bounds.Ownership(group))
	}
	return traffic, kafka.Partial(cluster.WithoutOffline(err), stableErr, groupsErr)
}

func (t *Topic) readGroups(ctx context.Context) ([]cluster.Group, error) {
	readers := t.cluster.Readers.Latest()
	listed := readers.Value.ByTopic[t.name]
	if t.cluster.FromZooKeeper.Latest().Stale { // the banner says so
		listed = slices.DeleteFunc(slices.Clone(listed), func(g kafka.Group) bool { return g.Type == cluster.OldGroup })
	}
	groups, err := t.cluster.Describe(ctx, listed...)
	if err != nil {
		t.cluster.Readers.Refresh() // a coordinator may have moved
	}
	return groups, kafka.Partial(readers.Err, err)
}

func (t *Topic) readStorage(ctx context.Context, last Storage) (Storage, error) {
	topology, err := t.cluster.Kafka.Topics(ctx, t.name)
	topic, _ := topology.Topic(t.name)
	err = errors.Join(err, topic.Err)
	if err != nil {
		return last, err
	}
	minISR, _ := t.cluster.Kafka.MinISR(ctx, t.name) // shown as unknown; the configs screen says why
	dirs, err := t.cluster.Kafka.LogDirs(ctx, topology.Brokers, topic)
	storage := Storage{Sizes: cluster.Sizes(topology, dirs), SizesErr: err, MinISR: cmp.Or(minISR[t.name], last.MinISR)}
	storage.LocalStarts, err = cluster.LocalStarts(ctx, t.cluster.Kafka, topic.Partitions)
	if err != nil && len(storage.LocalStarts) == 0 {
		storage.LocalStarts = last.LocalStarts
	}
	return storage, nil
}

// compareStates finds leaders and ISRs that differ, for a topic whose states are watched.
func compareStates(topic kafka.Topic, stored zkmeta.Topic) (found []string) {
	for i, p := range topic.Partitions[:min(len(topic.Partitions), len(stored.Partitions))] {
		state := stored.Partitions[i].State
		switch {
		case state == nil:
		case state.Leader != p.Leader:
			found = append(found, fmt.Sprintf("%s is led by %s, and in ZooKeeper by %s",
				p.TopicPartition, cluster.BrokerName(p.Leader), cluster.BrokerName(state.Leader)))
		case !slices.Equal(slices.Sorted(slices.Values(state.ISR)), slices.Sorted(slices.Values(p.ISR))):
			found = append(found, fmt.Sprintf("%s has ISR [%s], and [%s] in ZooKeeper",
				p.TopicPartition, human.IDs(p.ISR), human.IDs(state.ISR)))
		}
	}
	return found
}
