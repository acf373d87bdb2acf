package transactions

import (
	"context"
	"errors"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// leaderView is what the leaders of some partitions say at one time.
type leaderView struct {
	stable, end kafka.Offsets
	// producers lacks the partitions that were not asked or did not answer.
	producers map[kafka.TopicPartition][]kafka.Producer
	// refusal says why some did not answer.
	refusal error
}

// askLeaders reads the partitions' offsets, and the producers of those that hold records back or for which also is true.
// Offsets are small and take only Describe, while a partition can remember a million producers.
func askLeaders(
	ctx context.Context, client *kafka.Client, partitions []kafka.Partition, also func(kafka.TopicPartition) bool,
) (v leaderView, err error) {
	// In this order, a stable offset below the end shows a transaction, and not merely a later write.
	var endErr, stableErr error
	v.end, endErr = client.EndOffsets(ctx, partitions)
	partitions = slices.DeleteFunc(slices.Clone(partitions), func(p kafka.Partition) bool {
		return cluster.OffsetOf(v.end, p.TopicPartition) == cluster.Unknown
	})
	v.stable, stableErr = client.StableOffsets(ctx, partitions)
	partitions = slices.DeleteFunc(partitions, func(p kafka.Partition) bool {
		return !v.holds(p.TopicPartition) && !also(p.TopicPartition)
	})
	v.producers, v.refusal = producersOf(ctx, client, partitions)
	return v, kafka.Partial(endErr, stableErr)
}

func producersOf(
	ctx context.Context, client *kafka.Client, partitions []kafka.Partition,
) (map[kafka.TopicPartition][]kafka.Producer, error) {
	producers, err := client.Producers(ctx, partitions)
	if errors.Is(err, errors.ErrUnsupported) {
		err = errors.New("the brokers are too old: listing a partition's producers needs Kafka 2.8 or later")
	}
	return producers, err
}

// holds reports that an open transaction holds records of the partition back.
func (v leaderView) holds(p kafka.TopicPartition) bool {
	stable, known := v.stable[p]
	return known && stable < v.end[p]
}

// open returns the producers that have a transaction open in a partition.
func (v leaderView) open(p kafka.TopicPartition) (open []kafka.Producer) {
	for _, producer := range v.producers[p] {
		if producer.OpenFrom >= 0 {
			open = append(open, producer)
		}
	}
	return open
}

// hold describes a producer's part in a partition.
func (v leaderView) hold(p kafka.TopicPartition, producerID int64) Hold {
	h := Hold{TopicPartition: p, From: cluster.Unknown, Stable: cluster.OffsetOf(v.stable, p), End: cluster.OffsetOf(v.end, p)}
	if h.End != cluster.Unknown {
		h.End = max(h.End, h.Stable)
	}
	producers, answered := v.producers[p]
	if !answered {
		h.producer.ID = -1
	}
	for _, producer := range producers {
		if producer.ID == producerID && producer.OpenFrom >= 0 {
			h.From, h.producer = producer.OpenFrom, producer
		}
	}
	return h
}
