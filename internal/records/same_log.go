package records

import (
	"context"
	"fmt"
	"slices"

	"kwhere/kafka"
)

// checkSameLogs fails if a window's offsets have come to name other records since it had the bounds before.
// Paging on would then join two logs, and skip the start of the new one.
func (b Browser) checkSameLogs(ctx context.Context, w Window, before Bounds) error {
	if !w.Bounds.sameTopics(before) {
		return fmt.Errorf("%w since these records were read: seek or go to the newest to see the new one", kafka.ErrRecreated)
	}
	newest := map[kafka.TopicPartition]*Row{}
	for _, row := range w.Rows {
		newest[row.Batch.TopicPartition] = row
	}
	var again []kafka.Range
	for _, r := range w.Bounds.Ranges {
		switch row := newest[r.TopicPartition]; {
		case w.Bounds.sameLeader(before, r.TopicPartition):
		case w.Bounds.endsBefore(r.TopicPartition, w.high[r.TopicPartition]):
			return errOtherLog(r.TopicPartition)
		case row != nil:
			again = append(again, kafka.Range{TopicPartition: r.TopicPartition, From: row.Offset, To: row.Offset + 1})
		}
	}
	if len(again) == 0 {
		return nil
	}
	// A log loses records only from its end, so the newest vouches for the rest.
	for r, err := range b.Source.read(ctx, readRequest{ranges: again, options: kafka.ReadOptions{Uncommitted: true, Markers: true}}) {
		switch {
		case err == nil && !r.sameAs(newest[r.Batch.TopicPartition].Record):
			return errOtherLog(r.Batch.TopicPartition)
		case err != nil && !isGap(err):
			return err
		}
	}
	return nil
}

// sameLeader reports that no election lies between two bounds. Old brokers tell no epoch, and a disk no leader.
func (b Bounds) sameLeader(before Bounds, which kafka.TopicPartition) bool {
	_, hadExtent := before.extents[which]
	if !hadExtent {
		return false
	}
	now, then := b.topics[which.Topic].Partitions[which.Partition], before.topics[which.Topic].Partitions[which.Partition]
	return now.Leader == then.Leader && now.LeaderEpoch == then.LeaderEpoch
}

// endsBefore reports that a partition is known to end before an offset, open transactions included.
func (b Bounds) endsBefore(which kafka.TopicPartition, offset int64) bool {
	return slices.ContainsFunc(b.Ranges, func(r kafka.Range) bool {
		return r.TopicPartition == which && max(r.To, b.extents[which].End) < offset
	})
}

func errOtherLog(which kafka.TopicPartition) error {
	return fmt.Errorf("%s no longer holds the records shown (%w): seek or go to the newest to see what it holds now",
		which, kafka.ErrCutBack)
}
