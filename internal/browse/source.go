// Package browse pages through records and searches them, alike for a topic on
// the brokers and for a partition's files on disk.
package browse

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"kwhere/internal/serde/filter"
	"kwhere/internal/when"
	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// Source is where records come from: [Brokers] or [Disk].
type Source interface {
	// Bounds returns what there is to read now. Where only some partitions fail, Missing says so.
	Bounds(ctx context.Context, uncommitted bool) (Bounds, error)
	// offsetsAt has the contract of [kafka.Client.OffsetsAt].
	offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error)
	// read has the contract of [kafka.Reader.Records], but names damage on disk by a [*logreader.Finding].
	read(ctx context.Context, ranges []kafka.Range, options kafka.ReadOptions, progress *counters) iter.Seq2[*Record, error]
}

// Record is a record and the batch that holds it.
type Record struct {
	record.Record
	Batch *Batch

	// enough is how the body of a read's loop asks for no more of this partition.
	enough bool
}

// Batch is a batch's header, and where it lies.
type Batch struct {
	record.BatchHeader
	kafka.TopicPartition // on disk it may be unknown: no topic, and partition -1
	Outcome              record.Outcome
	// Segment is the name of its file, and empty for a batch from a broker.
	Segment  string
	Position int64
}

// Marker names a control record, as in "commit". It is empty for data.
func (r *Record) Marker() string {
	if !r.Batch.Control {
		return ""
	}
	control, err := record.ParseControl(&r.Record)
	if err != nil {
		return "unknown"
	}
	return control.Type.String()
}

func (r *Record) matches(ctx context.Context, f *filter.Filter) bool {
	if f == nil {
		return true
	}
	b := r.Batch
	origin := filter.Origin{Topic: b.Topic, Partition: b.Partition, Transaction: string(b.Outcome), Segment: b.Segment, Position: b.Position}
	return !b.Control && f.Match(ctx, origin, &r.Record)
}

// sameAs tells a record that was read again from another that has got its offset.
func (r *Record) sameAs(other *Record) bool {
	return r.Timestamp == other.Timestamp && bytes.Equal(r.Key, other.Key) && bytes.Equal(r.Value, other.Value)
}

func (r *Record) clone() *Record {
	return &Record{Record: r.Clone(), Batch: new(*r.Batch)}
}

// weight is about how much memory a clone takes.
func (r *Record) weight() int {
	const overhead, perHeader = 512, 48
	weight := overhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		weight += perHeader + len(h.Key) + len(h.Value)
	}
	return weight
}

// Bounds are the offsets that a source holds.
type Bounds struct {
	// Ranges are in the order of partitions, empty ones included.
	Ranges []kafka.Range
	// Partitions counts those of the whole topic.
	Partitions int
	// Held counts the offsets past the ranges that an open transaction holds back.
	Held int64
	// Missing says why some partitions have no range, or on disk an empty one.
	Missing error

	topicID string
	terms   map[kafka.TopicPartition]term // of the ranges; nil on disk
	ends    kafka.Offsets                 // the high watermarks; nil on disk
	absent  []kafka.TopicPartition        // those that Missing is about
}

// term changes with each election. Old brokers tell no epoch.
type term struct{ leader, epoch int32 }

// Offsets counts the offsets, which markers and compaction make more than the records.
func (b Bounds) Offsets() (n int64) {
	for _, r := range b.Ranges {
		n += max(r.To-r.From, 0)
	}
	return n
}

// cut is a place between records in each partition: the offset of the one after it.
type cut = kafka.Offsets

// locate returns where a position lies in each range, but for those that it names in its error.
func (b Bounds) locate(ctx context.Context, source Source, position when.Position) (cut, error) {
	var byTime kafka.Offsets
	var err error
	if position.Kind == when.Time {
		byTime, err = source.offsetsAt(ctx, position.Time)
	}
	at := cut{}
	for _, r := range b.Ranges {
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

// Between narrows the bounds to the records from one position up to another.
func (b Bounds) Between(ctx context.Context, source Source, from, to when.Position) (Bounds, error) {
	starts, startErr := b.locate(ctx, source, from)
	ends, endErr := b.locate(ctx, source, to)
	ranges := b.Ranges
	b.Ranges, b.Missing = nil, kafka.Partial(b.Missing, startErr, endErr)
	for _, r := range ranges {
		start, hasStart := starts[r.TopicPartition]
		if end, hasEnd := ends[r.TopicPartition]; hasStart && hasEnd {
			b.Ranges = append(b.Ranges, kafka.Range{TopicPartition: r.TopicPartition, From: start, To: max(start, end)})
		} else {
			b.absent = append(slices.Clip(b.absent), r.TopicPartition)
		}
	}
	if len(b.Ranges) == 0 {
		return b, b.Missing
	}
	return b, nil
}

// isGap tells records that are gone or damaged, past which reading goes on, from a partition that was given up.
func isGap(err error) bool {
	_, onDisk := errors.AsType[*logreader.Finding](err)
	return onDisk || slices.ContainsFunc([]error{kafka.ErrExpired, record.ErrCRC, record.ErrInvalid, record.ErrLimit},
		func(kind error) bool { return errors.Is(err, kind) })
}

// Place names a record, as in "orders-3 offset 17".
func (r *Record) Place() string {
	if r.Batch.Topic == "" {
		return fmt.Sprintf("offset %d", r.Offset)
	}
	return fmt.Sprintf("%s offset %d", r.Batch.TopicPartition, r.Offset)
}
