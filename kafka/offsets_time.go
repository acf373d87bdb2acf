package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

// OffsetsAt returns each partition's first offset whose timestamp is at or
// after t, or [NoEnd] where every record is older, so that it serves as either bound of a [Range].
func (c *Client) OffsetsAt(ctx context.Context, partitions []Partition, t time.Time) (Offsets, error) {
	var localStarts Offsets
	var localErr error
	var asking sync.WaitGroup
	asking.Go(func() { localStarts, localErr = c.LocalStartOffsets(ctx, partitions) })
	byTime := offsetQuery{timestamp: max(t.UnixMilli(), 0)}
	offsets, err := offsetsOf(c.listOffsets(ctx, partitions, byTime))
	asking.Wait()
	none := keepPartitions(partitions, func(which TopicPartition) bool { return offsets[which] < 0 })
	for _, p := range none {
		offsets[p.TopicPartition] = NoEnd
	}

	// A broker searches only the first segment with a timestamp that high. If that record lies below the log's start, as after
	// a purge, it answers "none" whatever the later segments hold. If the segment is remote, it goes on with its own disk.
	ranges, remoteErr := c.skippedRemote(ctx, partitions, offsets, localStarts, byTime.timestamp)
	none = keepPartitions(none, func(which TopicPartition) bool { return offsets[which] == NoEnd })
	suspects, suspectErr := c.suspectPartitions(ctx, none, byTime.timestamp)
	again, againErr := offsetsOf(c.listOffsets(ctx, suspects, byTime)) // the record may have come just now
	for _, p := range suspects {
		delete(offsets, p.TopicPartition)
		if offset, answered := again[p.TopicPartition]; answered && offset >= 0 {
			offsets[p.TopicPartition] = offset
		} else if answered {
			ranges = append(ranges, Range{p.TopicPartition, FromStart, NoEnd})
		}
	}
	found, scanErr := c.scanForTime(ctx, ranges, byTime.timestamp)
	maps.Copy(offsets, found)
	return offsets, Partial(err, localErr, remoteErr, suspectErr, againErr, scanErr)
}

// skippedRemote returns the partitions to scan because a lookup passed over remote records. It checks the answers that lie
// right at the border between the store and the disk, by the last remote record, and deletes those that it cannot confirm.
func (c *Client) skippedRemote(ctx context.Context, partitions []Partition, found, localStarts Offsets, timestamp int64) ([]Range, error) {
	partitions = keepPartitions(partitions, func(which TopicPartition) bool {
		return localStarts[which] > 0 && (found[which] == localStarts[which] || found[which] == NoEnd)
	})
	starts, startErr := c.StartOffsets(ctx, partitions)
	partitions = keepPartitions(partitions, func(which TopicPartition) bool {
		return 0 < starts[which] && starts[which] < localStarts[which]
	})
	ends, endErr := c.EndOffsets(ctx, partitions)
	var borders, skipped []Range
	for _, p := range partitions {
		which := p.TopicPartition
		if min(found[which], ends[which]) == localStarts[which] {
			borders = append(borders, Range{which, localStarts[which] - 1, localStarts[which]})
		}
	}
	last, passed, readErr := c.FirstOf(ctx, borders, ReadOptions{Uncommitted: true, Markers: true})
	for i, border := range borders {
		r, read := last[border.TopicPartition]
		switch {
		case read && r.Timestamp >= timestamp:
			delete(found, border.TopicPartition)
			skipped = append(skipped, Range{border.TopicPartition, FromStart, NoEnd})
		case !read && passed[i] != border:
			delete(found, border.TopicPartition)
		}
	}
	return skipped, Partial(startErr, endErr, readErr)
}

// suspectPartitions returns the partitions that may have a record at or after a time, though their leaders found none.
func (c *Client) suspectPartitions(ctx context.Context, partitions []Partition, timestamp int64) ([]Partition, error) {
	starts, startErr := c.StartOffsets(ctx, partitions)
	trimmed := keepPartitions(partitions, func(which TopicPartition) bool { return starts[which] > 0 })
	newest, newestErr := c.listOffsets(ctx, trimmed, offsetQuery{timestamp: maxTimestamp})
	unknownMax := keepPartitions(trimmed, func(which TopicPartition) bool { return newest[which].tooOld || newest[which].offset < 0 })
	// Some brokers cannot report the highest timestamp. There we look up time 0, which must match any record: if it
	// finds none, the lookup is faulty.
	oldest, oldestErr := c.listOffsets(ctx, unknownMax, offsetQuery{timestamp: 0})
	return keepPartitions(trimmed, func(which TopicPartition) bool {
		if first, asked := oldest[which]; asked {
			return first.offset < 0
		}
		return newest[which].timestamp >= timestamp
	}), Partial(startErr, newestErr, oldestErr)
}

// scanForTime reads the ranges up to the first record at or after a time. It leaves out those that fail.
func (c *Client) scanForTime(ctx context.Context, ranges []Range, timestamp int64) (Offsets, error) {
	found := Offsets{}
	for _, r := range ranges {
		found[r.TopicPartition] = NoEnd
	}
	var failures []error
	reader := c.NewReader(ranges, ReadOptions{Uncommitted: true, Markers: true})
	for r, err := range reader.Records(ctx) {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if unread, ok := errors.AsType[*ReadError](err); ok {
			failures = append(failures, err)
			delete(found, unread.TopicPartition)
		} else if which := r.Batch.TopicPartition; r.Timestamp >= timestamp && found[which] == NoEnd {
			found[which] = r.Offset
			reader.Drop(which)
		}
	}
	return found, Partial(failures...)
}

func keepPartitions(partitions []Partition, keep func(TopicPartition) bool) []Partition {
	return slices.DeleteFunc(slices.Clone(partitions), func(p Partition) bool { return !keep(p.TopicPartition) })
}
