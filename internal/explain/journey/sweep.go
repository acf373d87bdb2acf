package journey

import (
	"context"
	"slices"

	"kwhere/kafka"
	"kwhere/kafka/record"
)

// A sweep reads busy topics for several searches at once. It keeps only the records that have a clue for one of them, with
// those around, so it takes little memory, and a live journey has little to go through again.

// sweptContext is how many offsets are kept on either side of a record with a clue. A likely link is judged by them.
const sweptContext = 25

// lookout knows the records of some searches.
type lookout struct {
	searches map[searchKey]bool
	records  *neighbours
}

func newLookout() *lookout { return &lookout{map[searchKey]bool{}, newNeighbours()} }

func (o *lookout) add(r *entry, back bool) {
	if key := (searchKey{r.place(), back}); !o.searches[key] {
		o.searches[key] = true
		o.records.add(r)
	}
}

// spots reports a record that may be linked to that of a search.
func (o *lookout) spots(s *site, batch *kafka.Batch, r *record.Record) bool {
	if batch.Control || len(r.Headers) == 0 && o.records.byTime[r.Timestamp] == nil && o.records.byKey[string(r.Key)] == nil {
		return false
	}
	e := s.newEntry(batch, r)
	related := o.records.sharingClue(e)
	if e.failure != nil {
		related = o.records.all
	}
	return slices.ContainsFunc(related, func(ours *entry) bool {
		return o.searches[searchKey{ours.place(), false}] && (clueOf(ours, e) != "" || e.names(ours) || e.retries(ours)) ||
			o.searches[searchKey{ours.place(), true}] && e.timestamp <= ours.timestamp && clueOf(e, ours) != ""
	})
}

// swept is offsets that hold no clue for some searches.
type swept struct {
	kafka.Range
	searches map[searchKey]bool
}

// unsearched returns the parts of the ranges that were neither read nor swept for a search.
func (s *site) unsearched(key searchKey, ranges []kafka.Range) (all []kafka.Range) {
	for _, r := range ranges {
		l := s.log(r.TopicPartition)
		var parts []kafka.Range
		for part := l.missing(r); part.From < part.To; part = l.missing(r) {
			parts, r.From = append(parts, part), part.To
		}
		for _, done := range l.swept {
			if done.searches[key] {
				parts = without(parts, done.Range)
			}
		}
		all = append(all, parts...)
	}
	return all
}

// without takes a range out of others of the same partition.
func without(ranges []kafka.Range, cut kafka.Range) (rest []kafka.Range) {
	for _, r := range ranges {
		before, after := r, r
		before.To, after.From = min(r.To, cut.From), max(r.From, cut.To)
		if before.From < before.To {
			rest = append(rest, before)
		}
		if after.From < after.To {
			rest = append(rest, after)
		}
	}
	return rest
}

// room is what sweeps may still read. They leave an eighth of the limit, to follow what they find.
func (w *Walker) room() int64 {
	return w.options.MaxBytes*7/8 - max(w.held, w.spentBefore+w.bytes-w.bytesBefore)
}

// sweep reads what one of the lookout's searches lacks of the ranges, as far as there is room. It reports whether it got
// anywhere, and whether it has kept anything.
func (s *site) sweep(ctx context.Context, o *lookout, key searchKey, ranges []kafka.Range) (advanced, spotted bool) {
	const mostMemory = 16 << 20
	w := s.walker
	for ctx.Err() == nil && w.room() > 0 {
		wave := s.waveOf(s.unsearched(key, ranges))
		if len(wave) == 0 {
			break
		}
		kept, memory := map[kafka.TopicPartition][]kafka.Range{}, min(w.options.MaxBytes/16, mostMemory)
		passed, moved := s.scan(ctx, new(w.room()), wave, int(memory), func(batch *kafka.Batch, r *record.Record) {
			if o.spots(s, batch, r) {
				kept[batch.TopicPartition] = withContext(kept[batch.TopicPartition], batch.TopicPartition, r.Offset)
			}
		})
		if !moved {
			break
		}
		var again []kafka.Range
		for _, r := range passed {
			s.log(r.TopicPartition).markSwept(r, kept[r.TopicPartition], o)
			again = append(again, kept[r.TopicPartition]...)
		}
		s.readWithin(ctx, new(max(w.room(), 0)+w.options.MaxBytes/othersShare), again)
		advanced, spotted = true, spotted || len(again) > 0
	}
	return advanced, spotted
}

// withContext adds the offsets around one to ranges that are in order.
func withContext(ranges []kafka.Range, which kafka.TopicPartition, offset int64) []kafka.Range {
	around := kafka.Range{TopicPartition: which, From: offset - sweptContext, To: offset + 1 + sweptContext}
	if n := len(ranges); n > 0 && ranges[n-1].To >= around.From {
		ranges[n-1].To = around.To
		return ranges
	}
	return append(ranges, around)
}

// markSwept leaves out what is to be kept, so that it counts as unsearched until it has been read.
func (l *partitionLog) markSwept(passed kafka.Range, kept []kafka.Range, o *lookout) {
	for _, r := range append(slices.Clip(kept), kafka.Range{From: passed.To}) {
		if to := min(r.From, passed.To); passed.From < to {
			l.swept = append(l.swept, swept{kafka.Range{TopicPartition: passed.TopicPartition, From: passed.From, To: to}, o.searches})
		}
		passed.From = max(passed.From, r.To)
	}
}
