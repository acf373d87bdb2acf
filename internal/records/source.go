// Package records pages through records and searches them, alike for a topic on
// the brokers and for a partition's files on disk.
package records

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"kwhere/internal/coverage"
	"kwhere/internal/serde/filter"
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
	read(ctx context.Context, request readRequest) iter.Seq2[*Record, error]
	// allNewerFrom returns, for the partitions where that is certain, an offset from which no timestamp is below t.
	allNewerFrom(ctx context.Context, t time.Time) kafka.Offsets
	// checkUnchanged fails if the offsets of the bounds may since have been given to other records.
	checkUnchanged(ctx context.Context, bounds Bounds) error
}

// readRequest is one read of a source.
type readRequest struct {
	ranges  []kafka.Range
	options kafka.ReadOptions
	// progress and coverage, if set, are told what the read has passed: the one as it goes, the other at its end.
	progress *counters
	coverage *coverage.Coverage
}

func (r readRequest) pass(ranges ...kafka.Range) {
	if r.coverage != nil {
		r.coverage.Pass(ranges...)
	}
}

// Record is a record and the batch that holds it.
type Record struct {
	record.Record
	Batch *Batch

	// skipPartition is how the body of a read's loop asks for no more of this partition.
	skipPartition bool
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
	return f == nil || !r.Batch.Control && f.Match(ctx, r.Origin(), &r.Record)
}

// Origin is where the record was found, for a filter or an expression.
func (r *Record) Origin() filter.Origin {
	b := r.Batch
	return filter.Origin{Topic: b.Topic, Partition: b.Partition, Transaction: string(b.Outcome), Segment: b.Segment, Position: b.Position}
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
