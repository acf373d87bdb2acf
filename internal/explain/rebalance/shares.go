package rebalance

import (
	"cmp"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

// Share is what one member had before an event, and has after it.
type Share struct {
	kafka.Member
	Had, Has []kafka.TopicPartition
	// Present is false for a member that the event has removed.
	Present bool
}

// Shares says who had what, by name. Had means nothing unless the event is Compared, and neither does Has if AssignmentsUnread.
func (e Event) Shares() []Share {
	var shares []Share
	of := func(m kafka.Member) *Share {
		i := slices.IndexFunc(shares, func(s Share) bool { return cmp.Or(s.InstanceID, s.ID) == cmp.Or(m.InstanceID, m.ID) })
		if i < 0 {
			i, shares = len(shares), append(shares, Share{Member: m})
		}
		return &shares[i]
	}
	for _, m := range e.Members {
		shares = append(shares, Share{Member: m, Had: slices.Clone(m.Assigned), Has: m.Assigned, Present: true})
	}
	for _, m := range e.Left {
		of(m)
	}
	for _, move := range e.Moved {
		if move.To != nil {
			to := of(*move.To)
			to.Had = slices.DeleteFunc(to.Had, func(p kafka.TopicPartition) bool { return p == move.TopicPartition })
		}
		if move.From != nil {
			from := of(*move.From)
			from.Had = append(from.Had, move.TopicPartition)
		}
	}
	for _, share := range shares {
		slices.SortFunc(share.Had, kafka.TopicPartition.Compare)
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(cluster.MemberName(a.Member), cluster.MemberName(b.Member)) })
	return shares
}

// ByEvent divides time into n spans so that the time after each event gets as many as any other, however short it was.
// If they do not all fit, it takes the page of events, counted from the newest, that has the one at a moment.
func (h History) ByEvent(n int, at, now time.Time) []Span {
	const minSpans = 4
	var starts []time.Time
	if len(h.Events) == 0 || h.Start().Before(h.Events[0].At) {
		starts = append(starts, cmp.Or(h.Start(), now))
	}
	for _, e := range h.Events {
		starts = append(starts, e.At)
	}
	starts = append(starts, now)
	// Pages overlap by one, so that every event has the time before it beside it.
	perPage, last := max(n/minSpans, 2), len(starts)-1
	for last > perPage && !at.IsZero() && !starts[last-perPage].Before(at) {
		last -= perPage - 1
	}
	starts = starts[max(last-perPage, 0) : last+1]

	spans, count := make([]Span, 0, n), len(starts)-1
	for i, from := range starts[:count] {
		parts, length := n*(i+1)/count-n*i/count, max(starts[i+1].Sub(from)-time.Nanosecond, 0)
		for part := range parts {
			// The first is an instant, so that it shows the owners even if the next rebalance began at once.
			span := Span{from, from}
			if step := length / time.Duration(max(parts-1, 1)); part > 0 {
				span = Span{from.Add(step * time.Duration(part-1)), from.Add(step * time.Duration(part))}
			}
			spans = append(spans, span)
		}
	}
	return spans
}
