package records

import (
	"slices"

	"kwhere/kafka"
)

// spanRead is one read of one partition. Of the records in its span it keeps those that are due first.
type spanRead struct {
	kafka.Range
	*merge
	queue        *queue
	kept         []*Record
	weight, room int
	full         bool // the read ended early, since no more records fit
}

func (m *merge) newSpanRead(q *queue) *spanRead {
	read := &spanRead{Range: q.unread, merge: m, queue: q, room: pageWeight / len(m.queues)}
	if m.backwards {
		read.From = max(read.From, read.To-q.span)
	} else {
		read.To = min(read.To, read.From+q.span)
	}
	return read
}

func (s *spanRead) add(r *Record) {
	s.kept, s.weight = append(s.kept, r.clone()), s.weight+r.weight()
	for len(s.kept) > 1 && (len(s.kept) > s.wanted || s.weight > s.room) {
		s.full = true
		if !s.backwards {
			s.kept, s.To, r.skipPartition = s.kept[:len(s.kept)-1], r.Offset, true
			return
		}
		s.From, s.weight = s.kept[0].Offset+1, s.weight-s.kept[0].weight()
		s.kept[0], s.kept = nil, s.kept[1:]
	}
}

func (s *spanRead) finish() {
	q := s.queue
	if q.failed {
		return
	}
	if s.backwards {
		slices.Reverse(s.kept)
		q.unread.To, q.readFrom = s.From, s.From
	} else {
		q.unread.From = s.To
	}
	s.coverage.Want(s.Range)
	if s.full { // the read was ended within a batch, after it had yielded all of these
		s.coverage.Pass(s.Range)
	}
	q.records = append(q.records, s.kept...)
	q.setTimes(s.looksAhead)
	q.filled, q.span = len(q.records), s.To-s.From
	if !s.full && 4*s.weight < s.room && len(s.kept) < s.wanted {
		q.span = min(4*q.span, maxSpan)
	}
}
