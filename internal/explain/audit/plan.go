package audit

import (
	"cmp"
	"math"

	"kwhere/kafka"
)

const (
	// Each partition's history is cut into stretches, and a run of records is read from each.
	fewestStretches, mostStretches = 4, 12
	shortestRun                    = 8
	// bytesPerRecord turns the size of the sample into a bound on what is fetched.
	bytesPerRecord = 2 << 10
	// The replay takes the start of each run, in proportion to what the run stands for.
	replayedRecords, replayedBytes = 40_000, 32 << 20
)

// stretch is a part of a partition's history, and how much of it to read.
type stretch struct {
	kafka.Partition
	// offsets is how many it stands for. Its run starts at from, has reached next, and must stop by to.
	offsets, from, next, to int64
	// What is left to read, and to keep for the replay.
	records, bytes             int64
	replayRecords, replayBytes int64
	// whole says that all of it will be read, so that each record stands for itself.
	whole bool
	// waiting are the batches whose weight is not known yet.
	waiting []*sampledBatch
}

func (s *stretch) done() bool { return s.next >= s.to || s.records <= 0 || s.bytes <= 0 }

// skipTo leaves out the offsets below one, which cannot be read. What was sampled stands for no others.
func (s *stretch) skipTo(offset int64) {
	offset = min(offset, s.to)
	if offset > s.next {
		s.from += offset - s.next
		s.offsets, s.next = s.to-s.from, offset
	}
}

// plan returns rounds of stretches, oldest first, with at most one of a partition
// in each. Half of the sample is shared equally and half by size, so that neither
// a quiet partition nor a busy one is judged by a handful.
func plan(topic kafka.Topic, extents map[kafka.TopicPartition]kafka.Extent, options Options) [][]*stretch {
	sample, total := float64(cmp.Or(options.Sample, DefaultSample)), 0.0
	for _, p := range topic.Partitions {
		start, end := extents[p.TopicPartition].Start, extents[p.TopicPartition].HighWatermark
		total += float64(end - start)
	}
	partitions := float64(len(topic.Partitions))
	rounds := make([][]*stretch, int(min(max(sample/partitions/100, fewestStretches), mostStretches)))
	for _, p := range topic.Partitions {
		start, end := extents[p.TopicPartition].Start, extents[p.TopicPartition].HighWatermark
		cut := func(i int) int64 { return start + (end-start)*int64(i)/int64(len(rounds)) }
		for i := range rounds {
			s := &stretch{Partition: p, offsets: cut(i+1) - cut(i), from: cut(i), to: cut(i + 1), whole: options.All}
			if s.offsets <= 0 {
				continue
			}
			share := float64(s.offsets) / total
			s.records = max(int64(sample*(share+1/partitions/float64(len(rounds)))/2), shortestRun)
			if total <= sample {
				s.records = max(s.records, s.offsets)
			}
			s.bytes = max(s.records, int64(DefaultSample*share)) * bytesPerRecord
			s.replayRecords, s.replayBytes = int64(math.Ceil(replayedRecords*share)), int64(math.Ceil(replayedBytes*share))
			switch {
			case s.whole:
				s.records, s.bytes = math.MaxInt64, math.MaxInt64
			case i == len(rounds)-1: // the newest records matter most
				s.from = max(s.from, s.to-s.records)
			}
			s.next = s.from
			rounds[i] = append(rounds[i], s)
		}
	}
	return rounds
}
