package disk

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"sync/atomic"

	"kwhere/internal/coverage"
	"kwhere/internal/text/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// Span says which of a log's records to select. A time selects by each record's own timestamp, and To is exclusive.
type Span struct {
	From, To when.Position
	// AssumeOrdered stops at the first record that is as late as To.
	AssumeOrdered bool
	// Search says that the records will be filtered, so that finding none is an answer too.
	Search bool
}

// Selection is the records of a [Span], with the coverage of reading them.
type Selection struct {
	// Fallbacks are the lookup steps that did without a missing or wrong index.
	Fallbacks []logreader.Step
	// Stragglers, if set, reports progress through the part of the log that lies past the time range, which is read
	// because it may hold older records.
	Stragglers func(fraction float64)

	log          *Log
	start        logreader.Place
	from, to     int64 // offsets
	since, until int64 // Unix milliseconds
	byTime       bool
	known        []error // what the lookups found unreadable
	coverage     coverage.Coverage
	untimed      atomic.Int64
}

var pastAnyLog = logreader.Place{Segment: math.MaxInt64}

// Select finds the batch at which to start reading a span, and notes the offsets of it that only remote storage has.
func (l *Log) Select(ctx context.Context, span Span) (*Selection, error) {
	s := &Selection{log: l, from: math.MinInt64, to: math.MaxInt64, since: math.MinInt64, until: math.MaxInt64}
	if err := s.limit(ctx, span); err != nil {
		return nil, err
	}
	reachesRemote := span.From.Kind == when.Earliest && (span.Search || span.To.Kind != when.Latest)
	switch span.From.Kind {
	case when.Latest:
		s.start, s.from = pastAnyLog, math.MaxInt64
	case when.Offset, when.Time:
		found, err := s.lookUp(ctx, span.From)
		if err != nil {
			return nil, err
		}
		s.start, s.from = pastAnyLog, math.MaxInt64
		if found.Record != nil {
			s.start, s.from = found.Record.Batch.Place(), found.Record.Offset
		}
		reachesRemote = found.Remote
		if found.Query.ByTime {
			s.since, s.byTime = found.Query.Target, true
			reachesRemote = found.Remote || !span.AssumeOrdered
		}
	}
	if from, to := l.Remote(); reachesRemote && max(from, span.From.Offset) < min(to, s.to) {
		s.known = append(s.known, l.remoteError(max(from, span.From.Offset), min(to, s.to)))
	}
	s.coverage.Want(l.offsets(s.from, s.to))
	return s, nil
}

// SelectOffsets selects the batches of some offsets. Unlike [Log.Select], it starts at a marker too.
func (l *Log) SelectOffsets(ctx context.Context, from, to int64) *Selection {
	s := &Selection{log: l, from: from, to: to, since: math.MinInt64, until: math.MaxInt64}
	if b := batchAt(ctx, l.Log, from); b != nil { // or else reading from the start finds out why there is none
		s.start = b.Place()
	}
	s.coverage.Want(l.offsets(from, to))
	return s
}

func (s *Selection) limit(ctx context.Context, span Span) error {
	switch span.To.Kind {
	case when.Earliest:
		s.to = math.MinInt64
	case when.Offset:
		s.to = span.To.Offset
		return s.log.checkOffset(ctx, span.To)
	case when.Time:
		s.until, s.byTime = span.To.Time.UnixMilli(), true
		if !span.AssumeOrdered {
			return nil
		}
		found, err := s.lookUp(ctx, span.To)
		if err == nil && found.Record != nil {
			s.to = found.Record.Offset
		}
		return err
	}
	return nil
}

func (s *Selection) lookUp(ctx context.Context, position when.Position) (Lookup, error) {
	query, err := s.log.Query(ctx, position)
	if err != nil {
		return Lookup{}, err
	}
	found, err := s.log.Lookup(ctx, query)
	if err != nil {
		return Lookup{}, err
	}
	s.Fallbacks = append(s.Fallbacks, found.Fallbacks()...)
	for _, f := range found.Findings {
		s.known = append(s.known, f)
	}
	return found, nil
}

func (l *Log) offsets(from, to int64) kafka.Range {
	return kafka.Range{TopicPartition: kafka.TopicPartition{Topic: l.Topic, Partition: l.Partition}, From: from, To: to}
}

