package browse

import (
	"context"
	"fmt"

	"kwhere/kafka"
)

// checkSameLogs fails if a window's offsets have come to name other records since it had the bounds before.
// Paging on would then join two logs, and skip the start of the new one.
func (b Browser) checkSameLogs(ctx context.Context, w Window, before Bounds) error {
	if w.Bounds.topicID != before.topicID {
		return fmt.Errorf("%w since these records were read: seek or go to the newest to see the new one", kafka.ErrRecreated)
	}
	newest := map[kafka.TopicPartition]*Row{}
	for _, row := range w.Rows {
		newest[row.Batch.TopicPartition] = row
	}
	var again []kafka.Range
	for _, r := range w.Bounds.Ranges {
		switch row := newest[r.TopicPartition]; {
		case w.Bounds.terms[r.TopicPartition] == before.terms[r.TopicPartition]:
		case r.To < w.high[r.TopicPartition]:
			return errCutBack(r.TopicPartition)
		case row != nil:
			again = append(again, kafka.Range{TopicPartition: r.TopicPartition, From: row.Offset, To: row.Offset + 1})
		}
	}
	if len(again) == 0 {
		return nil
	}
	// One leader wrote one batch at an offset, so where the epochs agree the logs do, up to there.
	for r, err := range b.Source.read(ctx, again, kafka.ReadOptions{Uncommitted: true, Markers: true}, new(counters)) {
		switch {
		case err == nil && r.Batch.LeaderEpoch != newest[r.Batch.TopicPartition].Batch.LeaderEpoch:
			return errCutBack(r.Batch.TopicPartition)
		case err != nil && !isGap(err):
			return err
		}
	}
	return nil
}

func errCutBack(which kafka.TopicPartition) error {
	return fmt.Errorf("%s was cut back since these records were read (%w): seek or go to the newest to see what it holds now", which, kafka.ErrCutBack)
}
