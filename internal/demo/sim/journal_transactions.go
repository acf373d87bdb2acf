package sim

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka/record"
)

// This file writes what a coordinator writes for a transaction: its commits, as a batch of the transaction itself in
// __consumer_offsets, and its list of partitions in __transaction_state. kfake adds the markers.

// transactions follows the open transactions.
type transactions struct {
	mu   sync.Mutex
	open map[string]*openTransaction // by transactional id
	// sequences has the next one of each producer in __consumer_offsets.
	sequences map[sequenceKey]int32
	// committed has the keys of the commits that were last written in a transaction. The journal leaves those alone.
	committed map[string]bool
}

type openTransaction struct {
	started    time.Time
	partitions map[string][]int32
}

type sequenceKey struct {
	producer  int64
	epoch     int16
	partition int32
}

// followTransactions sees each request before kfake does. It does its best: a transaction goes on without these records.
func (c *Cluster) followTransactions(x exchange) {
	if !c.hasJournal() {
		return
	}
	switch req := x.request.(type) {
	case *kmsg.ProduceRequest:
		if req.TransactionID != nil {
			c.noteProduce(*req.TransactionID, req)
		}
	case *kmsg.OffsetCommitRequest:
		c.transactions.mu.Lock()
		defer c.transactions.mu.Unlock()
		for _, t := range req.Topics {
			name := c.topicName(t.Topic, t.TopicID)
			for _, p := range t.Partitions {
				delete(c.transactions.committed, string(commitKey(req.Group, name, p.Partition)))
			}
		}
	case *kmsg.TxnOffsetCommitRequest:
		c.writeCommits(req)
	case *kmsg.EndTxnRequest:
		c.writeClosing(req)
	}
}

func (c *Cluster) hasJournal() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.groups != nil && !c.closed
}

func (c *Cluster) topicName(name string, id [16]byte) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if t := c.topicsByID[id]; name == "" && t != nil {
		return t.name
	}
	return name
}

func (c *Cluster) noteProduce(id string, req *kmsg.ProduceRequest) {
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	if c.transactions.open[id] == nil {
		c.transactions.open[id] = &openTransaction{time.Now(), map[string][]int32{}}
	}
	partitions := c.transactions.open[id].partitions
	for _, t := range req.Topics {
		name := c.topicName(t.Topic, t.TopicID)
		for _, p := range t.Partitions {
			if !slices.Contains(partitions[name], p.Partition) {
				partitions[name] = append(partitions[name], p.Partition)
			}
		}
	}
}

func commitKey(group, topic string, partition int32) []byte {
	key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: topic, Partition: partition}
	return key.AppendTo(nil)
}

func (c *Cluster) writeCommits(req *kmsg.TxnOffsetCommitRequest) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	k, now := c.syncer, time.Now().UnixMilli()
	k.mu.Lock()
	defer k.mu.Unlock()
	_ = k.journal.follow(ctx, c) // earlier commits come first
	builder := record.NewBuilder(nil)
	var keys []string
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			value := kmsg.OffsetCommitValue{Version: 3, Offset: p.Offset, LeaderEpoch: p.LeaderEpoch, CommitTimestamp: now}
			if p.Metadata != nil {
				value.Metadata = *p.Metadata
			}
			key := commitKey(req.Group, c.topicName(t.Topic, t.TopicID), p.Partition)
			builder.Append(&record.Record{Timestamp: now, Key: key, Value: value.AppendTo(nil)})
			keys = append(keys, string(key))
		}
	}
	batch, err := builder.Finish(record.NoCompression)
	if err != nil {
		return
	}
	const attributesAt, transactionalBit = 21, 0x10
	binary.BigEndian.PutUint16(batch[attributesAt:], transactionalBit)
	at := sequenceKey{req.ProducerID, req.ProducerEpoch, offsetlog.PartitionFor(req.Group, offsetsPartitions)}
	c.transactions.mu.Lock()
	record.StampProducer(batch, at.producer, at.epoch, c.transactions.sequences[at])
	c.transactions.mu.Unlock()
	if !c.produceInto(ctx, req.TransactionalID, at.partition, batch) {
		return
	}
	c.transactions.mu.Lock()
	defer c.transactions.mu.Unlock()
	delete(c.transactions.sequences, sequenceKey{at.producer, at.epoch - 1, at.partition})
	c.transactions.sequences[at] += int32(len(keys))
	for _, key := range keys {
		c.transactions.committed[key] = true
	}
}

// produceInto adds a batch in __consumer_offsets to another client's transaction.
func (c *Cluster) produceInto(ctx context.Context, id string, partition int32, batch []byte) bool {
	c.mu.Lock()
	t := c.topics[offsetlog.Topic]
	if t.partition(partition) == nil {
		c.mu.Unlock()
		return false
	}
	leader := t.partition(partition).leader
	c.mu.Unlock()
	req := kmsg.NewPtrProduceRequest()
	req.TransactionID, req.Acks = &id, -1
	req.Topics = []kmsg.ProduceRequestTopic{{
		Topic: t.name, TopicID: t.id, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: batch}},
	}}
	resp, err := req.RequestWith(ctx, c.syncer.client.Broker(int(leader)))
	return err == nil && resp.Topics[0].Partitions[0].ErrorCode == 0
}

func (c *Cluster) writeClosing(req *kmsg.EndTxnRequest) {
	c.transactions.mu.Lock()
	open := c.transactions.open[req.TransactionalID]
	delete(c.transactions.open, req.TransactionalID)
	c.transactions.mu.Unlock()
	if open == nil || !req.Commit || open.partitions[offsetlog.Topic] == nil {
		return // nothing reads the others
	}
	value := kmsg.NewTxnMetadataValue()
	value.ProducerID, value.ProducerEpoch, value.State = req.ProducerID, req.ProducerEpoch, kmsg.TransactionStatePrepareCommit
	value.StartTimestamp, value.LastUpdateTimestamp = open.started.UnixMilli(), time.Now().UnixMilli()
	for topic, partitions := range open.partitions {
		value.Topics = append(value.Topics, kmsg.TxnMetadataValueTopic{Topic: topic, Partitions: partitions})
	}
	key := kmsg.TxnMetadataKey{TransactionalID: req.TransactionalID}
	// As on a broker, the topic comes with the first need for it.
	_ = c.CreateTopic(offsetlog.TransactionsTopic, 1, map[string]string{"cleanup.policy": "compact", "retention.ms": "-1"})
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	c.syncer.client.ProduceSync(ctx, &kgo.Record{Topic: offsetlog.TransactionsTopic, Key: key.AppendTo(nil), Value: value.AppendTo(nil)})
}

// withoutTransactional drops the commits that their transactions have written.
func (t *transactions) withoutTransactional(entries []entry) []entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(entries, func(e entry) bool { return e.value != nil && t.committed[string(e.key)] })
}

func (c *Cluster) committedInTransaction(_ exchange, req *kmsg.TxnOffsetCommitRequest, _ *kmsg.TxnOffsetCommitResponse) {
	c.group(req.Group)
}
