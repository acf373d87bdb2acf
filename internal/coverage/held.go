package coverage

import (
	"context"
	"errors"
	"fmt"

	"kwhere/kafka"
)

// Causes for offsets that a leader has and does not serve.
var (
	ErrOpenTransaction = errors.New("an open transaction holds them back")
	ErrUnreplicated    = errors.New("they lie above the high watermark")
	// ErrUnderMinISR comes with ErrUnreplicated where that will last.
	ErrUnderMinISR = errors.New("the partition is under min ISR")
)

// HeldBack names the offsets of an extent that a consumer is not served: those behind an open
// transaction, if it reads only committed records, and those above the high watermark.
// The topic's min.insync.replicas is 0 if it is unknown.
func HeldBack(p kafka.Partition, e kafka.Extent, uncommitted bool, minISR int) (held []*kafka.ReadError) {
	add := func(from, to int64, cause error) {
		if from < to {
			held = append(held, &kafka.ReadError{Range: kafka.Range{TopicPartition: p.TopicPartition, From: from, To: to}, Err: cause})
		}
	}
	if !uncommitted {
		add(e.Stable, e.HighWatermark, ErrOpenTransaction)
	}
	if p.UnderMinISR(minISR) {
		add(e.HighWatermark, e.End, fmt.Errorf("%w: %w (%d in sync, %d needed), and hides newer records until a replica is back",
			ErrUnreplicated, ErrUnderMinISR, len(p.ISR), minISR))
	} else {
		add(e.HighWatermark, e.End, fmt.Errorf("%w: a replica in the ISR has not copied them yet", ErrUnreplicated))
	}
	return held
}

// MinISR returns a topic's min.insync.replicas for [HeldBack]. It asks only if a replica is out of sync.
func MinISR(ctx context.Context, client *kafka.Client, topic kafka.Topic) int {
	for _, p := range topic.Partitions {
		if p.UnderReplicated() {
			minimums, _ := client.MinISR(ctx, topic.Name) // the offsets are named without it too
			return minimums[topic.Name]
		}
	}
	return 0
}
