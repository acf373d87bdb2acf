package topicrules

import (
	"context"
	"fmt"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

// The sample is small and has a short timeout, because a send waits for it.
const (
	sampledPartitions = 16
	sampledRecords    = 20 // from the end of each
	sampleTimeout     = 3 * time.Second
)

// KeyLayout tells which hash functions could have placed a topic's newest keys. The zero value knows of none.
type KeyLayout struct {
	partitions int
	fits       []partitioner.Kind
}

// SampleKeys reads a few of the topic's newest records. Records that cannot be read give no evidence.
func SampleKeys(ctx context.Context, client *kafka.Client, name string) KeyLayout {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	topic, err := client.Topic(ctx, name)
	if err != nil || len(topic.Partitions) < 2 {
		return KeyLayout{}
	}
	starts, _ := client.StartOffsets(ctx, topic.Partitions)
	ends, _ := client.EndOffsets(ctx, topic.Partitions)
	var ranges []kafka.Range
	for _, p := range topic.Partitions {
		start, end := starts[p.TopicPartition], ends[p.TopicPartition]
		if start < end && len(ranges) < sampledPartitions {
			ranges = append(ranges, kafka.Range{TopicPartition: p.TopicPartition, From: max(start, end-sampledRecords), To: end})
		}
	}

	layout := KeyLayout{partitions: len(topic.Partitions)}
	refuted := map[partitioner.Kind]bool{}
	for r, err := range client.NewReader(ranges, kafka.ReadOptions{}).Records(ctx) {
		if err != nil {
			break
		}
		if r.Value == nil {
			continue // a tombstone that missed its key says nothing of where the keys are
		}
		for _, kind := range partitioner.Hashing() {
			choice, hashed := kind.ByKey(r.Key, layout.partitions)
			refuted[kind] = refuted[kind] || hashed && choice.Partition != r.Batch.Partition
		}
	}
	for _, kind := range partitioner.Hashing() {
		if !refuted[kind] {
			layout.fits = append(layout.fits, kind)
		}
	}
	return layout
}

// MissedKeyError is a tombstone that would go to a partition where the topic's writers do not put its key.
type MissedKeyError struct {
	// Chosen is where it would go, and Likely where the key is.
	Chosen, Likely partitioner.Choice
}

func (e *MissedKeyError) Error() string {
	return fmt.Sprintf("the tombstone would go to partition %d and miss its key: the topic's newest keys were placed by %s, as %s does, "+
		"which puts this key in partition %d", e.Chosen.Partition, e.Likely.Kind, e.Likely.Kind.Client(), e.Likely.Partition)
}

// CheckTombstone returns nil unless kind would route a tombstone away from where every fitting hash function has its key.
func (l KeyLayout) CheckTombstone(kind partitioner.Kind, key []byte) *MissedKeyError {
	if len(l.fits) == 0 {
		return nil
	}
	chosen, hashed := kind.ByKey(key, l.partitions)
	if !hashed {
		return nil
	}
	var missed *MissedKeyError
	for _, fitting := range l.fits {
		likely, hashed := fitting.ByKey(key, l.partitions)
		if !hashed || likely.Partition == chosen.Partition {
			return nil
		}
		if missed == nil {
			missed = &MissedKeyError{Chosen: chosen, Likely: likely}
		}
	}
	return missed
}
