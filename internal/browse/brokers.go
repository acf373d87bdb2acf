package browse

import (
	"context"
	"iter"
	"slices"
	"time"

	"kwhere/internal/cluster"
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
	if topic, err = s.client.Topic(ctx, s.topic); err == nil {
		chosen, err = cluster.Choose(topic, s.only...)
	}
	return chosen, topic, err
}

func (s brokers) Bounds(ctx context.Context, uncommitted bool) (Bounds, error) {
	partitions, topic, err := s.partitions(ctx)
	if err != nil {
		return Bounds{}, err
	}
	starts, watermarks, err := cluster.StartsAndEnds(ctx, s.client, partitions...)
	ends := watermarks
	var stableErr error
	if !uncommitted { // asked second, so that a busy partition does not seem held back
		ends, stableErr = s.client.StableOffsets(ctx, partitions)
	}

	bounds := Bounds{Partitions: len(topic.Partitions), topicID: topic.ID, terms: map[kafka.TopicPartition]term{}, ends: watermarks, Missing: kafka.Partial(err, stableErr)}
	for _, p := range partitions {
		start, hasStart := starts[p.TopicPartition]
		if end, hasEnd := ends[p.TopicPartition]; hasStart && hasEnd {
			bounds.Ranges = append(bounds.Ranges, kafka.Range{TopicPartition: p.TopicPartition, From: start, To: max(start, end)})
			bounds.terms[p.TopicPartition] = term{p.Leader, p.LeaderEpoch}
			bounds.Held += max(watermarks[p.TopicPartition]-end, 0)
		} else {
			bounds.absent = append(bounds.absent, p.TopicPartition)
		}
	}
	if len(bounds.Ranges) == 0 {
		return Bounds{}, bounds.Missing
	}
	return bounds, nil
}

func (s brokers) offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error) {
	partitions, _, err := s.partitions(ctx)
	if err != nil {
		return nil, err
	}
	return s.client.OffsetsAt(ctx, partitions, t)
}

func (s brokers) read(ctx context.Context, ranges []kafka.Range, options kafka.ReadOptions, progress *counters) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		options.NewPartitions = options.NewPartitions && len(s.only) == 0
		options.Exact = true // the ranges lie within Bounds
		reader := s.client.NewReader(ranges, options)
		var offsetsBefore, bytesBefore int64
		report := func() {
			offsets, bytes := reader.Progress()
			progress.add(offsets-offsetsBefore, bytes-bytesBefore)
			offsetsBefore, bytesBefore = offsets, bytes
		}
		defer report()

		var decoder record.Decoder
		current := Record{Batch: new(Batch)}
		for batch, err := range reader.Batches(ctx) {
			if report(); err != nil {
				if !yield(nil, err) {
					return
				}
				continue
			}
			*current.Batch = Batch{BatchHeader: batch.BatchHeader, TopicPartition: batch.TopicPartition, Outcome: batch.Outcome}
			if !current.yieldEach(batch.Records(&decoder), yield) {
				return
			}
			if current.enough {
				current.enough = false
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
		if r.Record = *found; !yield(r, nil) {
			return false
		}
		if r.enough {
			break
		}
	}
	return true
}
