package records

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// Bounds are the offsets that a source holds.
type Bounds struct {
	// Ranges are what can be read, in the order of partitions, empty ones included.
	Ranges []kafka.Range
	// Partitions counts those of the whole topic, or of the largest of several.
	Partitions int
	// Held names the offsets past the ranges that the leaders have and do not serve yet.
	Held []*kafka.ReadError
	// Missing says why some partitions have no range, or on disk an empty one.
	Missing error

	// times picks among the records of the ranges.
	times timeRange
	// likelyEnds are where the records within times end, unless timestamps are out of order.
	likelyEnds boundary

	// The rest is known only of brokers.
	at      time.Time
	topics  map[string]kafka.Topic
	extents map[kafka.TopicPartition]kafka.Extent
	absent  []kafka.TopicPartition // those that Missing is about
	// unlisted is the part of Missing that is about whole topics, of which no partition is known.
	unlisted error
}

// timeRange is timestamps from one up to, and not including, another. A nil end is open.
type timeRange struct{ from, to *int64 }

func (t timeRange) contains(timestamp int64) bool {
	return (t.from == nil || timestamp >= *t.from) && (t.to == nil || timestamp < *t.to)
}

func timestampOf(position when.Position) *int64 {
	if position.Kind != when.Time {
		return nil
	}
	return new(position.Time.UnixMilli())
}

// Offsets counts the offsets, which markers and compaction make more than the records.
func (b Bounds) Offsets() int64 { return countOffsets(b.Ranges) }

func countOffsets(ranges []kafka.Range) (n int64) {
	for _, r := range ranges {
		n += max(r.To-r.From, 0)
	}
	return n
}

// HeldBy counts the offsets that are held back for a cause.
func (b Bounds) HeldBy(cause error) (n int64) {
	for _, held := range b.Held {
		if errors.Is(held, cause) {
			n += held.To - held.From
		}
	}
	return n
}

// End is the highest offset at which a partition ends, held records included.
func (b Bounds) End() (end int64) {
	for _, r := range b.withHeld() {
		end = max(end, r.To)
	}
	return end
}

// withHeld returns the ranges with what is held back after them.
func (b Bounds) withHeld() []kafka.Range {
	ends := boundary{}
	for _, held := range b.Held {
		ends[held.TopicPartition] = max(ends[held.TopicPartition], held.To)
	}
	ranges := slices.Clone(b.Ranges)
	for i, r := range ranges {
		ranges[i].To = max(r.To, ends[r.TopicPartition])
	}
	return ranges
}

// readOptions ties a read to the topics that the bounds were looked up in.
func (b Bounds) readOptions(options kafka.ReadOptions) kafka.ReadOptions {
	options.TopicIDs = make(map[string]string, len(b.topics))
	for name, topic := range b.topics {
		options.TopicIDs[name] = topic.ID
	}
	return options
}

// lose records that a partition cannot be read, with the one of the failures that concerns it.
func (b *Bounds) lose(which kafka.TopicPartition, failures error) error {
	b.absent = append(slices.Clip(b.absent), which)
	cause := failures
	if partial, ok := errors.AsType[*kafka.PartialError](failures); ok {
		if i := slices.IndexFunc(partial.Failures, func(err error) bool { return b.concerns(err, which) }); i >= 0 {
			cause = partial.Failures[i]
		} else {
			cause = partial.Failures[0]
		}
	}
	return &kafka.ReadError{Range: kafka.Range{TopicPartition: which, To: kafka.NoEnd}, Err: cause}
}

func (b *Bounds) concerns(err error, which kafka.TopicPartition) bool {
	if left, ok := errors.AsType[*TopicError](err); ok {
		return left.Topic == which.Topic
	}
	if offline, ok := errors.AsType[*kafka.OfflineError](err); ok {
		return offline.Partition == which
	}
	if refused, ok := errors.AsType[*kafka.Error](err); ok {
		return refused.Resource == "partition "+which.String()
	}
	failed, ok := errors.AsType[*kafka.BrokerError](err)
	return ok && failed.Broker.ID == b.topics[which.Topic].Partitions[which.Partition].Leader
}

