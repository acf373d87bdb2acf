package producer

import (
	"errors"
	"math"
	"slices"
	"time"
)

// Idempotence rests on three rules.
//
//  1. A batch is stamped when first sent. If any attempt may have written it,
//     it keeps that stamp to its end, so that the broker can spot a repeat.
//  2. Retries go one at a time, in order.
//  3. A stamped batch that ends unacknowledged leaves a gap, behind which the
//     broker takes nothing. The partition then starts again from sequence 0 in
//     a new epoch, which also fences off whatever is still on its way.

var errSequenceLost = errors.New("its answer was lost, and the broker can no longer recognise a repeat, " +
	"so sending it again could double it")

// producerID is the producer's id and epoch. The zero value is none.
type producerID struct {
	id    int64
	epoch int16
	valid bool
}

// stamp is the producer id, epoch and base sequence that are written into a batch's header.
type stamp struct {
	producerID
	sequence int32
}

// plus returns the stamp that many records later. Sequences wrap to 0.
func (s stamp) plus(records int) stamp {
	s.sequence = (s.sequence + int32(records)) & math.MaxInt32
	return s
}

// sequence is one partition's idempotence state.
type sequence struct {
	next stamp
	// broken says that there is a gap.
	broken bool
	// acknowledged says that the leader acknowledged the last batch, and so knows this producer. Until then batches go
	// one at a time: a broker accepts any sequence from an unknown producer, so a second batch could overtake a refused
	// first one.
	acknowledged bool
}

// mayPipeline reports whether b may be sent while earlier batches are in flight.
func (s *sequence) mayPipeline(b *batch) bool { return s.acknowledged && !s.broken && b.attempts == 0 }

func (s *sequence) stamp(b *batch, current producerID) {
	if b.stamp.valid {
		return
	}
	if !s.next.valid {
		s.next = stamp{producerID: current}
	}
	b.stamp, s.next = s.next, s.next.plus(b.records)
}

// restartSequence applies rule 3, once nothing is in flight. A first batch that may have
// been written is still worth a retry as it is: the broker may recognise it.
func (a *accumulator) restartSequence(q *queue, now time.Time) {
	if !q.sequence.broken || q.inFlight > 0 || len(q.batches) == 0 || q.batches[0].stamp.valid && q.batches[0].maybeWritten {
		return
	}
	for _, b := range slices.Clone(q.batches) {
		if b.stamp.valid && b.maybeWritten {
			a.abandon(b, errSequenceLost, now)
		} else {
			b.stamp = stamp{}
		}
	}
	if q.sequence.next.producerID == a.producerID {
		a.producerID.epoch++
		a.producerID.valid = a.producerID.epoch < math.MaxInt16 // or else ask for a new id
	}
	q.sequence = sequence{}
}
