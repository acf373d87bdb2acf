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

// sampler reads the planned stretches into a tally.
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

func (s *sampler) read(ctx context.Context, rounds [][]*stretch) {
	for _, st := range slices.Concat(rounds...) {
		s.planned += min(st.records, st.offsets)
	}
	for _, round := range rounds {
		for _, st := range round {
			st.skipTo(s.resumeAt[st.Partition.Partition])
		}
		round = slices.DeleteFunc(round, (*stretch).done)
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
	options := kafka.ReadOptions{Uncommitted: true, Exact: true, TopicIDs: map[string]string{s.topic.Name: s.topic.ID}}
	reader := s.client.NewReader(ranges, options)
	for batch, err := range reader.Batches(ctx) {
		if err == nil {
			st := byPartition[batch.Partition]
			err = s.take(st, batch, ends[batch.Partition])
			if st.done() {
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
		st, reading := byPartition[r.Partition]
		if reading && !st.done() { // a run that has enough records needs no more of its range
			s.coverage.Want(r)
			st.next = r.To
		}
	}
}

// giveUp leaves out the rest of a partition, which would be waited for in every round.
// If only the remote store fails, reading goes on where the leader's own disk starts.
func (s *sampler) giveUp(ctx context.Context, st *stretch, gap *kafka.ReadError) {
	resume := s.extents[st.TopicPartition].HighWatermark
	if errors.Is(gap, kafka.ErrRemote) {
		starts, _ := s.client.LocalStartOffsets(ctx, []kafka.Partition{st.Partition}) // without it, the rest is left out
		if local := starts[st.TopicPartition]; local > gap.From {
			resume = min(resume, local)
		}
	}
	s.coverage.Fail(&kafka.ReadError{Range: kafka.Range{TopicPartition: st.TopicPartition, From: gap.From, To: resume}, Err: gap.Err})
	s.resumeAt[gap.Partition], s.tally.loads[gap.Partition].Unread = resume, true
	st.skipTo(resume)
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
