package kafka

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kmsg"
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

// CheckExtents finds out whether offsets that were looked up in a topic still name the same records.
// It returns a [*ReadError] for each partition that has since been cut back or created again, or cannot tell.
func (c *Client) CheckExtents(ctx context.Context, before Topic, extents map[TopicPartition]Extent) error {
	topic, err := c.Topic(ctx, before.Name)
	if err != nil {
		return fmt.Errorf("cannot tell whether topic %s is still the one that was read: %w", before.Name, err)
	}
	var failures []error
	byLeader := map[int32][]TopicPartition{}
	for _, p := range before.Partitions {
		which := p.TopicPartition
		e, given := extents[which]
		switch {
		case !given:
		case before.ID != "" && topic.ID != "" && before.ID != topic.ID, int(which.Partition) >= len(topic.Partitions):
			failures = append(failures, &ReadError{Range{which, 0, NoEnd}, ErrRecreated})
		case e.Epoch < 0:
		default:
			// Without a leader, nobody has written other records at these offsets.
			if now := topic.Partitions[which.Partition]; now.LeaderEpoch > e.Epoch && !now.Offline() {
				byLeader[now.Leader] = append(byLeader[now.Leader], which)
			}
		}
	}
	return Partial(append(failures, askEach(byLeader, func(leader int32, elected []TopicPartition) error {
		return c.checkEpochs(ctx, leader, elected, extents)
	})...)...)
}

// checkEpochs asks a new leader where, in its log, the epochs of the extents end.
func (c *Client) checkEpochs(ctx context.Context, leader int32, partitions []TopicPartition, extents map[TopicPartition]Extent) error {
	topic := kmsg.NewOffsetForLeaderEpochRequestTopic()
	for _, which := range partitions {
		p := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
		p.Partition, p.LeaderEpoch = which.Partition, extents[which].Epoch
		topic.Topic, topic.Partitions = which.Topic, append(topic.Partitions, p)
	}
	req := kmsg.NewPtrOffsetForLeaderEpochRequest()
	req.ReplicaID, req.Topics = -1, append(req.Topics, topic)
	reply, err := ask[*kmsg.OffsetForLeaderEpochResponse](ctx, c, leader, req)
	if errors.Is(err, errors.ErrUnsupported) {
		return nil // before Kafka 2.3 only brokers may ask; the reader still notices a log that has become shorter
	} else if err != nil {
		return fmt.Errorf("cannot tell whether the new leader has the records that were read: %w", err)
	}
	var failures []error
	for _, t := range reply.Topics {
		for _, p := range t.Partitions {
			which := TopicPartition{t.Topic, p.Partition}
			// A leader that has moved on again, or does not know the epoch, gives -1.
			if e := extents[which]; p.ErrorCode == 0 && p.EndOffset >= 0 && p.EndOffset < e.HighWatermark {
				failures = append(failures, &ReadError{Range{which, p.EndOffset, e.HighWatermark}, ErrCutBack})
			}
		}
	}
	return Partial(failures...)
}
