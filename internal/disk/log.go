package disk

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kwhere/logreader"
)

// Log is a copy's segments, with what the files beside them say about their offsets.
type Log struct {
	*logreader.Log
	Copy Copy
	// Start is the broker's log start offset, as far as the files tell. Records below it are deleted, though their
	// segment is still there. On a tiered topic it may lie below the first segment.
	Start int64

	// folder has all the partition's segments, where Log may have only one.
	folder *logreader.Log
}

// Open lists the copy's segments.
func (c Copy) Open(ctx context.Context) (*Log, error) {
	segments, err := logreader.Open(c.Path)
	if err != nil {
		return nil, err
	}
	l := &Log{Log: segments, Copy: c, folder: segments}
	if l.oneSegment() && hasKafkasName(segments.Segments[0]) {
		if folder, err := logreader.Open(segments.Path); err == nil {
			l.folder = folder
		}
	}
	l.Start = l.logStart(ctx)
	return l, ctx.Err()
}

func (l *Log) oneSegment() bool { return l.Path != filepath.Clean(l.Copy.Path) }

// logStart has two sources. A broker writes log-start-offset-checkpoint about once a minute, and moves the first entry
// of leader-epoch-checkpoint up as soon as records are deleted.
func (l *Log) logStart(ctx context.Context) int64 {
	first, checkpoint, firstEpoch := l.folder.StartOffset(), l.Copy.LogStartOffset, logreader.LeaderEpoch{StartOffset: -1}
	if epochs, _ := l.LeaderEpochs(); len(epochs) > 0 {
		firstEpoch = epochs[0]
	}
	start := first
	switch {
	case checkpoint > first && checkpoint <= endOf(ctx, l.folder): // one past the end is left from an earlier topic of this name
		start = checkpoint
	case checkpoint < first && firstEpoch.StartOffset >= 0 && firstEpoch.StartOffset < first:
		// Segments have gone, and their offsets have not. A young or copied partition has no checkpoint to say so too.
		return max(checkpoint, firstEpoch.StartOffset)
	}
	// The entries also start late in a log that began in an old format, but then not in the middle of an epoch.
	if firstEpoch.StartOffset > start {
		if b := batchAt(ctx, l.folder, firstEpoch.StartOffset-1); b != nil && b.LeaderEpoch == firstEpoch.Epoch {
			return firstEpoch.StartOffset
		}
	}
	return start
}

// batchAt returns the sound batch whose offsets include the given one, or nil.
func batchAt(ctx context.Context, log *logreader.Log, offset int64) *logreader.Batch {
	for _, s := range slices.Backward(log.Segments) {
		if s.BaseOffset > offset {
			continue
		}
		position, err := s.PositionOf(ctx, offset)
		if err != nil || position < 0 {
			return nil
		}
		spans, _ := s.SpansFrom(ctx, position, 1) // it fails only as ctx ends
		if len(spans) == 0 || spans[0].Batch == nil || spans[0].Batch.BaseOffset > offset {
			return nil
		}
		return spans[0].Batch
	}
	return nil
}

// Deleted reports whether an offset lies below the log start, where no consumer can read it.
func (l *Log) Deleted(offset int64) bool { return offset < l.Start }

// End returns the offset after the last sound batch, or -1 if the last segment cannot be read.
func (l *Log) End(ctx context.Context) int64 { return endOf(ctx, l.Log) }

func endOf(ctx context.Context, segments *logreader.Log) int64 {
	end, err := segments.EndOffset(ctx)
	if err != nil {
		return -1
	}
	return end
}

// SegmentOf returns the segment that a .log file or an index belongs to, or nil.
func (l *Log) SegmentOf(path string) *logreader.Segment {
	stem := func(path string) string {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		return name
	}
	if i := slices.IndexFunc(l.Segments, func(s *logreader.Segment) bool { return stem(s.Path) == stem(path) }); i >= 0 {
		return l.Segments[i]
	}
	return nil
}

// Longest opens the copy that reaches the highest offset, and of those the first. Without a cluster to name the
// leader, that is the one that lacks the least. It fails only if none can be opened.
func Longest(ctx context.Context, copies []Copy) (*Log, error) {
	if len(copies) == 1 {
		return copies[0].Open(ctx)
	}
	var (
		longest  *Log
		highest  int64
		firstErr error
	)
	for _, c := range copies {
		l, err := c.Open(ctx)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		if end := l.End(ctx); longest == nil || end > highest {
			longest, highest = l, end
		}
	}
	if longest == nil {
		return nil, firstErr
	}
	return longest, nil
}

// Usage is the disk space that a copy takes.
type Usage struct {
	Size     int64
	Segments int
	Written  time.Time
	// Err is nil for a directory that is merely empty, unless the checkpoints say that it had records.
	Err error
}

// Measure returns each copy's usage by its path. It fails only as ctx ends.
func Measure(ctx context.Context, copies []Copy) (map[string]Usage, error) {
	usage := make(map[string]Usage, len(copies))
	for _, c := range copies {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		log, err := logreader.Open(c.Path)
		switch {
		case err == nil:
			usage[c.Path] = Usage{Size: log.Size(), Segments: len(log.Segments), Written: log.Segments[len(log.Segments)-1].ModTime}
		case c.MerelyEmpty(err):
			usage[c.Path] = Usage{}
		default:
			usage[c.Path] = Usage{Err: err}
		}
	}
	return usage, nil
}
