package logreader

import (
	"context"
	"math"
	"slices"
)

// StartOffset returns the first segment's base offset. After DeleteRecords the
// broker's log start lies higher: see Replica.LogStartOffset.
func (l *Log) StartOffset() int64 { return l.Segments[0].BaseOffset }

// EndOffset returns the offset after the last sound batch. It reads only the end of the last segment.
func (l *Log) EndOffset(ctx context.Context) (int64, error) {
	last := l.Segments[len(l.Segments)-1]
	for before := int64(math.MaxInt64); ; {
		page, err := last.SpansBefore(ctx, before, 2)
		if err != nil || len(page) == 0 {
			return last.BaseOffset, err
		}
		for _, span := range slices.Backward(page) {
			if span.Batch != nil {
				return span.Batch.LastOffset + 1, nil
			}
			if span.Finding.Kind == Unreadable || span.Finding.Kind == Vanished {
				return 0, span.Finding
			}
		}
		before = page[0].Start
	}
}
