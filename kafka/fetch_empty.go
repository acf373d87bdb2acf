package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file finds out why a reply had no batch for a partition. A broker sends the same empty
// reply, with no error, for offsets that compaction removed, for a remote read that took too
// long, and for a remote fetch quota that is spent. So an empty reply alone proves nothing.

const (
	// emptyRepliesForGap is how many empty replies in a row a compacted log must give. One or
	// two can come from a new leader that has not yet placed its high watermark in a segment.
	emptyRepliesForGap = 5
	// A broker that refuses a remote read for its quota answers at once. One that
	// tries it answers after remote.fetch.max.wait.ms, which is 500 ms by default.
	quotaReplyWithin = 400 * time.Millisecond
	// quotaWindow is somewhat more than the 11 s over which a broker measures a quota by default.
	quotaWindow = 15 * time.Second
)

// markBatchDue sets batchDue on each chunk up to the first that got data, in the order of the request.
func (f *fetch) markBatchDue(parts map[TopicPartition]*kmsg.FetchResponseTopicPartition) {
	var topics []string
	for i := range f.chunks {
		if topic := f.chunks[i].Topic; !slices.Contains(topics, topic) {
			topics = append(topics, topic)
		}
	}
	for _, topic := range topics {
		for i := range f.chunks {
			c := &f.chunks[i]
			if c.Topic != topic {
				continue
			}
			c.batchDue = true
			if part := parts[c.TopicPartition]; part != nil && len(part.RecordBatches) > 0 {
				return
			}
		}
	}
}

// acceptEmpty handles a partition for which the reply has no whole batch. It decides whether the range is done, another
// replica should be asked, the next fetch must be larger, or the broker failed to deliver.
func (f *fetch) acceptEmpty(c *chunk, part *kmsg.FetchResponseTopicPartition, received int) {
	end, own := readableEnd(part, f.committed), len(part.RecordBatches)
	switch {
	case c.next >= c.to:
	case part.PreferredReadReplica >= 0 && part.PreferredReadReplica != f.broker:
		c.replica = new(part.PreferredReadReplica)
	case c.next >= end && f.follow:
	case c.next >= end: // a new leader's watermark lags at first
		c.err = fmt.Errorf("the partition now ends at offset %d", end)
	case !c.batchDue:
		// Only a reply's first batch may exceed the limits, so ours may be larger than we asked for.
		if received+c.asked <= f.limit && own == 0 {
			c.batchBytes = min(max(4*int64(c.asked), usualBatch), int64(f.limit))
		}
	case own > 0:
		c.err = fmt.Errorf("broker %d sends no whole batch at offset %d", f.broker, c.next)
	default:
		c.emptyReplies++
		c.err = ErrNotSent
	}
}

// explainUndelivered finds out why partitions got no batch although one was due. It skips their offsets only if
// compaction explains the gap: the offsets are on the broker's own disk, the topic is compacted, and several replies in
// a row were empty.
func (f *fetch) explainUndelivered(ctx context.Context, chunks []*chunk, parts map[TopicPartition]*kmsg.FetchResponseTopicPartition) {
	localStarts, _ := f.client.LocalStartOffsets(ctx, f.partitionsOf(chunks)) // without them, the cause stays unknown
	var gaps []*chunk
	for _, c := range chunks {
		localStart, known := localStarts[c.TopicPartition]
		empty := errors.Is(c.err, ErrNotSent)
		switch {
		case known && c.next < localStart:
			c.err = &remoteError{broker: f.broker, failed: !empty, quota: empty && f.took < quotaReplyWithin}
		case known && empty && c.emptyReplies >= emptyRepliesForGap:
			gaps = append(gaps, c)
		}
	}
	if len(gaps) == 0 {
		return
	}
	compacts := f.client.compacts(ctx, f.partitionsOf(gaps))
	for _, c := range gaps {
		if compacts[c.Topic] {
			c.next, c.emptyReplies, c.err = readableEnd(parts[c.TopicPartition], f.committed), 0, nil
		}
	}
}

func (f *fetch) partitionsOf(chunks []*chunk) []Partition {
	partitions := make([]Partition, len(chunks))
	for i, c := range chunks {
		partitions[i] = Partition{TopicPartition: c.TopicPartition, Leader: f.broker}
	}
	return partitions
}

// compacts is true for the topics whose cleanup.policy is known to compact.
func (c *Client) compacts(ctx context.Context, partitions []Partition) map[string]bool {
	const name = "cleanup.policy"
	var wanted []TopicPartition
	for _, p := range partitions {
		wanted = append(wanted, p.TopicPartition)
	}
	configs, _ := c.TopicConfigs(ctx, topicsOf(wanted), name)
	compacts := map[string]bool{}
	for topic, settings := range configs {
		compacts[topic] = slices.ContainsFunc(settings, func(s Setting) bool {
			return s.Name == name && strings.Contains(s.Value, "compact")
		})
	}
	return compacts
}

// remoteError says that a broker did not deliver from its remote store.
type remoteError struct {
	broker        int32
	failed, quota bool
}

func (e *remoteError) Error() string {
	switch {
	case e.failed:
		return fmt.Sprintf("%v, and broker %d fails to read from the store (UNKNOWN_SERVER_ERROR); its log has the cause",
			ErrRemote, e.broker)
	case e.quota:
		return fmt.Sprintf("%v, and broker %d sends none: its quota, remote.log.manager.fetch.max.bytes.per.second, is spent, "+
			"or the store is slower than its remote.fetch.max.wait.ms", ErrRemote, e.broker)
	}
	return fmt.Sprintf("%v, and the store is slower than broker %d waits for it: raise the broker's remote.fetch.max.wait.ms",
		ErrRemote, e.broker)
}

func (e *remoteError) Unwrap() error { return ErrRemote }

// explainOutOfRange handles OFFSET_OUT_OF_RANGE. Below the log's start, the records have expired and reading goes on
// from the start. Above its end, the log was truncated or the range was wrong.
func (f *fetch) explainOutOfRange(ctx context.Context, chunks []*chunk) {
	partitions := f.partitionsOf(chunks)
	starts, startErr := f.client.StartOffsets(ctx, partitions)
	ends, endErr := f.client.EndOffsets(ctx, partitions)
	for _, c := range chunks {
		start, hasStart := starts[c.TopicPartition]
		end, hasEnd := ends[c.TopicPartition]
		switch {
		case !hasStart || !hasEnd:
			c.err = Partial(startErr, endErr, fetchError(kerr.OffsetNotAvailable.Code, c.TopicPartition))
		case c.next < start && c.fromLogStart:
			c.from, c.next = start, start
		case c.next < start:
			c.skip(&ReadError{Range{c.TopicPartition, c.next, min(start, c.to)}, ErrExpired})
		case c.next > end && c.answered:
			c.err = cutBack(end)
		case c.next > end:
			c.err = finalError{fmt.Errorf("the partition ends at offset %d", end)}
		default:
			c.mark = epochMark{} // a leader that does not know the epoch gives this error too
			c.err = codeError(kerr.OffsetOutOfRange.Code, "Read", "partition "+c.String(), nil)
		}
	}
}
