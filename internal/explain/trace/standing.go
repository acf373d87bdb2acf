package trace

import (
	"context"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Among returns the trace of a record that the caller has read itself, with the groups that read its topic and the
// transaction that holds it back. The groups' commits must have been read before the extent.
func Among(
	ctx context.Context, client *kafka.Client, topology kafka.Topology, r kafka.Record, e kafka.Extent, groups []cluster.Group,
) Trace {
	t := Trace{Offset: r.Offset, State: Present, Record: r, Start: e.Start, Stable: e.Stable, End: e.HighWatermark, LogEnd: e.End}
	t.Partition, _ = topology.Partition(r.Batch.TopicPartition)
	t.Readers = t.readers(groups, nil)
	t.Blocker = t.blocker(ctx, client, topology.Brokers)
	return t
}

// Await returns the first record with the key that is written at or after the given offsets, or into a new partition.
func Await(ctx context.Context, client *kafka.Client, from kafka.Offsets, key Key) (Sighting, error) {
	matcher, err := newKeyMatcher(key)
	if err != nil {
		return Sighting{}, err
	}
	var ranges []kafka.Range
	for which, offset := range from {
		ranges = append(ranges, kafka.Range{TopicPartition: which, From: offset, To: kafka.NoEnd})
	}
	options := kafka.ReadOptions{Uncommitted: true, Follow: true, NewPartitions: true}
	for r, err := range client.NewReader(ranges, options).Records(ctx) {
		if err != nil {
			return Sighting{}, err
		}
		if matcher.matches(ctx, r.Batch.TopicPartition, &r.Record) {
			return Sighting{r.Batch.Partition, r.Offset, r.Timestamp, string(r.Key)}, nil
		}
	}
	return Sighting{}, kafka.ErrNotFound
}
