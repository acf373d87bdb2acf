package logreader

import (
	"context"
	"errors"
	"io"
	"slices"
)

// Span is a stretch of a segment: a batch, or a finding where there is none.
// Spans follow each other without gaps. To keep pages small, a batch here has
// no Outcome, and no Bytes unless it is a control batch.
type Span struct {
	Start, End int64
	Batch      *Batch
	Finding    *Finding // may stand beside a Batch that is out of order
}

// SpansFrom returns up to n spans from the batch at a position on. The next page starts at the last one's End.
func (s *Segment) SpansFrom(ctx context.Context, position int64, n int) ([]Span, error) {
	if n <= 0 {
		return nil, nil
	}
	var page []Span
	err := s.eachSpan(ctx, position, func(span Span) bool {
		page = append(page, span)
		return len(page) < n
	})
	return page, err
}

// SpansBefore returns the last n spans that start before a position, in log
// order. With math.MaxInt64 that is the segment's last page.
//
// Batches can only be read forwards, so it backs up along the index. Without
// one it starts from the beginning of the file.
func (s *Segment) SpansBefore(ctx context.Context, position int64, n int) ([]Span, error) {
	if n <= 0 {
		return nil, nil
	}
	var page []Span
	for limit := position; limit > 0 && len(page) < n; {
		start := s.indexedPositionBefore(limit, n-len(page))
		var run []Span
		err := s.eachSpan(ctx, start, func(span Span) bool {
			if span.Start < limit {
				run = append(run[max(0, len(run)+len(page)+1-n):], span)
			}
			return span.End < limit
		})
		if err != nil {
			return nil, err
		}
		page, limit = append(run, page...), start
	}
	return page, nil
}

// PositionOf returns where the first batch starts that reaches an offset, be it
// a marker or empty, and -1 if the segment has none.
func (s *Segment) PositionOf(ctx context.Context, offset int64) (int64, error) {
	scan := newScanner(headersOnly, new(walk).seekOffset(s, offset), s)
	defer scan.close()
	for {
		switch b, err := scan.next(ctx); {
		case errors.Is(err, io.EOF):
			return -1, nil
		case fatal(err):
			return -1, err
		case b != nil && b.LastOffset >= offset:
			return b.Position, nil
		}
	}
}

// indexedPositionBefore returns the start of a batch about n index entries before a position, or 0.
func (s *Segment) indexedPositionBefore(position int64, n int) int64 {
	index, err := s.OffsetIndex()
	if err != nil {
		return 0
	}
	defer index.Close()
	i, _, err := index.floor(func(e OffsetEntry) bool { return e.Position < position })
	if err != nil || i+1 < n {
		return 0
	}
	e, err := index.At(i + 1 - n)
	if err != nil || e.Position >= position {
		return 0
	}
	if _, err := s.checkEntry(e); err != nil {
		return 0
	}
	return e.Position
}

func (s *Segment) eachSpan(ctx context.Context, position int64, visit func(Span) bool) error {
	scan := newScanner(readAll, position, s)
	defer scan.close()
	for {
		b, err := scan.next(ctx)
		f := asFinding(err)
		if scan.held {
			b, err = scan.next(ctx)
		}
		var span Span
		switch {
		case b != nil:
			kept := *b
			kept.Bytes = nil
			if b.Control {
				kept.Bytes = slices.Clone(b.Bytes)
			}
			span = Span{Start: b.Position, End: b.Position + int64(b.Size), Batch: &kept, Finding: f}
		case f != nil:
			span = Span{Start: f.Position, End: f.Position + f.Length, Finding: f}
		case errors.Is(err, io.EOF):
			return nil
		default:
			return err
		}
		if !visit(span) {
			return nil
		}
	}
}
