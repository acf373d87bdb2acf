package cluster

import (
	"context"
	"errors"
	"sync"

	"kwhere/kafka"
)

// Unknown stands for an offset that is absent or could not be read.
const Unknown int64 = -1

// OffsetOf returns a partition's offset, or [Unknown].
func OffsetOf(offsets kafka.Offsets, p kafka.TopicPartition) int64 {
	if offset, ok := offsets[p]; ok {
		return offset
	}
	return Unknown
}

// Bounds are the partitions of some topics, with where each starts and ends.
type Bounds struct {
	Topology   kafka.Topology
	Start, End kafka.Offsets
}

// Bounds reads the topics' offsets. Read commits before this, so that none lies past its end.
func (c *Cluster) Bounds(ctx context.Context, topics ...string) (Bounds, error) {
	if len(topics) == 0 {
		return Bounds{}, nil
	}
	topology, err := c.Kafka.Topics(ctx, topics...)
	if err != nil {
		return Bounds{}, err
	}
	return c.BoundsOf(ctx, topology)
}

// BoundsOf is [Cluster.Bounds] for topics that were just read.
func (c *Cluster) BoundsOf(ctx context.Context, topology kafka.Topology) (Bounds, error) {
	var partitions []kafka.Partition
	var failures []error
	for _, topic := range topology.Topics {
		partitions = append(partitions, topic.Partitions...)
		if !errors.Is(topic.Err, kafka.ErrNotFound) { // commits can outlive their topic
			failures = append(failures, topic.Err)
		}
	}
	start, end, err := StartsAndEnds(ctx, c.Kafka, partitions...)
	return Bounds{topology, start, end}, kafka.Partial(append(failures, err)...)
}

// Of returns where a partition starts and ends, if both could be read.
func (b Bounds) Of(p kafka.TopicPartition) (start, end int64, known bool) {
	start, hasStart := b.Start[p]
	end, hasEnd := b.End[p]
	if !hasStart || !hasEnd {
		return 0, 0, false
	}
	return start, end, true
}

// StartsAndEnds asks for both at once, so that a leader that uses up the time
// costs only its own partitions. No end lies below its start.
func StartsAndEnds(ctx context.Context, client *kafka.Client, partitions ...kafka.Partition) (start, end kafka.Offsets, err error) {
	var startErr error
	var asking sync.WaitGroup
	asking.Go(func() { start, startErr = client.StartOffsets(ctx, partitions) })
	end, endErr := client.EndOffsets(ctx, partitions)
	asking.Wait()
	for p, offset := range end {
		if start[p] > offset { // emptied between the two answers
			end[p] = start[p]
		}
	}
	return start, end, kafka.Partial(startErr, endErr)
}
