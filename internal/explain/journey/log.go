package journey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// partitionLog is what has been read of one partition. It outlasts a round, so that a live journey reads only what is new.
type partitionLog struct {
	kafka.Extent
	// located says that the extent is of this round, and err that the partition has failed in it.
	located bool
	err     error

	segments []segment // sorted, and not overlapping
	lookups  map[int64]lookup
	swept    []swept
	// bytes and records count what was fetched, to tell the size of the rest.
	bytes, records int64
}

// segment is offsets that were read. One of them without an entry holds no record.
type segment struct {
	from, to int64
	entries  []*entry
}

// lookup is the answer of the time index, and where the partition ended then.
type lookup struct{ offset, end int64 }

func (s *site) log(which kafka.TopicPartition) *partitionLog {
	if s.logs[which] == nil {
		s.logs[which] = &partitionLog{lookups: map[int64]lookup{}}
	}
	return s.logs[which]
}

// locate reads the extents that this round has not read yet.
func (s *site) locate(ctx context.Context, partitions ...kafka.TopicPartition) {
	s.relocate(ctx, keep(partitions, func(which kafka.TopicPartition) bool { return !s.log(which).located })...)
}

// relocate reads extents afresh, for an answer that must include all that was written up to now.
func (s *site) relocate(ctx context.Context, partitions ...kafka.TopicPartition) {
	var asked []kafka.Partition
	for _, which := range partitions {
		l := s.log(which)
		l.located = true
		switch p, exists := s.topology.Partition(which); {
		case l.err != nil:
		case !exists:
			l.err = fmt.Errorf("%s does not exist, or this login may not see it", which)
		case p.Offline():
			l.err = &kafka.OfflineError{Partition: which}
		default:
			asked = append(asked, p)
		}
	}
	if len(asked) == 0 {
		return
	}
	extents, err := s.Kafka.Extents(ctx, asked)
	for _, p := range asked {
		l := s.log(p.TopicPartition)
		switch extent, answered := extents[p.TopicPartition]; {
		case !answered:
			l.err = unanswered(err, p.TopicPartition)
		case extent.End < l.HighWatermark: // cut back, so its offsets will name other records
			s.forget(p.Topic)
			*s.log(p.TopicPartition) = partitionLog{Extent: extent, located: true, lookups: map[int64]lookup{}}
		case extent != l.Extent:
			l.Extent = extent
			s.dropOpen(l)
		}
	}
}

func unanswered(err error, which kafka.TopicPartition) error {
	return cmp.Or(cluster.WithoutPartial(err), fmt.Errorf("the leader said nothing of %s", which))
}

// dropOpen forgets everything from the first record of an open transaction on, since that may have ended.
func (s *site) dropOpen(l *partitionLog) {
	for _, seg := range l.segments {
		if i := slices.IndexFunc(seg.entries, func(e *entry) bool { return e.outcome == record.StillOpen }); i >= 0 {
			s.dropFrom(l, seg.entries[i].offset)
			return
		}
	}
}

func (s *site) dropFrom(l *partitionLog, offset int64) {
	for i := range l.segments {
		seg := &l.segments[i]
		kept := indexOf(seg.entries, offset)
		for _, e := range seg.entries[kept:] {
			s.walker.held -= e.cost
		}
		seg.entries, seg.to = slices.Clip(seg.entries[:kept]), min(seg.to, offset)
	}
	l.segments = slices.DeleteFunc(l.segments, func(seg segment) bool { return seg.from >= seg.to })
}

// indexOf returns the position of the first entry at or after an offset.
func indexOf(entries []*entry, offset int64) int {
	i, _ := slices.BinarySearchFunc(entries, offset, func(e *entry, offset int64) int { return cmp.Compare(e.offset, offset) })
	return i
}

// offsetsAt returns each partition's first offset with a timestamp of at least ms, or its end. It leaves out those that fail.
func (s *site) offsetsAt(ctx context.Context, ms int64, partitions ...kafka.TopicPartition) kafka.Offsets {
	s.locate(ctx, partitions...)
	unknown := keep(partitions, func(which kafka.TopicPartition) bool {
		l := s.log(which)
		known, asked := l.lookups[ms]
		return l.err == nil && l.Start < l.HighWatermark && (!asked || known.offset >= known.end && known.end < l.HighWatermark)
	})
	if len(unknown) > 0 {
		found, err := s.Kafka.OffsetsAt(ctx, s.leadersOf(unknown), time.UnixMilli(ms))
		for _, which := range unknown {
			l := s.log(which)
			if offset, answered := found[which]; answered {
				l.lookups[ms] = lookup{offset, l.HighWatermark}
			} else {
				l.err = unanswered(err, which)
			}
		}
	}
	offsets := kafka.Offsets{}
	for _, which := range partitions {
		if l := s.log(which); l.err == nil {
			offsets[which] = min(max(l.lookups[ms].offset, l.Start), l.HighWatermark)
		}
	}
	return offsets
}