// boundary is a place between records in each partition: the offset of the one after it.
type boundary = kafka.Offsets

// locate returns where a position lies in each range, but for those that it names in its error.
func locate(ctx context.Context, source Source, ranges []kafka.Range, position when.Position) (boundary, error) {
	var byTime kafka.Offsets
	var err error
	if position.Kind == when.Time {
		byTime, err = source.offsetsAt(ctx, position.Time)
	}
	at := boundary{}
	for _, r := range ranges {
		offset, found := byTime[r.TopicPartition]
		switch {
		case position.Kind == when.Earliest:
			offset = r.From
		case position.Kind == when.Offset:
			offset = position.Offset
		case position.Kind == when.Latest:
			offset = r.To
		case !found:
			continue
		}
		at[r.TopicPartition] = min(max(offset, r.From), r.To)
	}
	return at, err
}

// Span is the records from one position up to another. A time stands for the records' own timestamps.
type Span struct {
	From, To when.Position
	// AssumeOrdered ends each partition at its first record at or after a time To, though older ones may follow.
	AssumeOrdered bool
}

// Within narrows the bounds to a span.
func (b Bounds) Within(ctx context.Context, source Source, span Span) (Bounds, error) {
	starts, startErr := b.starts(ctx, source, span.From)
	ends, endErr := locate(ctx, source, b.withHeld(), span.To)
	b.times = timeRange{timestampOf(span.From), timestampOf(span.To)}
	if span.To.Kind == when.Time && !span.AssumeOrdered {
		b.likelyEnds, ends, endErr = ends, b.outOfOrderEnds(ctx, source, span.To.Time), nil
	}

	ranges, held, lost := b.Ranges, b.Held, []error{b.Missing}
	b.Ranges, b.Held = nil, nil
	for _, r := range ranges {
		start, hasStart := starts[r.TopicPartition]
		if end, hasEnd := ends[r.TopicPartition]; hasStart && hasEnd {
			b.Ranges = append(b.Ranges, kafka.Range{TopicPartition: r.TopicPartition, From: start, To: max(start, min(end, r.To))})
		} else {
			lost = append(lost, b.lose(r.TopicPartition, kafka.Partial(startErr, endErr)))
			delete(ends, r.TopicPartition)
		}
	}
	b.Missing = kafka.Partial(lost...)
	for _, h := range held {
		if part := clip(h, starts[h.TopicPartition], ends[h.TopicPartition]); part != nil {
			b.Held = append(b.Held, part)
		}
	}
	if len(b.Ranges) == 0 {
		return b, b.Missing
	}
	return b, nil
}

// starts returns the first offset that may lie at or after a position.
func (b Bounds) starts(ctx context.Context, source Source, from when.Position) (boundary, error) {
	if from.Kind == when.Latest {
		return locate(ctx, source, b.Ranges, from)
	}
	starts, err := locate(ctx, source, b.withHeld(), from)
	for which, start := range starts {
		// A lookup by time does not see past the high watermark.
		if extent, known := b.extents[which]; known && from.Kind == when.Time {
			starts[which] = min(start, extent.HighWatermark)
		}
	}
	return starts, err
}

// outOfOrderEnds returns how far each partition may hold a record that is older than t.
func (b Bounds) outOfOrderEnds(ctx context.Context, source Source, t time.Time) boundary {
	ends, newer := boundary{}, source.allNewerFrom(ctx, t)
	for _, r := range b.withHeld() {
		ends[r.TopicPartition] = r.To
		if offset, known := newer[r.TopicPartition]; known {
			ends[r.TopicPartition] = min(offset, r.To)
		}
	}
	return ends
}

// clip returns the part of held offsets that lies between two others, or nil.
func clip(held *kafka.ReadError, from, to int64) *kafka.ReadError {
	part := *held
	part.From, part.To = max(part.From, from), min(part.To, to)
	if part.From >= part.To {
		return nil
	}
	return &part
}
