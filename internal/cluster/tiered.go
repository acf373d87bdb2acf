package cluster

import (
	"context"
	"maps"
	"slices"

	"kwhere/kafka"
)

// LocalStarts returns the local start offset of each partition whose oldest records are in remote storage only.
// The size that a broker reports for such a partition leaves those records out.
//
// It goes by the offsets and not by remote.storage.enable, since reading that takes a permission of its own.
func LocalStarts(ctx context.Context, client *kafka.Client, partitions []kafka.Partition) (kafka.Offsets, error) {
	// In this order, retention that passes between the two answers cannot look like remote storage.
	local, localErr := client.LocalStartOffsets(ctx, partitions)
	trimmed := slices.DeleteFunc(slices.Clone(partitions), func(p kafka.Partition) bool { return local[p.TopicPartition] <= 0 })
	start, startErr := client.StartOffsets(ctx, trimmed)
	maps.DeleteFunc(local, func(p kafka.TopicPartition, offset int64) bool {
		first, known := start[p]
		return !known || offset <= first
	})
	return local, kafka.Partial(localErr, startErr)
}
