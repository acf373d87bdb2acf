package kafka

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/internal/wait"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// minRealTimeout is far below the 30 s for which a broker waits for remote storage by default.
const minRealTimeout = 3 * time.Second

// Offsets holds an offset for each partition that has one.
type Offsets map[TopicPartition]int64

// offsetQuery is what ListOffsets is asked for: a time in Unix milliseconds, or one of the special timestamps below.
type offsetQuery struct {
	timestamp int64
	committed bool
	// unreplicated asks as a debugging tool, whose answer does not stop at the high watermark.
	unreplicated bool
}

const latestTimestamp, earliestTimestamp, maxTimestamp, earliestLocalTimestamp = -1, -2, -3, -4

// minVersionFor is the first version of ListOffsets that knows a special timestamp. Older brokers may take it for a
// time.
var minVersionFor = map[int64]int16{maxTimestamp: 7, earliestLocalTimestamp: 8}

// listedOffset is a partition's answer. Only tooOld is set if the leader does not know the special timestamp.
type listedOffset struct {
	offset, timestamp int64
	epoch             int32
	tooOld            bool
}

type listedOffsets map[TopicPartition]listedOffset

func offsetsOf(listed listedOffsets, err error) (Offsets, error) {
	offsets := make(Offsets, len(listed))
	for which, answer := range listed {
		offsets[which] = answer.offset
	}
	return offsets, err
}

// StartOffsets returns the first offset that each partition still keeps.
func (c *Client) StartOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return offsetsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: earliestTimestamp}))
}

// EndOffsets returns each partition's high watermark.
func (c *Client) EndOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return offsetsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestTimestamp}))
}

// StableOffsets returns where a read_committed consumer stops: before the oldest open transaction.
func (c *Client) StableOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return offsetsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestTimestamp, committed: true}))
}

// LocalStartOffsets returns the first offset on each leader's own disk. Those from
// the start offset up to it are in remote storage only.
func (c *Client) LocalStartOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	listed, err := c.listOffsets(ctx, partitions, offsetQuery{timestamp: earliestLocalTimestamp})
	// A broker from before tiered storage has everything on its disk.
	old := keepPartitions(partitions, func(which TopicPartition) bool { return listed[which].tooOld })
	maps.DeleteFunc(listed, func(_ TopicPartition, answer listedOffset) bool { return answer.tooOld })
	starts, startErr := c.listOffsets(ctx, old, offsetQuery{timestamp: earliestTimestamp})
	maps.Copy(listed, starts)
	return offsetsOf(listed, Partial(err, startErr))
}

// logEndOffsets returns where each leader's log ends. Consumers cannot read the offsets from the high watermark up to
// there, although they are acknowledged under acks=1.
func (c *Client) logEndOffsets(ctx context.Context, partitions []Partition) (Offsets, error) {
	return offsetsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: latestTimestamp, unreplicated: true}))
}

// listOffsets sends one request a leader, and follows leaders that have just moved.
func (c *Client) listOffsets(ctx context.Context, partitions []Partition, query offsetQuery) (listedOffsets, error) {
	const attempts, pause = 4, 100 * time.Millisecond
	offsets := make(listedOffsets, len(partitions))
	var failures []error
	for attempt := 1; ; attempt++ {
		moved, failed := c.askLeaders(ctx, partitions, query, offsets)
		failures = append(failures, failed...)
		if len(moved) == 0 {
			break
		}
		var err error
		if attempt < attempts && wait.Sleep(ctx, time.Duration(attempt-1)*pause) {
			partitions, err = c.currentLeaders(ctx, slices.Collect(maps.Keys(moved)))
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

// askLeaders adds the leaders' answers to offsets. moved holds the errors that are worth a retry with fresh metadata,
// and failures the others.
func (c *Client) askLeaders(
	ctx context.Context, partitions []Partition, query offsetQuery, offsets listedOffsets,
) (moved map[TopicPartition]error, failures []error) {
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
		asked := time.Now()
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
				case reply.Version < minVersionFor[query.timestamp]:
					offsets[which] = listedOffset{tooOld: true}
				case code == nil:
					offsets[which] = listedOffset{offset: p.Offset, timestamp: p.Timestamp, epoch: p.LeaderEpoch}
				// After a real timeout, another try would take as long. But a broker also gives this code at once,
				// if its lookup ends just as it checks on it.
				case code == kerr.RequestTimedOut && query.timestamp >= 0 && time.Since(asked) >= minRealTimeout:
					failures = append(failures, codeError(p.ErrorCode, "Describe", "partition "+which.String(),
						new("remote storage did not find the offset of the time within remote.list.offsets.request.timeout.ms")))
				case code.Retriable:
					moved[which] = codeError(p.ErrorCode, "Describe", "partition "+which.String(), nil)
				default:
					failures = append(failures, codeError(p.ErrorCode, "Describe", "topic "+t.Topic, nil))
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
	if q.unreplicated {
		req.ReplicaID = -2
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

// currentLeaders looks up the present leaders. It fails if a partition is gone.
func (c *Client) currentLeaders(ctx context.Context, wanted []TopicPartition) ([]Partition, error) {
	topology, err := c.Topics(ctx, topicsOf(wanted)...)
	if err != nil {
		return nil, err
	}
	partitions := make([]Partition, len(wanted))
	for i, which := range wanted {
		var found bool
		partitions[i], found = topology.Partition(which)
		if !found {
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
