package audit

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/record"
)

const progressEvery = 100 * time.Millisecond

// sampler reads the planned stretches into a tally.
type sampler struct {
	client   *kafka.Client
	tally    *tally
	decoder  record.Decoder
	failures []error
	// lastBatch is the last offset of the batch that each partition gave last.
	lastBatch map[int32]int64
	// skipped says that some offsets were left out.
	skipped bool

	progress     func(Progress)
	planned, got int64
	reportedAt   time.Time
}

func (s *sampler) read(ctx context.Context, rounds [][]*stretch) {
	for _, st := range slices.Concat(rounds...) {
		s.planned += min(st.records, st.offsets)
	}
	for _, round := range rounds {
		// A partition that failed would be waited for in every round.
		round = slices.DeleteFunc(round, func(st *stretch) bool { return s.tally.loads[st.Partition.Partition].Unread })
		// Compaction leaves offsets without records, so a run that comes up short reaches further.
		for left, reach := slices.Clone(round), int64(1); len(left) > 0 && ctx.Err() == nil; reach *= 8 {
			s.readRuns(ctx, left, reach)
			left = slices.DeleteFunc(left, (*stretch).done)
		}
		for _, st := range round {
			s.weigh(st)
		}
	}
}

func (s *sampler) readRuns(ctx context.Context, stretches []*stretch, reach int64) {
	var ranges []kafka.Range
	byPartition, ends := map[int32]*stretch{}, map[int32]int64{}
	for _, st := range stretches {
		to := st.to
		if st.records < (st.to-st.next)/reach {
			to = st.next + st.records*reach
		}
		ranges = append(ranges, kafka.Range{TopicPartition: st.TopicPartition, From: st.next, To: to})
		byPartition[st.Partition.Partition], ends[st.Partition.Partition] = st, to
	}
	reader := s.client.NewReader(ranges, kafka.ReadOptions{Uncommitted: true})
	for batch, err := range reader.Batches(ctx) {
		if err == nil {
			st := byPartition[batch.Partition]
			if err = s.take(st, batch, ends[batch.Partition]); st.done() {
				reader.Drop(batch.TopicPartition)
			}
			s.report()
		}
		if gap, ok := errors.AsType[*kafka.ReadError](err); ok && !errors.Is(err, kafka.ErrExpired) {
			s.failures, s.tally.loads[gap.Partition].Unread = append(s.failures, err), true
			byPartition[gap.Partition].records = 0
			reader.Drop(gap.TopicPartition)
		}
	}
	for partition, st := range byPartition {
		if !st.done() {
			st.next = ends[partition]
		}
	}
}

// take samples a batch's records below an offset. It decodes the others too, for the batch's size before compression.
func (s *sampler) take(st *stretch, batch *kafka.Batch, to int64) error {
	sampled := &sampledBatch{BatchHeader: batch.BatchHeader, partition: batch.Partition, plainBytes: record.HeaderSize}
	for r, err := range s.decoder.Records(batch.Batch) {
		if err != nil {
			return &kafka.ReadError{Range: kafka.Range{TopicPartition: batch.TopicPartition, From: st.next, To: st.to}, Err: err}
		}
		sampled.count++
		sampled.plainBytes += storedSize(r, batch.BatchHeader)
		if r.Offset < st.next || r.Offset >= to || st.records <= 0 {
			continue
		}
		sampled.records = append(sampled.records, sampleOf(r, s.tally.keys.seed))
		s.tally.arrivals.add(st, batch, r)
		st.next, st.records = r.Offset+1, st.records-1
	}
	if len(sampled.records) > 0 {
		last, seen := s.lastBatch[batch.Partition]
		sampled.again, s.lastBatch[batch.Partition] = seen && last == batch.LastOffset, batch.LastOffset
	}
	s.got += int64(len(sampled.records))
	st.bytes -= int64(batch.Size * len(sampled.records) / max(sampled.count, 1))
	if st.whole {
		s.tally.add(sampled, 1)
	} else {
		st.waiting = append(st.waiting, sampled)
	}
	return nil
}

// weigh counts each record of a run for as many as the stretch is longer than the run.
func (s *sampler) weigh(st *stretch) {
	covered := max(st.next-st.from, 1)
	s.skipped = s.skipped || covered < st.offsets
	for _, batch := range st.waiting {
		s.tally.add(batch, float64(st.offsets)/float64(covered))
	}
	st.waiting = nil
}

func (s *sampler) report() {
	if s.progress != nil && time.Since(s.reportedAt) > progressEvery {
		s.reportedAt = time.Now()
		s.progress(Progress{Records: s.got, Fraction: min(ratio(float64(s.got), float64(s.planned)), 1)})
	}
}