// missing returns the first part of a range that the broker has and that was not read. It is empty if there is none.
func (l *partitionLog) missing(r kafka.Range) kafka.Range {
	r.From, r.To = max(r.From, l.Start), min(r.To, l.HighWatermark)
	for _, seg := range l.segments {
		if seg.from > r.From {
			r.To = min(r.To, seg.from)
			break
		}
		r.From = max(r.From, seg.to)
	}
	return r
}

// read reads what is missing of the ranges, within the search's limit.
func (s *site) read(ctx context.Context, ranges ...kafka.Range) {
	s.readWithin(ctx, new(s.walker.options.MaxBytes), ranges)
}

// readWithin also stops once it has used up an allowance of bytes.
func (s *site) readWithin(ctx context.Context, allowance *int64, ranges []kafka.Range) {
	partitions := make([]kafka.TopicPartition, len(ranges))
	for i, r := range ranges {
		partitions[i] = r.TopicPartition
	}
	slices.SortFunc(partitions, kafka.TopicPartition.Compare)
	s.locate(ctx, slices.Compact(partitions)...)
	for ctx.Err() == nil && *allowance > 0 && !s.walker.full() {
		if wave := s.waveOf(ranges); len(wave) == 0 || !s.fetch(ctx, allowance, wave) {
			return
		}
	}
}

// waveOf returns what one reader can take of the ranges: one missing part of each partition that has not failed.
func (s *site) waveOf(ranges []kafka.Range) (wave []kafka.Range) {
	taken := map[kafka.TopicPartition]bool{}
	for _, r := range ranges {
		l := s.log(r.TopicPartition)
		if part := l.missing(r); l.err == nil && part.From < part.To && !taken[r.TopicPartition] {
			wave, taken[r.TopicPartition] = append(wave, part), true
		}
	}
	return wave
}

// fetch runs one reader and keeps all that it gets. It reports whether it got anywhere.
func (s *site) fetch(ctx context.Context, allowance *int64, ranges []kafka.Range) bool {
	found := map[kafka.TopicPartition][]*entry{}
	// Little memory means small fetches, so that little is on its way when the allowance ends.
	passed, advanced := s.scan(ctx, allowance, ranges, 1, func(batch *kafka.Batch, r *record.Record) {
		e := s.newEntry(batch, r)
		found[e.TopicPartition] = append(found[e.TopicPartition], e)
		s.walker.held += e.cost
	})
	for _, r := range passed {
		s.log(r.TopicPartition).add(r, found[r.TopicPartition])
	}
	return advanced
}

// scan shows visit every record and marker of the ranges, of which a partition has one at most, and returns the parts that it
// has passed. A partition that fails counts as an advance, since it is not read again in this round.
func (s *site) scan(
	ctx context.Context, allowance *int64, ranges []kafka.Range, memory int, visit func(*kafka.Batch, *record.Record),
) (passed []kafka.Range, advanced bool) {
	w := s.walker
	options := kafka.ReadOptions{Uncommitted: true, Markers: true, Exact: true, TopicIDs: s.topicIDs, Memory: memory}
	reader := s.Kafka.NewReader(ranges, options)
	failedAt := kafka.Offsets{}
	failed := func(err error) {
		unread, ok := errors.AsType[*kafka.ReadError](err)
		if !ok {
			return
		}
		advanced = true
		l := s.log(unread.TopicPartition)
		if errors.Is(err, kafka.ErrExpired) {
			l.Start = max(l.Start, unread.To)
			return
		}
		l.err, failedAt[unread.TopicPartition] = err, unread.From
		if errors.Is(err, kafka.ErrDenied) { // one line for the topic, and not one for each partition
			l.err = unread.Err
		}
		reader.Drop(unread.TopicPartition)
	}
	var decoder record.Decoder
	for batch, err := range reader.Batches(ctx) {
		if err != nil {
			failed(err)
			continue
		}
		if *allowance <= 0 || w.full() {
			break
		}
		*allowance -= int64(batch.Size)
		w.count(s, batch)
		for r, err := range batch.Records(&decoder) {
			if err != nil {
				failed(err)
				break
			}
			visit(batch, r)
		}
	}
	for _, r := range reader.Passed() {
		if from, ok := failedAt[r.TopicPartition]; ok {
			r.To = min(r.To, from)
		}
		if r.From < r.To {
			passed = append(passed, r)
		}
	}
	return passed, advanced || len(passed) > 0
}

