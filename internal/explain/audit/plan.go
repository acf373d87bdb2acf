package audit

import (
	"cmp"
	"math"

	"kwhere/kafka"
)

const (
	// Each partition's log is divided into slices, and one run of consecutive records is read from each.
	minSlices, maxSlices = 4, 12
	minRunRecords        = 8
	// bytesPerRecord turns the size of the sample into a bound on what is fetched.
	bytesPerRecord = 2 << 10
	// These bound what the batching estimate replays. Each run gives its first records, in proportion to its slice.
	replayedRecords, replayedBytes = 40_000, 32 << 20
)

// logSlice is a range of a partition's offsets, and the run of records that is read to represent it.
type logSlice struct {
	kafka.Partition
	// offsets is the slice's length. Its run starts at from, has reached next, and must stop before to.
	offsets, from, next, to int64
	// What is left to read, and to keep for the replay.
	records, bytes             int64
	replayRecords, replayBytes int64
	// whole says that all of it will be read, so that each record stands for itself.
	whole bool
	// waiting are the batches whose weight is not known yet.
	waiting []*sampledBatch
}

func (s *logSlice) done() bool { return s.next >= s.to || s.records <= 0 || s.bytes <= 0 }

// skipTo leaves out the offsets below one, which cannot be read. What was sampled stands for no others.
func (s *logSlice) skipTo(offset int64) {
	offset = min(offset, s.to)
	if offset > s.next {
		s.from += offset - s.next
		s.offsets, s.next = s.to-s.from, offset
	}
}

// plan returns rounds of slices, oldest first, with at most one of a partition
// in each. Half of the sample is shared equally and half by size, so that neither
// a quiet partition nor a busy one is judged by a handful.
func plan(topic kafka.Topic, extents map[kafka.TopicPartition]kafka.Extent, options Options) [][]*logSlice {
	sample, total := float64(cmp.Or(options.Sample, DefaultSample)), 0.0
	for _, p := range topic.Partitions {
		start, end := extents[p.TopicPartition].Start, extents[p.TopicPartition].HighWatermark
		total += float64(end - start)
	}
	partitions := float64(len(topic.Partitions))
	rounds := make([][]*logSlice, int(min(max(sample/partitions/100, minSlices), maxSlices)))
	for _, p := range topic.Partitions {
		start, end := extents[p.TopicPartition].Start, extents[p.TopicPartition].HighWatermark
		boundary := func(i int) int64 { return start + (end-start)*int64(i)/int64(len(rounds)) }
		for i := range rounds {
			s := &logSlice{Partition: p, offsets: boundary(i+1) - boundary(i), from: boundary(i), to: boundary(i + 1), whole: options.All}
			if s.offsets <= 0 {
				continue
			}
			share := float64(s.offsets) / total
			s.records = max(int64(sample*(share+1/partitions/float64(len(rounds)))/2), minRunRecords)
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
