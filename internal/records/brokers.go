package records

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

type brokers struct {
	client *kafka.Client
	topics []string // in order, each once
	only   []int32
}

// Brokers is a topic as its leaders serve it, or only some of its partitions.
func Brokers(client *kafka.Client, topic string, only ...int32) Source {
	return Topics(client, []string{topic}, only...)
}

// Topics is several topics as one source, for a [Scan]: they share each request to a broker, the memory and the
// coverage. One that is missing or denied is named in [Bounds.Missing], and the others are read.
func Topics(client *kafka.Client, names []string, only ...int32) Source {
	return brokers{client, slices.Compact(slices.Sorted(slices.Values(names))), slices.Clone(only)}
}

func (s brokers) Bounds(ctx context.Context, uncommitted bool) (Bounds, error) {
	listed, err := s.list(ctx)
	if err != nil {
		return Bounds{}, err
	}
	bounds := Bounds{at: time.Now(), topics: listed.topics, unlisted: listed.failures}
	bounds.extents, err = s.client.Extents(ctx, listed.partitions)
	if len(bounds.extents) == 0 && (IsPermanent(err) || ctx.Err() != nil) {
		return Bounds{}, err
	}
	minISRs := map[string]int{}
	lost := []error{listed.failures}
	for _, p := range listed.partitions {
		topic := listed.topics[p.Topic]
		bounds.Partitions = max(bounds.Partitions, len(topic.Partitions))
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
			if _, asked := minISRs[p.Topic]; !asked {
				minISRs[p.Topic] = coverage.MinISR(ctx, s.client, topic)
			}
			bounds.Held = append(bounds.Held, coverage.HeldBack(p, extent, uncommitted, minISRs[p.Topic])...)
		}
	}
	bounds.Missing = kafka.Partial(lost...)
	if len(bounds.Ranges) == 0 {
		return Bounds{}, bounds.Missing
	}
	return bounds, nil
}

// checkUnchanged asks once about all of several topics, and looks closer only at those that have changed in some way.
func (s brokers) checkUnchanged(ctx context.Context, bounds Bounds) error {
	var now kafka.Topology
	if len(bounds.topics) > 1 {
		var err error
		now, err = s.client.Topics(ctx, s.topics...)
		if err != nil {
			return fmt.Errorf("cannot tell whether the topics are still those that were read: %w", err)
		}
	}
	var failures []error
	for _, name := range slices.Sorted(maps.Keys(bounds.topics)) {
		if topic, found := now.Topic(name); !found || !sameEpochs(bounds.topics[name], topic) {
			failures = append(failures, s.client.CheckExtents(ctx, bounds.topics[name], bounds.extents))
		}
	}
	return kafka.Partial(failures...)
}

func sameEpochs(before, now kafka.Topic) bool {
	return before.ID == now.ID &&
		slices.EqualFunc(before.Partitions, now.Partitions, func(a, b kafka.Partition) bool { return a.LeaderEpoch == b.LeaderEpoch })
}

func (s brokers) offsetsAt(ctx context.Context, t time.Time) (kafka.Offsets, error) {
	listed, err := s.list(ctx)
	if err != nil {
		return nil, err
	}
	offsets, err := s.client.OffsetsAt(ctx, listed.partitions, t)
	if listed.failures != nil {
		err = kafka.Partial(err, listed.failures)
	}
	return offsets, err
}

func (s brokers) read(ctx context.Context, request readRequest) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		options := request.options
		options.NewPartitions = options.NewPartitions && len(s.only) == 0
		options.Exact = true // the ranges lie within Bounds
		var reader *kafka.Reader
		if waiting := options.Waiting; options.Follow && waiting != nil { // a follower has no end at which to tell
			options.Waiting = func(trouble error) {
				waiting(trouble)
				request.pass(reader.Passed()...)
			}
		}
		reader = s.client.NewReader(request.ranges, options)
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