func (l *partitionLog) add(read kafka.Range, entries []*entry) {
	entries = entries[:indexOf(entries, read.To)]
	i, _ := slices.BinarySearchFunc(l.segments, read.From, func(seg segment, from int64) int { return cmp.Compare(seg.from, from) })
	if i > 0 && l.segments[i-1].to == read.From {
		before := &l.segments[i-1]
		before.to, before.entries = read.To, append(before.entries, entries...)
	} else {
		l.segments = slices.Insert(l.segments, i, segment{read.From, read.To, entries})
	}
}

// stretch is a range of a partition, cut to what the broker has, with those of its entries that were read.
type stretch struct {
	kafka.Range
	entries []*entry
	// err says why some of it was not read.
	err            error
	atStart, atEnd bool
}

func (s *site) stretch(r kafka.Range) stretch {
	l := s.log(r.TopicPartition)
	st := stretch{atStart: r.From <= l.Start, atEnd: r.To >= l.HighWatermark}
	r.From = max(r.From, l.Start)
	r.To = max(min(r.To, l.HighWatermark), r.From)
	st.Range = r
	for _, seg := range l.segments {
		if seg.from < r.To && r.From < seg.to {
			st.entries = append(st.entries, seg.entries[indexOf(seg.entries, r.From):indexOf(seg.entries, r.To)]...)
		}
	}
	switch part := l.missing(r); {
	case l.err != nil:
		st.err = l.err
	case part.From >= part.To:
	case s.walker.stopped():
		st.err = errors.New("the search was stopped")
	case s.walker.full():
		st.err = fmt.Errorf("the search reached its limit of %s; --max-mb raises it", human.Bytes(s.walker.options.MaxBytes))
	default:
		st.err = &kafka.ReadError{Range: part, Err: errTooMany}
	}
	return st
}

var errTooMany = errors.New("they are more than one step reads")

// holes reports that compaction has removed offsets of the stretch between from and to.
func (st stretch) holes(from, to int64) bool {
	from, to = max(from, st.From), min(to, st.To)
	return from < to && int64(indexOf(st.entries, to)-indexOf(st.entries, from)) < to-from
}

// within reports whether the stretch starts after from, and whether it ends before to. It suits a log in the broker's time.
func (st stretch) within(from, to int64) (older, newer bool) {
	if len(st.entries) == 0 {
		return false, true
	}
	return st.entries[0].timestamp > from, st.entries[len(st.entries)-1].timestamp < to
}

// entryAt returns the entry at an offset. It is nil without an error if the offset holds none.
func (s *site) entryAt(ctx context.Context, which kafka.TopicPartition, offset int64) (*entry, error) {
	one := kafka.Range{TopicPartition: which, From: offset, To: offset + 1}
	s.read(ctx, one)
	st := s.stretch(one)
	if len(st.entries) == 0 {
		return nil, st.err
	}
	return st.entries[0], nil
}

// around reads outwards from an offset of each partition, in growing steps, for as long as needs asks for older or newer
// entries, and for at most limit offsets on either side.
func (s *site) around(
	ctx context.Context, at kafka.Offsets, limit int64, needs func(stretch) (older, newer bool),
) map[kafka.TopicPartition]stretch {
	const firstStep = 64
	done := map[kafka.TopicPartition]stretch{}
	var growing []kafka.Range
	for which, offset := range at {
		growing = append(growing, kafka.Range{TopicPartition: which, From: offset - 1, To: offset + firstStep})
	}
	for step := int64(4 * firstStep); len(growing) > 0; step *= 2 {
		s.read(ctx, growing...)
		var next []kafka.Range
		for _, r := range growing {
			st, grown := s.stretch(r), r
			done[r.TopicPartition] = st
			older, newer := needs(st)
			if older && !st.atStart {
				grown.From = max(r.From-step, at[r.TopicPartition]-limit)
			}
			if newer && !st.atEnd {
				grown.To = min(r.To+step, at[r.TopicPartition]+limit)
			}
			if grown != r && st.err == nil {
				next = append(next, grown)
			}
		}
		growing = next
	}
	return done
}

// aroundOne is around for one partition.
func (s *site) aroundOne(ctx context.Context, which kafka.TopicPartition, at, limit int64, needs func(stretch) (bool, bool)) stretch {
	return s.around(ctx, kafka.Offsets{which: at}, limit, needs)[which]
}