func (l *Log) remoteError(from, to int64) error {
	cause := fmt.Errorf("%w%s, where only a broker can read them", kafka.ErrRemote, l.orMissing())
	return &kafka.ReadError{Range: l.offsets(from, to), Err: cause}
}

// Batches yields every batch that may hold selected records, markers included, and an error for whatever cannot be
// read. Hand each of those to [Selection.Note]. The batch and its bytes are reused.
func (s *Selection) Batches(ctx context.Context) iter.Seq2[*logreader.Batch, error] {
	return func(yield func(*logreader.Batch, error) bool) {
		for _, err := range s.known {
			if !yield(nil, err) {
				return
			}
		}
		gapsBefore := s.to
		reportLate := s.lateProgress()
		for b, err := range s.log.Batches(ctx, s.start) {
			if err != nil {
				if !yield(nil, err) || ctx.Err() != nil {
					return
				}
				continue
			}
			if b.Transactional { // its marker may have been in any later segment
				gapsBefore = math.MaxInt64
			}
			reportLate(b)
			tooEarly := b.MaxTimestamp < s.since && b.MaxTimestamp != record.NoTimestamp
			if !tooEarly && !yield(b, nil) {
				return
			}
			if b.LastOffset >= s.to && !b.Misnumbered {
				break
			}
		}
		if s.yieldGaps(ctx, gapsBefore, yield) {
			s.coverage.Pass(s.log.offsets(s.from, s.to))
		}
	}
}

// lateProgress returns a function to call with each batch. From the first one past the time range on, it reports the share read.
func (s *Selection) lateProgress() func(*logreader.Batch) {
	var read, total int64
	return func(b *logreader.Batch) {
		if s.Stragglers == nil || total == 0 && b.BaseTimestamp < s.until {
			return
		}
		if total == 0 {
			total = s.log.bytesFrom(b)
		}
		read += int64(b.Size)
		s.Stragglers(min(float64(read)/float64(total), 1))
	}
}

// yieldGaps yields a finding for each missing segment before an offset, and reports whether it got through them all.
func (s *Selection) yieldGaps(ctx context.Context, before int64, yield func(*logreader.Batch, error) bool) bool {
	gaps, err := s.log.Gaps(ctx, s.from, before)
	if err != nil {
		yield(nil, err)
		return false
	}
	for _, gap := range gaps {
		if !yield(nil, gap.Finding()) {
			return false
		}
	}
	return true
}

// bytesFrom is the size of the log from a batch on, and at least that batch's.
func (l *Log) bytesFrom(b *logreader.Batch) int64 {
	size := -b.Position
	for _, s := range l.Segments {
		if s.BaseOffset >= b.Segment.BaseOffset {
			size += s.Size
		}
	}
	return max(size, int64(b.Size))
}

// InOffsets reports whether a record lies in the part of the log that is read.
func (s *Selection) InOffsets(r *record.Record) bool { return r.Offset >= s.from && r.Offset < s.to }

// InTime reports whether a record's own timestamp is selected. It is safe for concurrent use.
func (s *Selection) InTime(r *record.Record) bool {
	if s.byTime && r.Timestamp == record.NoTimestamp {
		s.untimed.Add(1)
		return false
	}
	return r.Timestamp >= s.since && r.Timestamp < s.until
}

// Untimed counts the records that [Selection.InTime] has left out because they have no timestamp.
func (s *Selection) Untimed() int64 { return s.untimed.Load() }

// Note records an error of [Selection.Batches] or of a batch's records. It returns the error as warning if the
// user has not seen it yet, and as fatal if reading cannot go on.
func (s *Selection) Note(err error) (warning, fatal error) {
	f, isFinding := errors.AsType[*logreader.Finding](err)
	switch {
	case !isFinding && !errors.Is(err, kafka.ErrRemote):
		return nil, err
	case isFinding && f.Kind == logreader.Padding:
		return nil, nil
	case isFinding && !f.HidesRecords():
		return err, nil
	}
	return errors.Join(s.coverage.Fail(err)...), nil
}

// Verdict says whether all that was selected has been read.
func (s *Selection) Verdict() coverage.Verdict { return s.coverage.Verdict() }
