package logreader

import (
	"math"
	"slices"
	"testing"

	"kwhere/kafka/record"
)

// summary counts what a log holds.
type summary struct {
	Batches              int64
	EmptyBatches         int64
	DeleteHorizonBatches int64
	Records              int64 // data records, aborted and open ones included
	AbortedRecords       int64
	OpenRecords          int64
	ControlRecords       int64
	EndOffset            int64
	LastStableOffset     int64 // where the first open transaction starts, or EndOffset
	Formats              []int8
	Codecs               []record.Codec
}

func summarize(t *testing.T, l *Log) summary {
	s := summary{EndOffset: l.Segments[len(l.Segments)-1].BaseOffset, LastStableOffset: math.MaxInt64}
	var decoder record.Decoder
	for b, err := range l.Batches(t.Context(), Place{}) {
		check(t, err)
		s.add(t, b, &decoder)
	}
	s.LastStableOffset = min(s.LastStableOffset, s.EndOffset)
	return s
}

func (s *summary) add(t *testing.T, b *Batch, decoder *record.Decoder) {
	count := int64(max(0, b.Count))
	if b.Count < 0 { // an old wrapper has to be opened
		for _, err := range decoder.Records(b.Batch) {
			check(t, err)
			count++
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
	case record.Aborted:
		s.AbortedRecords += count
	case record.StillOpen:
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
