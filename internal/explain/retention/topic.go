package retention

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// clockSkew is how far ahead a timestamp may be before it counts as one in the future.
const clockSkew = 10 * time.Minute

// Topic is what a topic keeps at one moment.
type Topic struct {
	Policy
	// Err says which partitions could not be looked at.
	Err error

	cleaning
	now        time.Time
	partitions []partition
	// sizesErr says why sizes are unknown.
	sizesErr error
}

// partition has a stamp that is not Found wherever there is no such record, or the broker is too old to tell.
type partition struct {
	kafka.Partition
	kafka.Extent
	// first is the oldest record by offset, and kept the first that is not yet due.
	first, kept, future, highest kafka.Stamp
	// bytes is the size on the leader's disk, or [Unknown].
	bytes int64
}

// age is that of the first record, in milliseconds.
func (p partition) age(now time.Time) int64 { return now.UnixMilli() - p.first.Timestamp }

// ReadTopic asks the leaders for offsets and sizes, and reads no record. With an error there is no result.
func ReadTopic(ctx context.Context, client *kafka.Client, topic kafka.Topic, live kafka.Topology) (Topic, error) {
	policy, err := readPolicy(ctx, client, topic.Name)
	if err != nil {
		return Topic{}, err
	}
	t := Topic{Policy: policy, now: time.Now()}
	led := slices.IndexFunc(topic.Partitions, func(p kafka.Partition) bool { return !p.Offline() })
	if led < 0 {
		return Topic{}, errors.New("no partition has a leader")
	}
	t.cleaning = readCleaning(ctx, client, topic.Partitions[led].Leader, policy)

	var extents map[kafka.TopicPartition]kafka.Extent
	var first, kept, future, highest map[kafka.TopicPartition]kafka.Stamp
	var dirs []kafka.LogDir
	var failures [4]error
	var asking sync.WaitGroup
	asking.Go(func() { extents, failures[0] = client.Extents(ctx, topic.Partitions) })
	asking.Go(func() { first, failures[1] = client.StampsAt(ctx, topic.Partitions, 0) })
	asking.Go(func() { kept, failures[2] = client.StampsAt(ctx, topic.Partitions, t.dueBefore()) })
	asking.Go(func() { future, failures[3] = client.StampsAt(ctx, topic.Partitions, t.now.Add(clockSkew).UnixMilli()) })
	asking.Go(func() { highest, _ = client.HighestStamps(ctx, topic.Partitions) }) // it only adds detail
	asking.Go(func() { dirs, t.sizesErr = client.LogDirs(ctx, leaders(topic, live), topic) })
	asking.Wait()
	t.Err = kafka.Partial(failures[:]...)

	sizes := cluster.Sizes(kafka.Topology{Topics: []kafka.Topic{topic}}, dirs)
	for _, p := range topic.Partitions {
		which := p.TopicPartition
		extent, whole := extents[which]
		for _, stamps := range []map[kafka.TopicPartition]kafka.Stamp{first, kept, future} {
			_, answered := stamps[which]
			whole = whole && answered
		}
		top, told := highest[which]
		if !told {
			top = kafka.Stamp{Offset: Unknown, Timestamp: Unknown}
		}
		if whole {
			t.partitions = append(t.partitions,
				partition{p, extent, first[which], kept[which], future[which], top, cluster.OffsetOf(sizes, which)})
		}
	}
	if len(t.partitions) == 0 {
		return Topic{}, fmt.Errorf("no leader answered: %w", t.Err)
	}
	return t, nil
}

// dueBefore is the timestamp below which the brokers have had the time to delete a record.
func (t Topic) dueBefore() int64 {
	if t.Time == Unlimited {
		return 0
	}
	return t.now.UnixMilli() - t.Time - t.delay
}

func leaders(topic kafka.Topic, live kafka.Topology) []kafka.Broker {
	return slices.DeleteFunc(slices.Clone(live.Brokers), func(b kafka.Broker) bool {
		return !slices.ContainsFunc(topic.Partitions, func(p kafka.Partition) bool { return p.Leader == b.ID })
	})
}

// Held reports an open transaction where that matters: neither compaction nor the copy to remote storage goes past one.
func (t Topic) Held() bool {
	return (t.Compacts || t.Tiered) && slices.ContainsFunc(t.partitions, func(p partition) bool { return p.Stable < p.HighWatermark })
}
