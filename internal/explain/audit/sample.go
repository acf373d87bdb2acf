package audit

import (
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const progressEvery = 100 * time.Millisecond

// sampler reads the planned slices into a tally.
type sampler struct {
	client   *kafka.Client
	tally    *tally
	decoder  record.Decoder
	topic    kafka.Topic
	extents  map[kafka.TopicPartition]kafka.Extent
	coverage coverage.Coverage
	// resumeAt is, for a partition that has failed, the first offset that is worth trying.
	resumeAt map[int32]int64
	// lastBatch is the last offset of the batch that each partition gave last.
	lastBatch map[int32]int64
	// skipped says that some offsets were left out.
	skipped bool

	progress     func(Progress)
	planned, got int64
	reportedAt   time.Time
}

func (s *sampler) read(ctx context.Context, rounds [][]*logSlice) {
	for _, slice := range slices.Concat(rounds...) {
		s.planned += min(slice.records, slice.offsets)
	}
	for _, round := range rounds {
		for _, slice := range round {
			slice.skipTo(s.resumeAt[slice.Partition.Partition])
		}
		round = slices.DeleteFunc(round, (*logSlice).done)
		// Compaction leaves offsets without records, so a run that comes up short reaches further.
		for left, widening := slices.Clone(round), int64(1); len(left) > 0 && ctx.Err() == nil; widening *= 8 {
			s.readRuns(ctx, left, widening)
			left = slices.DeleteFunc(left, (*logSlice).done)
		}
		for _, slice := range round {
			s.weigh(slice)
		}
	}
}

// readRuns continues the run of each slice, over widening times as many offsets as it still lacks records.
func (s *sampler) readRuns(ctx context.Context, logSlices []*logSlice, widening int64) {
	var ranges []kafka.Range
	byPartition, ends := map[int32]*logSlice{}, map[int32]int64{}
	for _, slice := range logSlices {
		to := slice.to
		if slice.records < (slice.to-slice.next)/widening {
			to = slice.next + slice.records*widening
		}
		ranges = append(ranges, kafka.Range{TopicPartition: slice.TopicPartition, From: slice.next, To: to})
		byPartition[slice.Partition.Partition], ends[slice.Partition.Partition] = slice, to
	}
	options := kafka.ReadOptions{Uncommitted: true, Exact: true, TopicIDs: map[string]string{s.topic.Name: s.topic.ID}}
	reader := s.client.NewReader(ranges, options)
	for batch, err := range reader.Batches(ctx) {
		if err == nil {
			slice := byPartition[batch.Partition]
			err = s.take(slice, batch, ends[batch.Partition])
			if slice.done() {
				reader.Drop(batch.TopicPartition)
			}
			s.report()
		}
		if gap, ok := errors.AsType[*kafka.ReadError](err); ok && !errors.Is(err, kafka.ErrExpired) {
			s.giveUp(ctx, byPartition[gap.Partition], gap)
			delete(byPartition, gap.Partition)
			reader.Drop(gap.TopicPartition)
		}
	}
	s.coverage.Pass(reader.Passed()...)
	for _, r := range ranges {
		slice, reading := byPartition[r.Partition]
		if reading && !slice.done() { // a run that has enough records needs no more of its range
			s.coverage.Want(r)
			slice.next = r.To
		}
	}
}

// giveUp leaves out the rest of a partition, which would be waited for in every round.
// If only the remote store fails, reading goes on where the leader's own disk starts.
func (s *sampler) giveUp(ctx context.Context, slice *logSlice, gap *kafka.ReadError) {
	resume := s.extents[slice.TopicPartition].HighWatermark
	if errors.Is(gap, kafka.ErrRemote) {
		starts, _ := s.client.LocalStartOffsets(ctx, []kafka.Partition{slice.Partition}) // without it, the rest is left out
		if local := starts[slice.TopicPartition]; local > gap.From {
			resume = min(resume, local)
		}
	}
	s.coverage.Fail(&kafka.ReadError{Range: kafka.Range{TopicPartition: slice.TopicPartition, From: gap.From, To: resume}, Err: gap.Err})
	s.resumeAt[gap.Partition], s.tally.loads[gap.Partition].Unread = resume, true
	slice.skipTo(resume)
}

// take samples a batch's records below an offset. It decodes the others too, for the batch's size before compression.
func (s *sampler) take(slice *logSlice, batch *kafka.Batch, to int64) error {
	sampled := &sampledBatch{BatchHeader: batch.BatchHeader, partition: batch.Partition, plainBytes: record.HeaderSize}
	for r, err := range s.decoder.Records(batch.Batch) {
		if err != nil {
			return &kafka.ReadError{Range: kafka.Range{TopicPartition: batch.TopicPartition, From: slice.next, To: slice.to}, Err: err}
		}
		sampled.count++
		sampled.plainBytes += record.StoredSize(r, batch.BatchHeader)
		if r.Offset < slice.next || r.Offset >= to || slice.records <= 0 {
			continue
		}
		sampled.records = append(sampled.records, sampleOf(r, s.tally.keys.seed))
		s.tally.arrivals.add(slice, batch, r)
		slice.next, slice.records = r.Offset+1, slice.records-1
	}
	if len(sampled.records) > 0 {
		last, seen := s.lastBatch[batch.Partition]
		sampled.continued, s.lastBatch[batch.Partition] = seen && last == batch.LastOffset, batch.LastOffset
	}
	s.got += int64(len(sampled.records))
	slice.bytes -= int64(batch.Size * len(sampled.records) / max(sampled.count, 1))
	if slice.whole {
		s.tally.add(sampled, 1)
	} else {
		slice.waiting = append(slice.waiting, sampled)
	}
	return nil
}

// weigh adds a run to the tally. Each record counts as the slice's length divided by the run's.
func (s *sampler) weigh(slice *logSlice) {
	covered := max(slice.next-slice.from, 1)
	s.skipped = s.skipped || covered < slice.offsets
	for _, batch := range slice.waiting {
		s.tally.add(batch, float64(slice.offsets)/float64(covered))
	}
	slice.waiting = nil
}

func (s *sampler) report() {
	if s.progress != nil && time.Since(s.reportedAt) > progressEvery {
		s.reportedAt = time.Now()
		s.progress(Progress{Records: s.got, Fraction: min(ratio(float64(s.got), float64(s.planned)), 1)})
	}
}
