package logreader

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"kwhere/kafka/record"
)

// Outcome is how the transaction of a batch ended.
type Outcome string

// The outcomes of a batch.
const (
	NoTransaction Outcome = ""
	Committed     Outcome = "committed"
	Aborted       Outcome = "aborted"
	StillOpen     Outcome = "open"    // no marker follows in these files
	Undecided     Outcome = "unknown" // its marker may have been lost to damage
)

// maxMarkers bounds the markers kept while looking past them for an earlier transaction's.
const maxMarkers = 1 << 18

// transactions finds outcomes for a reader that moves forwards. It runs ahead
// of the reader to the producer's next marker. The markers are the truth: a
// .txnindex may be missing, and cannot tell committed from open.
type transactions struct {
	log        *Log
	maxMarkers int

	ahead   *scanner
	markers map[int64][]marker // by producer, in order
	kept    int
	// distant holds what was found beyond ahead once markers was full.
	distant   map[int64]marker
	damagedAt int64 // the last good offset before the latest damage that ahead passed, or -1
	readSoFar int64
}

// marker is where a transaction ends. At the end of the log its offset is MaxInt64.
type marker struct {
	offset    int64
	outcome   Outcome
	damagedAt int64 // as in transactions, when the marker was reached

	path       string
	start, end int64
}

func newTransactions(l *Log) *transactions {
	return &transactions{log: l, maxMarkers: maxMarkers, markers: map[int64][]marker{}, distant: map[int64]marker{}}
}

func (t *transactions) close() {
	if t.ahead != nil {
		t.ahead.close()
		t.readSoFar += t.ahead.bytesRead()
		t.ahead = nil
	}
}

// outcome must see every batch that the reader passes, markers included.
func (t *transactions) outcome(ctx context.Context, b *Batch) (Outcome, error) {
	if !b.Transactional {
		return NoTransaction, nil
	}
	t.forget(b.ProducerID, b.LastOffset)
	if b.Control || b.Count == 0 {
		return NoTransaction, nil
	}
	m, err := t.markerOf(ctx, b)
	return t.judge(b, m), err
}

func (t *transactions) judge(b *Batch, m marker) Outcome {
	switch {
	case m.damagedAt < b.LastOffset:
		return m.outcome
	case t.indexedAsAborted(b):
		return Aborted
	}
	return Undecided
}

func (t *transactions) forget(producer, upTo int64) {
	queue := t.markers[producer]
	for len(queue) > 0 && queue[0].offset <= upTo {
		queue, t.kept = queue[1:], t.kept-1
	}
	if t.markers[producer] = queue; len(queue) == 0 {
		delete(t.markers, producer)
	}
	if m, ok := t.distant[producer]; ok && m.offset <= upTo {
		delete(t.distant, producer)
	}
}

func (t *transactions) markerOf(ctx context.Context, b *Batch) (marker, error) {
	if queue := t.markers[b.ProducerID]; len(queue) > 0 {
		return queue[0], nil
	}
	if m, ok := t.distant[b.ProducerID]; ok {
		return m, nil
	}
	if t.ahead == nil || t.behind(b) {
		t.close()
		t.ahead, t.damagedAt = t.scanAfter(b), -1
	}
	for t.kept < t.maxMarkers {
		producer, m, err := nextMarker(ctx, t.ahead, &t.damagedAt)
		if err != nil || m.outcome == StillOpen {
			return m, err
		}
		t.markers[producer], t.kept = append(t.markers[producer], m), t.kept+1
		if producer == b.ProducerID {
			return m, nil
		}
	}
	return t.searchFar(ctx, b)
}

// behind reports whether the reader has overtaken the look-ahead, as it does
// between transactions, and when the file has grown since the look-ahead ended.
func (t *transactions) behind(b *Batch) bool { return t.ahead.lastGood < b.LastOffset }

// searchFar looks for one producer's marker and remembers no others.
func (t *transactions) searchFar(ctx context.Context, b *Batch) (marker, error) {
	s, damagedAt := t.scanAfter(b), int64(-1)
	defer s.close()
	for {
		producer, m, err := nextMarker(ctx, s, &damagedAt)
		if err != nil || m.outcome == StillOpen || producer == b.ProducerID {
			t.distant[b.ProducerID], t.readSoFar = m, t.readSoFar+s.bytesRead()
			return m, err
		}
	}
}

func (t *transactions) segmentsFrom(b *Batch) []*Segment {
	return slices.Concat(t.log.segmentsFrom(b.Segment.BaseOffset), t.log.later)
}

func (t *transactions) scanAfter(b *Batch) *scanner {
	s := newScanner(skim, b.Position+int64(b.Size), t.segmentsFrom(b)...)
	s.impatient, s.lastGood = true, b.LastOffset
	return s
}

func nextMarker(ctx context.Context, s *scanner, damagedAt *int64) (producer int64, m marker, err error) {
	for {
		b, err := s.next(ctx)
		switch f := asFinding(err); {
		case f != nil:
			// A torn tail of the whole log is a marker that was never written, at worst.
			tail := f.Kind == Torn && len(s.segments) == 1
			if f.HidesRecords() && f.Kind != OutOfOrder && !tail {
				*damagedAt = f.LastGoodOffset
			}
		case errors.Is(err, io.EOF):
			return -1, marker{offset: math.MaxInt64, outcome: StillOpen, damagedAt: *damagedAt}, nil
		case err != nil:
			return -1, marker{damagedAt: -1}, err
		case b.Control && b.Transactional:
			return b.ProducerID, marker{b.LastOffset, markerOutcome(b), *damagedAt, b.Segment.Path, b.Position, b.Position + int64(b.Size)}, nil
		}
	}
}

func markerOutcome(b *Batch) Outcome {
	switch c, ok := b.Marker(); {
	case ok && c.Type == record.Commit:
		return Committed
	case ok && c.Type == record.Abort:
		return Aborted
	}
	return Undecided
}

// indexedAsAborted is the second opinion, for when damage may have taken the marker.
func (t *transactions) indexedAsAborted(b *Batch) bool {
	for _, s := range t.segmentsFrom(b) {
		if aborted, settled := t.searchTxnIndex(s, b); settled {
			return aborted
		}
	}
	return false
}

func (t *transactions) searchTxnIndex(s *Segment, b *Batch) (aborted, settled bool) {
	index, err := s.TxnIndex()
	if err != nil {
		return false, false
	}
	defer index.Close()
	defer func() { t.readSoFar += index.w.bytesRead }()
	before, _, err := index.floor(func(e TxnEntry) bool { return e.LastOffset < b.LastOffset })
	if err != nil {
		return false, false
	}
	for e, err := range index.Entries(before + 1) {
		switch {
		case err != nil:
		case e.ProducerID == b.ProducerID:
			return e.FirstOffset <= b.LastOffset, true
		case e.LastStableOffset > b.LastOffset: // every transaction that old had ended
			return false, true
		}
	}
	return false, false
}
