package disk

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/coverage"
	"kwhere/internal/text/when"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// Lookup is a search for the first data record at or after an offset or a time.
type Lookup struct {
	*logreader.Lookup
	Query logreader.Query
	// Remote says that the record may be in remote storage: the files start above the offset, or have no earlier time.
	Remote bool
	// NotExact says why the record is not at the offset that was asked for. It is empty if it is, or if a finding says why.
	NotExact string

	remoteErr error
}

// Settled reports that more writing to the log would not change the answer.
func (l Lookup) Settled() bool {
	return l.Lookup != nil && l.Record != nil && l.Record.Batch.Outcome != record.StillOpen
}

// Verdict says whether a better answer can have been missed.
func (l Lookup) Verdict() coverage.Verdict {
	var read coverage.Coverage
	for _, f := range l.Findings {
		read.Fail(f)
	}
	read.Fail(l.remoteErr)
	return read.Verdict()
}

// Query turns a position into a query. Latest is the last data record.
func (l *Log) Query(ctx context.Context, position when.Position) (logreader.Query, error) {
	switch position.Kind {
	case when.Time:
		return logreader.Query{Target: position.Time.UnixMilli(), ByTime: true}, nil
	case when.Earliest:
		return logreader.Query{Target: l.StartOffset()}, nil
	case when.Latest:
		last, err := l.lastDataOffset(ctx)
		return logreader.Query{Target: last}, err
	}
	return logreader.Query{Target: position.Offset}, l.checkOffset(ctx, position)
}

// checkOffset refuses a time that was typed as a number. It reads the log's end only for a number that may be one.
func (l *Log) checkOffset(ctx context.Context, position when.Position) error {
	if position.CheckOffset(l.Segments[len(l.Segments)-1].BaseOffset) == nil {
		return nil
	}
	if err := position.CheckOffset(l.End(ctx)); err != nil {
		return PositionError{err}
	}
	return nil
}

// PositionError is a position that makes no sense in a log.
type PositionError struct{ error }

// lastDataOffset bisects, since any number of markers and empty batches may end a log.
func (l *Log) lastDataOffset(ctx context.Context) (int64, error) {
	low, high := l.StartOffset(), l.End(ctx)
	for probe := high - 1; low+1 < high; probe = low + (high-low)/2 {
		switch found, err := l.FindOffset(ctx, probe); {
		case err != nil:
			return 0, err
		case found.Record == nil:
			high = probe
		default:
			low = found.Record.Offset
		}
	}
	return low, nil
}

// Lookup finds a record. Its findings include the missing segments that may have held a better answer.
func (l *Log) Lookup(ctx context.Context, query logreader.Query) (Lookup, error) {
	found, err := l.Find(ctx, query)
	if err != nil {
		return Lookup{}, err
	}
	result := Lookup{Lookup: found, Query: query}
	if found.Record != nil && !query.ByTime && found.Record.Offset == query.Target {
		return result, nil
	}
	from, to := query.Target, l.Segments[len(l.Segments)-1].BaseOffset
	if found.Record != nil {
		to = found.Record.Offset
	}
	remoteFrom, remoteTo := l.Remote()
	if remoteFrom < remoteTo {
		result.Remote = from < remoteTo
		if query.ByTime {
			result.Remote = !l.hasRecordBefore(ctx, found.Record)
		}
	}
	if query.ByTime {
		from = 0
	}
	if result.Remote {
		result.remoteErr = l.remoteError(max(from, remoteFrom), remoteTo)
	}
	gaps, err := l.Gaps(ctx, from, to)
	for _, gap := range gaps {
		found.Findings = append(found.Findings, gap.Finding())
	}
	if found.Record != nil && !query.ByTime && len(found.Findings) == 0 {
		result.NotExact = l.whyNoRecord(ctx, query.Target)
	}
	return result, err
}

// hasRecordBefore reports whether the files have a record before r, or any at all if r is nil.
func (l *Log) hasRecordBefore(ctx context.Context, r *logreader.Record) bool {
	first, err := l.FindOffset(ctx, l.StartOffset())
	return err == nil && first.Record != nil && (r == nil || first.Record.Offset < r.Offset)
}

// whyNoRecord explains an offset without a data record, on a way without damage or missing segments.
func (l *Log) whyNoRecord(ctx context.Context, offset int64) string {
	remoteFrom, remoteTo := l.Remote()
	switch b := batchAt(ctx, l.Log, offset); {
	case offset >= remoteFrom && offset < remoteTo:
		return fmt.Sprintf("Offset %d is in remote storage%s, and these files start at %d", offset, l.orMissing(), l.StartOffset())
	case offset < l.StartOffset():
		return fmt.Sprintf("These files start at offset %d", l.StartOffset())
	case b != nil && b.Control:
		return fmt.Sprintf("Offset %d is a marker", offset)
	case l.Deleted(offset):
		return fmt.Sprintf("Offset %d lies below the log start", offset)
	}
	return fmt.Sprintf("Offset %d was compacted away", offset)
}

// Fallbacks returns the steps that did without a missing or wrong index.
func (l Lookup) Fallbacks() []logreader.Step {
	return slices.DeleteFunc(slices.Clone(l.Steps), func(s logreader.Step) bool { return s.Kind != logreader.StepFallback })
}
