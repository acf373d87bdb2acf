package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim/logdir"
)

// mirror keeps the log directories. Like a follower, it fetches from leaders.
type mirror struct {
	root   *logdir.Root
	client *kgo.Client
}

// replicaSet is a partition as the mirror needs it, taken at one moment.
type replicaSet struct {
	partition
	name      logdir.Partition
	topicID   [16]byte
	stored    *kfake.PartitionInfo
	config    logdir.Config
	compacted bool
}

func (c *Cluster) replicaSets() (sets []replicaSet, err error) {
	err = c.locked(func() error {
		for _, t := range c.onDisk {
			id := t.idText()
			config := logdir.Config{
				SegmentBytes: c.topicNumber(t, "segment.bytes"), IndexIntervalBytes: c.topicNumber(t, "index.interval.bytes"),
			}
			for _, stored := range c.Kafka.PartitionInfos(t.name) {
				if p := t.partition(stored.Partition); p != nil {
					sets = append(sets, replicaSet{
						partition: *p, name: logdir.Partition{Topic: t.name, TopicID: id, Index: p.index},
						topicID: t.id, stored: stored, config: config,
						compacted: strings.Contains(t.configs["cleanup.policy"], "compact"),
					})
				}
			}
		}
		return nil
	})
	return sets, err
}

// keepOnDisk gives a topic its directories. Options.EmptyTopics get theirs
// only with their first record.
func (c *Cluster) keepOnDisk(t *topic) {
	if c.onDisk != nil && t != nil {
		c.onDisk[t.name] = t
		c.wake()
	}
}

func (m *mirror) follow(ctx context.Context, sets []replicaSet) error {
	var errs []error
	for i, dir := range m.root.Dirs {
		held := map[logdir.Partition]bool{}
		for _, set := range sets {
			held[set.name] = slices.Contains(set.replicas, int32(i+1))
		}
		errs = append(errs, dir.Keep(held))
	}
	for _, set := range sets {
		errs = append(errs, m.replicate(ctx, set))
	}
	return errors.Join(errs...)
}

func (m *mirror) checkpoint() error {
	var errs []error
	for _, dir := range m.root.Dirs {
		errs = append(errs, dir.Checkpoint())
	}
	return errors.Join(errs...)
}

// replicate brings the in-sync replicas up to date; the others stay behind.
func (m *mirror) replicate(ctx context.Context, set replicaSet) error {
	logs, err := m.inSyncLogs(set)
	if err != nil || set.leader == NoLeader {
		return err
	}
	for {
		from := set.stored.HighWatermark
		for _, l := range logs {
			from = min(from, l.End())
		}
		if from == set.stored.HighWatermark {
			return nil
		}
		batches, err := m.fetch(ctx, set, from)
		if err != nil {
			return fmt.Errorf("copy %s-%d to disk: %w", set.name.Topic, set.index, err)
		}
		for _, l := range logs {
			if err := l.Append(batches, set.config); err != nil {
				return err
			}
		}
	}
}

func (m *mirror) inSyncLogs(set replicaSet) ([]*logdir.Log, error) {
	var logs []*logdir.Log
	start := set.stored.LogStartOffset
	for _, broker := range set.replicas {
		if !isLive(broker) {
			continue
		}
		l, err := m.root.Dirs[broker-1].Log(set.name, start)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(set.isr, broker) {
			continue
		}
		// The same offsets in fewer bytes: the cleaner has run.
		if set.compacted && l.End() == set.stored.HighWatermark && l.Size() != set.stored.NumBytes {
			err = l.Reset(start)
		}
		if err := errors.Join(err, l.StartAt(start)); err != nil {
			return nil, err
		}
		logs = append(logs, l)
	}
	return logs, nil
}

func (m *mirror) fetch(ctx context.Context, set replicaSet, from int64) ([]byte, error) {
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = set.index, from, 4<<20
	req := kmsg.NewPtrFetchRequest()
	req.Topics = []kmsg.FetchRequestTopic{{Topic: set.name.Topic, TopicID: set.topicID, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	resp, err := req.RequestWith(ctx, m.client.Broker(int(set.stored.Leader)))
	if err != nil {
		return nil, err
	}
	for _, rt := range resp.Topics {
		for _, rp := range rt.Partitions {
			if rp.ErrorCode != 0 || len(rp.RecordBatches) > 0 {
				return rp.RecordBatches, kerr.ErrorForCode(rp.ErrorCode)
			}
		}
	}
	return nil, fmt.Errorf("the leader has nothing at offset %d", from)
}
