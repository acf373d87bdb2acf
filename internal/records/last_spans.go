package records

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"kwhere/kafka"
)

// This file reads the ends of partitions in bulk, where about each offset has a record.

// manyRecords are worth the lookups that tell beforehand how they are spread over the partitions.
const manyRecords = 2000

// dense reports that records can be counted by their offsets, as far as the spans so far show.
func (l *lastRead) dense() bool { return l.Filter == nil && 3*l.recordsRead >= l.offsetsRead }

// stream reads ranges, and leaves it to gaveUp to report a partition that fails for good.
func (l *lastRead) stream(ctx context.Context, ranges []kafka.Range, take func(*Record) error, gaveUp func(*kafka.ReadError)) error {
	options := l.options
	options.Memory, options.InflateAhead = scanMemory, true
	l.Coverage.Want(ranges...)
	for r, err := range l.Source.read(ctx, readRequest{ranges, options, &l.counters, &l.Coverage}) {
		if err == nil {
			if !l.Bounds.times.contains(r.Timestamp) || !r.matches(ctx, l.Filter) {
				continue
			}
			if err := take(r); err != nil {
				return err
			}
		} else if failure, ok := errors.AsType[*kafka.ReadError](err); ok && !isGap(err) {
			gaveUp(failure)
		} else if ctx.Err() == nil {
			l.fail(err)
		}
	}
	return ctx.Err()
}

// readSpans reads so many offsets off the end of each range into the set, and returns what is left of the ranges.
func (l *lastRead) readSpans(ctx context.Context, ranges []kafka.Range, length func(kafka.Range) int64) ([]kafka.Range, error) {
	var spans []kafka.Range
	rest := slices.Clone(ranges)
	// The set takes a partition's records from its end, and a span comes from its start. That matters only if the
	// span may have more than the partition is still to give, so those are held back.
	held := map[kafka.TopicPartition][]entry{}
	for i, r := range ranges {
		r.From = max(r.From, r.To-length(r))
		if r.From >= r.To {
			continue
		}
		spans, rest[i].To = append(spans, r), r.From
		l.offsetsRead += r.To - r.From
		if r.To-r.From > l.set.room(r) {
			held[r.TopicPartition] = nil
		}
	}
	err := l.stream(ctx, spans, func(r *Record) error {
		l.recordsRead++
		if entries, holds := held[r.Batch.TopicPartition]; holds {
			held[r.Batch.TopicPartition] = append(entries, l.set.store(r))
		} else {
			l.set.add(r)
		}
		return nil
	}, func(failure *kafka.ReadError) { // no more of it is tried
		i := slices.IndexFunc(ranges, func(r kafka.Range) bool { return r.TopicPartition == failure.TopicPartition })
		l.fail(&kafka.ReadError{Range: ranges[i], Err: failure.Err})
		rest[i].To = rest[i].From
		delete(held, failure.TopicPartition)
	})
	for _, span := range spans {
		for _, e := range slices.Backward(held[span.TopicPartition]) {
			l.set.addStored(e)
		}
	}
	return rest, err
}

// nextSpan shares out the records that the set lacks among the partitions that are open. Once it is full, those that
// may have newer ones are read three times as deep as before.
func (l *lastRead) nextSpan(open int) func(kafka.Range) int64 {
	wanted, gaps := int64(l.set.wanted), l.recordsRead < l.offsetsRead
	if l.set.full() {
		return func(r kafka.Range) int64 {
			room := l.set.room(r)
			span := max(2*(wanted-room), wanted/int64(2*open), minSpan)
			if gaps { // the last few offsets may be only markers
				room += min(room, manyRecords) + 2
			}
			return min(span, room)
		}
	}
	share := (wanted-int64(len(l.set.entries))-1)/int64(open) + 1
	if gaps {
		share = int64(1.25*float64(share)*float64(l.offsetsRead)/float64(l.recordsRead)) + 2
	}
	return func(kafka.Range) int64 { return share }
}

