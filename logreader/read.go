package logreader

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"kwhere/kafka/record"
)

// Place is a byte position in the segment with a given base offset. Reading
// from a Place starts at the batch there, and the zero Place is the start of any log.
type Place struct {
	Segment  int64
	Position int64
}

func (p Place) before(other Place) bool {
	return p.Segment < other.Segment || p.Segment == other.Segment && p.Position < other.Position
}

// Batch is a batch and where it lies.
type Batch struct {
	record.Batch
	Segment  *Segment
	Position int64
	// Outcome is set for the data batches of Log.Batches, Log.Records and lookups.
	Outcome record.Outcome
	// Misnumbered says that its offsets may be wrong. An OutOfOrder finding comes before it.
	Misnumbered bool
}

// Place returns where the batch starts.
func (b *Batch) Place() Place { return Place{b.Segment.BaseOffset, b.Position} }

// Records yields the batch's records as [record.Decoder.Records] does, with a *Finding for an error.
func (b *Batch) Records(decoder *record.Decoder) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		for r, err := range decoder.Records(b.Batch) {
			if err != nil {
				err = b.finding(err)
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

// finding reports a batch that is framed well and cannot be read.
func (b *Batch) finding(err error) *Finding {
	return &Finding{
		Kind: kindOf(err), Path: b.Segment.Path, Position: b.Position, Length: int64(b.Size),
		LastGoodOffset: max(-1, b.BaseOffset-1), Detail: err.Error(),
	}
}

// Record is a data record and the batch that holds it.
type Record struct {
	record.Record
	Batch *Batch
}

// Batches yields every batch from a place on, with its CRC checked, and a
// *Finding for whatever lies between them. The batch and its bytes are reused.
func (l *Log) Batches(ctx context.Context, from Place) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) {
		segments := l.segmentsFrom(from.Segment)
		if len(segments) == 0 || segments[0].BaseOffset != from.Segment {
			from.Position = 0
		}
		s, txns := newScanner(readAll, from.Position, segments...), newTransactions(l)
		defer s.close()
		defer txns.close()
		for {
			b, err := s.next(ctx)
			if err == nil {
				b.Outcome, err = txns.outcome(ctx, b)
				if err != nil {
					b = nil
				}
			}
			if errors.Is(err, io.EOF) || !yield(b, err) || fatal(err) {
				return
			}
		}
	}
}

// Records yields every data record from a place on, aborted or not, and a
// *Finding for what cannot be read. The record and its bytes are reused: see [record.Record.Clone].
func (l *Log) Records(ctx context.Context, from Place) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var (
			decoder record.Decoder
			current Record
		)
		for b, err := range l.Batches(ctx, from) {
			if err != nil && !yield(nil, err) {
				return
			}
			if err != nil || b.Control {
				continue
			}
			for r, err := range b.Records(&decoder) {
				if err != nil {
					if !yield(nil, err) {
						return
					}
					continue
				}
				current = Record{*r, b}
				if !yield(&current, nil) {
					return
				}
			}
		}
	}
}

func (l *Log) segmentsFrom(base int64) []*Segment {
	i := slices.IndexFunc(l.Segments, func(s *Segment) bool { return s.BaseOffset >= base })
	if i < 0 {
		return nil
	}
	return l.Segments[i:]
}

func asFinding(err error) *Finding {
	if err == nil {
		return nil
	}
	f, _ := errors.AsType[*Finding](err)
	return f
}

// fatal reports whether an error ends an iteration.
func fatal(err error) bool { return err != nil && asFinding(err) == nil }
