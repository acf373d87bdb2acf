package logreader

import (
	"context"
	"math"
	"slices"

	"kwhere/kafka/record"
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

// Summary counts what a log holds.
type Summary struct {
	Batches              int64
	EmptyBatches         int64
	DeleteHorizonBatches int64
	Records              int64 // data records, aborted and open ones included
	AbortedRecords       int64
	OpenRecords          int64
	ControlRecords       int64
	Damaged              int64 // findings that may hide records
	EndOffset            int64
	LastStableOffset     int64 // where the first open transaction starts, or EndOffset
	Formats              []int8
	Codecs               []record.Codec
}

// Summarize reads the whole log.
func (l *Log) Summarize(ctx context.Context) (Summary, error) {
	s := Summary{EndOffset: l.Segments[len(l.Segments)-1].BaseOffset, LastStableOffset: math.MaxInt64}
	var decoder record.Decoder
	for b, err := range l.Batches(ctx, Place{}) {
		switch f := asFinding(err); {
		case err == nil:
			s.add(b, &decoder)
		case f == nil:
			return Summary{}, err
		case f.HidesRecords():
			s.Damaged++
		}
	}
	s.LastStableOffset = min(s.LastStableOffset, s.EndOffset)
	return s, nil
}

func (s *Summary) add(b *Batch, decoder *record.Decoder) {
	count := int64(max(0, b.Count))
	if b.Count < 0 { // an old wrapper has to be opened
		for _, err := range decoder.Records(b.Batch) {
			if err != nil {
				s.Damaged++
			} else {
				count++
			}
		}
	}
	s.Batches++
	s.EndOffset = max(s.EndOffset, b.LastOffset+1)
	s.Formats, s.Codecs = insertSorted(s.Formats, b.Magic), insertSorted(s.Codecs, b.Codec)
	if b.Count == 0 {
		s.EmptyBatches++
	}
	if b.DeleteHorizon {
		s.DeleteHorizonBatches++
	}
	if b.Control {
		s.ControlRecords += count
		return
	}
	s.Records += count
	switch b.Outcome {
	case Aborted:
		s.AbortedRecords += count
	case StillOpen:
		s.OpenRecords += count
		s.LastStableOffset = min(s.LastStableOffset, b.BaseOffset)
	}
}

func insertSorted[T ~int8](set []T, v T) []T {
	if i, found := slices.BinarySearch(set, v); !found {
		return slices.Insert(set, i, v)
	}
	return set
}
