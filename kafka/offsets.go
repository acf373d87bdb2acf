package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Offsets holds an offset for each partition that has one.
type Offsets map[TopicPartition]int64

// offsetQuery is what ListOffsets is asked for: a time in Unix milliseconds, or one of two marks.
type offsetQuery struct {
	timestamp int64
	committed bool
}

const earliestMark, latestMark = -2, -1

// StartOffsets returns the first offset that each partition still keeps.
func (c *Client) StartOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return c.listOffsets(ctx, partitions, offsetQuery{timestamp: earliestMark})
}

// EndOffsets returns each partition's high watermark.
func (c *Client) EndOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestMark})
}

// StableOffsets returns where a read_committed consumer stops: before the oldest open transaction.
func (c *Client) StableOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestMark, committed: true})
}

// OffsetsAt returns each partition's first offset whose timestamp is at or
// after t, or [NoEnd] where every record is older, so that it serves as either bound of a [Range].
func (c *Client) OffsetsAt(ctx context.Context, partitions []Partition, t time.Time) (Offsets, error) {
	offsets, err := c.listOffsets(ctx, partitions, offsetQuery{timestamp: max(t.UnixMilli(), 0)})
	for which, offset := range offsets {
		if offset < 0 {
			offsets[which] = NoEnd
		}
	}
	return offsets, err
}

// listOffsets sends one request a leader, and follows leaders that have just moved.
func (c *Client) listOffsets(ctx context.Context, partitions []Partition, query offsetQuery) (Offsets, error) {
	const attempts, pause = 4, 100 * time.Millisecond
	offsets := make(Offsets, len(partitions))
	var failures []error
	for attempt := 1; ; attempt++ {
		moved, failed := c.askLeaders(ctx, partitions, query, offsets)
		failures = append(failures, failed...)
		if len(moved) == 0 {
			break
		}
		var err error
		if attempt < attempts && sleep(ctx, time.Duration(attempt-1)*pause) {
			partitions, err = c.relocate(ctx, slices.Collect(maps.Keys(moved)))
		}
		if attempt == attempts || err != nil || ctx.Err() != nil {
			for _, which := range slices.SortedFunc(maps.Keys(moved), TopicPartition.Compare) {
				failures = append(failures, moved[which])
			}
			break
		}
	}
	return offsets, Partial(failures...)
}

// askLeaders adds to offsets. It returns the refusals that another leader may not repeat apart from the rest.
func (c *Client) askLeaders(ctx context.Context, partitions []Partition, query offsetQuery, offsets Offsets) (moved map[TopicPartition]error, failures []error) {
	byLeader := map[int32][]Partition{}
	for _, p := range partitions {
		if p.Offline() {
			failures = append(failures, &OfflineError{p.TopicPartition})
		} else {
			byLeader[p.Leader] = append(byLeader[p.Leader], p)
		}
	}
	moved = map[TopicPartition]error{}
	var mu sync.Mutex
	unanswered := askEach(byLeader, func(leader int32, share []Partition) error {
		reply, err := ask[*kmsg.ListOffsetsResponse](ctx, c, leader, query.request(share))
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, t := range reply.Topics {
			for _, p := range t.Partitions {
				which := TopicPartition{t.Topic, p.Partition}
				switch code := kerr.TypedErrorForCode(p.ErrorCode); {
				case code == nil:
					offsets[which] = p.Offset
				case code.Retriable:
					moved[which] = refusal(p.ErrorCode, "Describe", "partition "+which.String(), nil)
				default:
					failures = append(failures, refusal(p.ErrorCode, "Describe", "topic "+t.Topic, nil))
				}
			}
		}
		return nil
	})
	return moved, append(unanswered, failures...)
}

func (q offsetQuery) request(partitions []Partition) *kmsg.ListOffsetsRequest {
	req := kmsg.NewPtrListOffsetsRequest()
	if q.committed {
		req.IsolationLevel = 1
	}
	topicIndex := map[string]int{}
	for _, p := range partitions {
		i, seen := topicIndex[p.Topic]
		if !seen {
			i = len(req.Topics)
			topicIndex[p.Topic] = i
			req.Topics = append(req.Topics, kmsg.NewListOffsetsRequestTopic())
			req.Topics[i].Topic = p.Topic
		}
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = p.Partition, q.timestamp
		req.Topics[i].Partitions = append(req.Topics[i].Partitions, partition)
	}
	return req
}

// relocate looks up the present leaders. It fails if a partition is gone.
func (c *Client) relocate(ctx context.Context, wanted []TopicPartition) ([]Partition, error) {
	topology, err := c.Topics(ctx, topicsOf(wanted)...)
	if err != nil {
		return nil, err
	}
	partitions := make([]Partition, len(wanted))
	for i, which := range wanted {
		var found bool
		if partitions[i], found = topology.Partition(which); !found {
			return nil, missingTopic(which.Topic)
		}
	}
	return partitions, nil
}

// topicsOf returns the sorted names of the partitions' topics.
func topicsOf(partitions []TopicPartition) []string {
	names := map[string]bool{}
	for _, p := range partitions {
		names[p.Topic] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// OfflineError says that a partition has no leader to ask.
type OfflineError struct {
	Partition TopicPartition
}

func (e *OfflineError) Error() string { return fmt.Sprintf("partition %s has no leader", e.Partition) }

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
