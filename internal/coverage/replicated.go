package coverage

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Replicated returns a topic's extents for a read that takes uncommitted records too, and the offsets that stay above a
// high watermark. On a busy topic there always are some for a moment, so it waits for those that were written before the call.
func Replicated(ctx context.Context, client *kafka.Client, topic kafka.Topic) (
	extents map[kafka.TopicPartition]kafka.Extent, held []*kafka.ReadError, err error,
) {
	const maxWait, pollInterval = 2 * time.Second, 100 * time.Millisecond
	extents, err = client.Extents(ctx, topic.Partitions)
	caughtUp := func(p kafka.Partition) bool {
		return extents[p.TopicPartition].HighWatermark >= extents[p.TopicPartition].End
	}
	behind := slices.DeleteFunc(slices.Clone(topic.Partitions), caughtUp)
	if len(behind) == 0 {
		return extents, nil, err
	}
	minISR := MinISR(ctx, client, topic)
	for deadline := time.Now().Add(maxWait); time.Now().Before(deadline) && ctx.Err() == nil; {
		if !slices.ContainsFunc(behind, func(p kafka.Partition) bool { return !p.UnderMinISR(minISR) }) {
			break
		}
		wait.Sleep(ctx, pollInterval)
		watermarks, _ := client.EndOffsets(ctx, behind) // without an answer, the offsets stay held
		for which, watermark := range watermarks {
			e := extents[which]
			e.HighWatermark = min(max(watermark, e.HighWatermark), e.End)
			extents[which] = e
		}
		behind = slices.DeleteFunc(behind, caughtUp)
	}
	for _, p := range behind {
		held = append(held, HeldBack(p, extents[p.TopicPartition], true, minISR)...)
	}
	return extents, held, err
}