// readLikelySpans reads each partition back to a time after which there are a few more records than are wanted.
// Equal shares would be read in vain from every partition that is idle.
func (l *lastRead) readLikelySpans(ctx context.Context, whole []kafka.Range) ([]kafka.Range, error) {
	const sampled = 4
	wanted := int64(l.set.wanted)
	if l.Filter != nil || wanted < manyRecords || len(whole) < 2 {
		return whole, nil
	}
	longest := slices.SortedFunc(slices.Values(whole), func(a, b kafka.Range) int { return cmp.Compare(b.To-b.From, a.To-a.From) })
	longest = longest[:min(sampled, len(longest))]
	sample := max(wanted/int64(4*len(whole)), minSpan)
	ranges, err := l.readSpans(ctx, whole, func(r kafka.Range) int64 {
		if slices.Contains(longest, r) {
			return sample
		}
		return 0
	})
	if err != nil || len(l.set.entries) == 0 || !l.dense() {
		return ranges, err
	}

	times := make([]int64, len(l.set.entries))
	for i, e := range l.set.entries {
		times[i] = e.timestamp
	}
	slices.Sort(times)
	// The middle half of the sample gives the pace, whatever a few wrong clocks may say.
	late := float64(times[len(times)*3/4])
	half := late - float64(times[len(times)/4]) + 1
	perMilli := float64(sample) / 2 * float64(len(whole)) / half
	offsets := min(float64(wanted)*float64(l.offsetsRead)/float64(l.recordsRead), float64(countOffsets(whole)))
	firsts := timeSearch{l.Source, whole, offsets}.run(ctx, late+half/2, offsets/perMilli)
	return l.readSpans(ctx, ranges, func(r kafka.Range) int64 {
		if first, found := firsts[r.TopicPartition]; found {
			return min(r.To-min(first, r.To), l.set.room(r))
		}
		return 0
	})
}

// timeSearch looks for a time after which the ranges have the wanted number of offsets, or up to a quarter more.
type timeSearch struct {
	source Source
	ranges []kafka.Range
	wanted float64
}

// probe is a time, and how many offsets follow it.
type probe struct {
	millis, offsets float64
	firsts          kafka.Offsets
}

// run starts from a guess at the newest timestamp and at how long the wanted offsets took. It returns the first offsets at
// the time that it has found, or nil.
func (t timeSearch) run(ctx context.Context, newest, length float64) kafka.Offsets {
	const maxProbes, aim, most = 32, 1.1, 1.25
	var early, late *probe
	millis, step := newest-aim*length, length/4+1
	for i := range maxProbes {
		p, err := t.probe(ctx, min(max(math.Floor(millis), 0), 1<<53))
		switch {
		case err != nil:
			return nil
		case p.offsets < t.wanted:
			late = p
		case p.offsets <= most*t.wanted:
			return p.firsts
		default:
			early = p
		}
		switch {
		case early == nil && p.millis == 0:
			return nil
		case early == nil:
			millis, step = p.millis-step, 4*step
		case late == nil:
			millis, step = p.millis+step, 4*step
		case late.millis-early.millis <= 1: // many records have one timestamp, or timestamps are out of order
			return nil
		default:
			share := 0.5 // halving in turn bounds the steps where records came in bursts
			if i%2 == 0 {
				share = (early.offsets - aim*t.wanted) / (early.offsets - late.offsets)
			}
			millis = max(early.millis+share*(late.millis-early.millis), early.millis+1)
		}
	}
	return nil
}

func (t timeSearch) probe(ctx context.Context, millis float64) (*probe, error) {
	firsts, err := t.source.offsetsAt(ctx, time.UnixMilli(int64(millis)))
	p := &probe{millis: millis, firsts: firsts}
	for _, r := range t.ranges {
		p.offsets += min(float64(r.To-min(max(firsts[r.TopicPartition], r.From), r.To)), t.wanted)
	}
	return p, err
}
