package records

import (
	"context"
	"iter"
	"slices"
	"sync"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

type brokers struct {
	client *kafka.Client
	topic  string
	only   []int32
}

// Brokers is a topic as its leaders serve it, or only some of its partitions.
func Brokers(client *kafka.Client, topic string, only ...int32) Source {
	return brokers{client, topic, slices.Clone(only)}
}

func (s brokers) partitions(ctx context.Context) (chosen []kafka.Partition, topic kafka.Topic, err error) {
	topic, err = s.client.Topic(ctx, s.topic)
	if err == nil {
		chosen, err = cluster.ChoosePartitions(topic, s.only...)
	}
	return chosen, topic, err
}

func (s brokers) Bounds(ctx context.Context, uncommitted bool) (Bounds, error) {
	partitions, topic, err := s.partitions(ctx)
	if err != nil {
		return Bounds{}, err
	}
	bounds := Bounds{Partitions: len(topic.Partitions), at: time.Now(), topic: topic}
	bounds.extents, err = s.client.Extents(ctx, partitions)
	if len(bounds.extents) == 0 && (IsPermanent(err) || ctx.Err() != nil) {
		return Bounds{}, err
	}
	minISR := sync.OnceValue(func() int { return coverage.MinISR(ctx, s.client, topic) })
	var lost []error
	for _, p := range partitions {
		extent, known := bounds.extents[p.TopicPartition]
		if !known {
			lost = append(lost, bounds.lose(p.TopicPartition, err))
			continue
		}
		readable := kafka.Range{TopicPartition: p.TopicPartition, From: extent.Start, To: extent.Stable}
		if uncommitted {
			readable.To = extent.HighWatermark
		}
		bounds.Ranges = append(bounds.Ranges, readable)
		if readable.To < extent.End {
			bounds.Held = append(bounds.Held, coverage.HeldBack(p, extent, uncommitted, minISR())...)
		}
	}
	bounds.Missing = kafka.Partial(lost...)
	if len(bounds.Ranges) == 0 {
		return Bounds{}, bounds.Missing
	}
	return bounds, nil
}

func (s brokers) checkUnchanged(ctx context.Context, bounds Bounds) error {
	return s.client.CheckExtents(ctx, bounds.topic, bounds.extents)
}

func (s brokers) offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error) {
	partitions, _, err := s.partitions(ctx)
	if err != nil {
		return nil, err
	}
	return s.client.OffsetsAt(ctx, partitions, t)
}

func (s brokers) read(ctx context.Context, request readRequest) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		options := request.options
		options.NewPartitions = options.NewPartitions && len(s.only) == 0
		options.Exact = true // the ranges lie within Bounds
		reader := s.client.NewReader(request.ranges, options)
		defer func() { request.pass(reader.Passed()...) }()
		var offsetsBefore, bytesBefore int64
		report := func() {
			offsets, bytes := reader.Progress()
			request.progress.add(offsets-offsetsBefore, bytes-bytesBefore)
			offsetsBefore, bytesBefore = offsets, bytes
		}
		defer report()

		var decoder record.Decoder
		current := Record{Batch: new(Batch)}
		for batch, err := range reader.Batches(ctx) {
			report()
			if err != nil {
				if !yield(nil, err) {
					return
				}
				continue
			}
			*current.Batch = Batch{BatchHeader: batch.BatchHeader, TopicPartition: batch.TopicPartition, Outcome: batch.Outcome}
			if !current.yieldEach(batch.Records(&decoder), yield) {
				return
			}
			if current.skipPartition {
				current.skipPartition = false
				reader.Drop(batch.TopicPartition)
			}
		}
	}
}

// yieldEach yields r as each record of its batch in turn, and reports whether to go on.
func (r *Record) yieldEach(records iter.Seq2[*record.Record, error], yield func(*Record, error) bool) bool {
	for found, err := range records {
		if err != nil {
			return yield(nil, err)
		}
		r.Record = *found
		if !yield(r, nil) {
			return false
		}
		if r.skipPartition {
			break
		}
	}
	return true
}
