package disk

import (
	"context"
	"fmt"
	"math"
	"slices"

	"kwhere/logreader"
)

// Gap is the offsets from From up to To, which lie between two segments and which nothing explains.
type Gap struct {
	From, To int64
	// After is the segment that ends at From.
	After *logreader.Segment
}

// Finding places the gap at the end of the segment before it.
func (g Gap) Finding() *logreader.Finding {
	return &logreader.Finding{
		Kind: logreader.MissingOffsets, Path: g.After.Path, Position: g.After.Size, LastGoodOffset: g.From - 1,
		Detail: fmt.Sprintf("offsets %d to %d are in no segment, and nothing shows that the log is compacted: "+
			"a file is missing or cut short", g.From, g.To-1),
	}
}

// Gaps returns the gaps that overlap the offsets from from up to to. It reads the end of each segment there.
// Reading batches cannot notice a missing segment, since compaction also leaves offsets out.
func (l *Log) Gaps(ctx context.Context, from, to int64) ([]Gap, error) {
	var gaps []Gap
	for i, s := range l.Segments[:len(l.Segments)-1] {
		next := l.Segments[i+1].BaseOffset
		if next <= max(from, l.Start, l.Copy.CleanerOffset) || s.BaseOffset >= to {
			continue
		}
		end, sound, err := segmentEnd(ctx, s)
		if err != nil {
			return nil, err
		}
		if sound && end < next && end < to {
			gaps = append(gaps, Gap{From: end, To: next, After: s})
		}
	}
	if len(gaps) == 0 || l.showsCompaction(ctx) {
		return nil, ctx.Err()
	}
	return gaps, ctx.Err()
}

// segmentEnd returns the offset after a segment's last batch. If it ends in damage, that is reported where it is read.
func segmentEnd(ctx context.Context, s *logreader.Segment) (end int64, sound bool, err error) {
	spans, err := s.SpansBefore(ctx, math.MaxInt64, 2)
	for _, span := range slices.Backward(spans) {
		switch {
		case span.Finding == nil:
			return span.Batch.LastOffset + 1, true, nil
		case span.Finding.Kind != logreader.Padding:
			return 0, false, nil
		}
	}
	return s.BaseOffset, err == nil, err
}

// showsCompaction looks for offsets that are left out inside a batch or a segment, which only a cleaner does. The
// cleaner's checkpoint is not enough: a follower copies what its leader has compacted, and a copied folder has none.
func (l *Log) showsCompaction(ctx context.Context) bool {
	const pageSize = 256
	for _, s := range l.folder.Segments {
		for position, next := int64(0), s.BaseOffset; ; {
			spans, _ := s.SpansFrom(ctx, position, pageSize) // it fails only as ctx ends
			if len(spans) == 0 || spans[len(spans)-1].End <= position {
				break
			}
			for _, span := range spans {
				position = span.End
				if span.Finding != nil {
					next = math.MaxInt64 // what the damage held is not known
					continue
				}
				b := span.Batch
				if b.BaseOffset > next || b.Magic >= 2 && int64(b.Count) <= b.LastOffset-b.BaseOffset {
					return true
				}
				next = b.LastOffset + 1
			}
		}
	}
	return false
}

// Remote returns the offsets that a tiered topic has only in remote storage. There are none if from equals to, as
// for a single segment, of which nobody expects the whole partition.
func (l *Log) Remote() (from, to int64) {
	if l.oneSegment() {
		return l.StartOffset(), l.StartOffset()
	}
	return min(l.Start, l.StartOffset()), l.StartOffset()
}

// orMissing qualifies "in remote storage" where no checkpoint confirms it: a copy that lacks its first segments looks the same.
func (l *Log) orMissing() string {
	if l.Copy.LogStartOffset < 0 {
		return " or in files that are missing"
	}
	return ""
}

// StartNote says how the log's start differs from that of the files, or nothing if it does not.
func (l *Log) StartNote() string {
	switch from, to := l.Remote(); {
	case from < to:
		return fmt.Sprintf("offsets %d to %d are in remote storage%s, and not in these files", from, to-1, l.orMissing())
	case l.Deleted(l.StartOffset()):
		return fmt.Sprintf("records below offset %d are deleted: no consumer can read them, though their segment is still here", l.Start)
	}
	return ""
}

// Absent names the partition's offsets that reading all the files would silently leave out: those in remote storage,
// and those of missing segments. It fails only as ctx ends.
func (l *Log) Absent(ctx context.Context) ([]error, error) {
	var absent []error
	if from, to := l.Remote(); from < to {
		absent = append(absent, l.remoteError(from, to))
	}
	gaps, err := l.Gaps(ctx, 0, math.MaxInt64)
	for _, gap := range gaps {
		absent = append(absent, gap.Finding())
	}
	return absent, err
}
