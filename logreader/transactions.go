package logreader

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"kwhere/kafka/record"
)

// maxMarkers bounds the markers kept while looking past them for an earlier transaction's.
const maxMarkers = 1 << 18

// transactions finds outcomes for a reader that moves forwards. It runs ahead
// of the reader to the producer's next marker. The markers are the truth: a
// .txnindex may be missing, and cannot tell committed from open.
type transactions struct {
	log        *Log
	maxMarkers int

	ahead   *lookAhead
	markers map[int64][]marker // by producer, in order
	kept    int
	// distant holds what was found beyond ahead once markers was full.
	distant   map[int64]marker
	readSoFar int64
}

// marker is where a transaction ends, or the end of the log. Markers are ordered
// by place: no CRC covers an offset.
type marker struct {
	outcome record.Outcome
	place   Place
	damage  Place // lookAhead.damage, when the marker was reached
	path    string
	offset  int64
	size    int
}

// lookAhead goes from marker to marker.
type lookAhead struct {
	*scanner
	at     Place // the latest sound batch
	damage Place // the sound batch before the latest damage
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
func (t *transactions) outcome(ctx context.Context, b *Batch) (record.Outcome, error) {
	if !b.Transactional {
		return record.NoTransaction, nil
	}
	t.forget(b.ProducerID, b.Place())
	if b.Control || b.Count == 0 {
		return record.NoTransaction, nil
	}
	m, err := t.markerOf(ctx, b)
	if err != nil {
		return record.Undecided, err
	}
	return t.outcomeFrom(b, m), nil
}

// outcomeFrom returns the outcome of b, given its producer's next marker. If there is damage between the two, an
// earlier marker may have been lost, and only the transaction index can decide.
func (t *transactions) outcomeFrom(b *Batch, m marker) record.Outcome {
	switch {
	case m.damage.before(b.Place()):
		return m.outcome
	case t.indexedAsAborted(b):
		return record.Aborted
	}
	return record.Undecided
}

func (t *transactions) forget(producer int64, upTo Place) {
	queue := t.markers[producer]
	for len(queue) > 0 && !upTo.before(queue[0].place) {
		queue, t.kept = queue[1:], t.kept-1
	}
	t.markers[producer] = queue
	if len(queue) == 0 {
		delete(t.markers, producer)
	}
	if m, ok := t.distant[producer]; ok && !upTo.before(m.place) {
		delete(t.distant, producer)
	}
}

// markerOf returns the next marker of b's producer, and remembers those of other producers that it passes on the way.
func (t *transactions) markerOf(ctx context.Context, b *Batch) (marker, error) {
	if queue := t.markers[b.ProducerID]; len(queue) > 0 {
		return queue[0], nil
	}
	if m, ok := t.distant[b.ProducerID]; ok {
		return m, nil
	}
	// The reader overtakes the look-ahead between transactions, and when the file has grown.
	if t.ahead == nil || t.ahead.at.before(b.Place()) {
		t.close()
		t.ahead = t.lookPast(b)
	}
	for t.kept < t.maxMarkers {
		producer, m, err := t.ahead.nextMarker(ctx)
		if err != nil || m.outcome == record.StillOpen {
			return m, err
		}
		t.markers[producer], t.kept = append(t.markers[producer], m), t.kept+1
		if producer == b.ProducerID {
			return m, nil
		}
	}
	return t.searchFar(ctx, b)
}

// searchFar looks for one producer's marker and remembers no others.
func (t *transactions) searchFar(ctx context.Context, b *Batch) (marker, error) {
	s := t.lookPast(b)
	defer s.close()
	for {
		producer, m, err := s.nextMarker(ctx)
		if err != nil || m.outcome == record.StillOpen || producer == b.ProducerID {
			t.distant[b.ProducerID], t.readSoFar = m, t.readSoFar+s.bytesRead()
			return m, err
		}
	}
}

func (t *transactions) segmentsFrom(b *Batch) []*Segment {
	return slices.Concat(t.log.segmentsFrom(b.Segment.BaseOffset), t.log.later)
}

func (t *transactions) lookPast(b *Batch) *lookAhead {
	s := newScanner(headersOnly, b.Position+int64(b.Size), t.segmentsFrom(b)...)
	s.skipGrowthWait = true
	return &lookAhead{scanner: s, at: b.Place(), damage: Place{Segment: -1}}
}

func (a *lookAhead) nextMarker(ctx context.Context) (producer int64, m marker, err error) {
	for {
		b, err := a.next(ctx)
		switch f := asFinding(err); {
		case f != nil:
			// A torn tail of the whole log is, at worst, a marker that was never written.
			tail := f.Kind == Torn && len(a.segments) == 1
			if f.HidesRecords() && f.Kind != OutOfOrder && !tail {
				a.damage = a.at
			}
		case errors.Is(err, io.EOF):
			return -1, marker{outcome: record.StillOpen, place: Place{Segment: math.MaxInt64}, damage: a.damage}, nil
		case err != nil:
			return -1, marker{}, err
		default:
			a.at = b.Place()
			if b.Control && b.Transactional {
				return b.ProducerID, marker{
					outcome: cmp.Or(b.Announces(), record.Undecided), place: a.at, damage: a.damage,
					path: b.Segment.Path, offset: b.LastOffset, size: b.Size,
				}, nil
			}
		}
	}
}

// indexedAsAborted looks b up in the transaction indexes, for when damage may have destroyed its marker.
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
