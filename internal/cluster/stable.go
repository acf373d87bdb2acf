package cluster

import (
	"context"

	"kwhere/kafka"
)

// StableOffsets reads the last stable offset of each partition whose end is known. As it is read after the end, and
// capped there, it is below the end only where an open transaction holds records back.
func (b Bounds) StableOffsets(ctx context.Context, client *kafka.Client) (kafka.Offsets, error) {
	var partitions []kafka.Partition
	for _, topic := range b.Topology.Topics {
		for _, p := range topic.Partitions {
			if _, known := b.End[p.TopicPartition]; known {
				partitions = append(partitions, p)
			}
		}
	}
	stable, err := client.StableOffsets(ctx, partitions)
	for p, offset := range stable {
		stable[p] = min(offset, b.End[p])
	}
	return stable, err
}
