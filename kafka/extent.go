package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
)

// Extent is where a partition's log starts and ends. Start <= Stable <= HighWatermark <= End.
type Extent struct {
	Start int64
	// Stable is the last stable offset, where a read_committed consumer stops.
	Stable int64
	// HighWatermark is where any other consumer stops.
	HighWatermark int64
	// End is the end of the leader's log.
	End int64
	// Epoch is that of the leader that answered, or -1 before Kafka 2.1.
	Epoch int32
}

// Extents returns the extent of each partition that answers. End is above every record that was written before the
// call. Stable and HighWatermark are read after End, so they are below it only if the broker holds records back.
func (c *Client) Extents(ctx context.Context, partitions []Partition) (map[TopicPartition]Extent, error) {
	extents, byLeader := make(map[TopicPartition]Extent, len(partitions)), map[int32][]Partition{}
	throttled := c.throttled() // under a request quota, each request of a series would wait out the pause of the one before
	for _, p := range partitions {
		if !p.Offline() && !throttled {
			byLeader[p.Leader] = append(byLeader[p.Leader], p)
		}
	}
	var mu sync.Mutex
	failures := askEach(byLeader, func(leader int32, share []Partition) error {
		plain, err := c.plainExtents(ctx, leader, share)
		mu.Lock()
		defer mu.Unlock()
		maps.Copy(extents, plain)
		if err == nil || c.throttled() {
			return nil
		}
		partitions = slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool { return p.Leader == leader })
		return err
	})
	rest, err := c.extentsInSteps(ctx, keepPartitions(partitions, func(which TopicPartition) bool {
		_, known := extents[which]
		return !known
	}))
	maps.Copy(extents, rest)
	return extents, Partial(append(failures, err)...)
}

func (c *Client) throttled() bool { return len(c.pool.Throttles()) > 0 }

// plainExtents takes one round trip, since a broker answers the requests of a connection in turn. It leaves out the
// partitions that give an error or hold records back.
func (c *Client) plainExtents(ctx context.Context, leader int32, partitions []Partition) (map[TopicPartition]Extent, error) {
	broker, err := c.broker(ctx, leader)
	if err != nil {
		return nil, err
	}
	replies, err := wire.DoAll[*kmsg.ListOffsetsResponse](ctx, c.pool, broker.Addr(),
		offsetQuery{timestamp: earliestTimestamp}.request(partitions),
		offsetQuery{timestamp: latestTimestamp, unreplicated: true}.request(partitions),
		offsetQuery{timestamp: latestTimestamp, committed: true}.request(partitions))
	if err != nil {
		return nil, broker.wrapError(err)
	}
	starts, ends := answeredOffsets(replies[0]), answeredOffsets(replies[1])
	extents := map[TopicPartition]Extent{}
	for which, stable := range answeredOffsets(replies[2]) {
		start, hasStart := starts[which]
		if end, hasEnd := ends[which]; hasStart && hasEnd && stable.offset >= max(start.offset, end.offset) {
			extents[which] = Extent{start.offset, stable.offset, stable.offset, stable.offset, stable.epoch}
		}
	}
	return extents, nil
}

func answeredOffsets(reply *kmsg.ListOffsetsResponse) listedOffsets {
	answered := listedOffsets{}
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			if p.ErrorCode == 0 {
				answered[TopicPartition{t.Topic, p.Partition}] = listedOffset{offset: p.Offset, epoch: p.LeaderEpoch}
			}
		}
	}
	return answered
}

// extentsInSteps follows leaders that have moved, and finds the high watermark where records are held back.
func (c *Client) extentsInSteps(ctx context.Context, partitions []Partition) (map[TopicPartition]Extent, error) {
	var starts Offsets
	var startErr error
	var asking sync.WaitGroup
	asking.Go(func() { starts, startErr = c.StartOffsets(ctx, partitions) })
	ends, endErr := c.logEndOffsets(ctx, partitions)
	asking.Wait()

	partitions = keepPartitions(partitions, func(which TopicPartition) bool {
		_, hasStart := starts[which]
		_, hasEnd := ends[which]
		return hasStart && hasEnd
	})
	stable, stableErr := c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestTimestamp, committed: true})
	held := keepPartitions(partitions, func(which TopicPartition) bool {
		answer, answered := stable[which]
		return answered && answer.offset < ends[which]
	})
	watermarks, watermarkErr := c.EndOffsets(ctx, held)

	extents := make(map[TopicPartition]Extent, len(partitions))
	for which, answer := range stable {
		watermark, answered := watermarks[which]
		if answer.offset < ends[which] && !answered {
			continue
		}
		e := Extent{Start: starts[which], Stable: max(answer.offset, starts[which]), Epoch: answer.epoch}
		e.End = max(ends[which], e.Stable)
		e.HighWatermark = min(max(watermark, e.Stable), e.End)
		extents[which] = e
	}
	return extents, Partial(startErr, endErr, stableErr, watermarkErr)
}
