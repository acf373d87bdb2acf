package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// firstOffsets is the length of a partition's first range, which is read whatever the limits say.
	firstOffsets = 256
	// smallCommit is about the least that a commit takes in the log.
	smallCommit = 48
)

// commitSearch extends one partition's scan backwards, in growing ranges, until each group has a commit. On reaching an
// earlier scan it goes on from where that one began.
type commitSearch struct {
	*commitScan
	whole   kafka.Range
	groups  []cluster.Group
	earlier *commitScan // nil once it is joined
	err     error

	part        kafka.Range // the range that was read last, or is being read
	batches     []commitBatch
	commitBytes int64 // the mean size of a record in that range; 0 if compaction has left little of it
}

func newCommitSearch(whole kafka.Range, groups []cluster.Group, earlier *commitScan) *commitSearch {
	if earlier != nil && (earlier.to > whole.To || earlier.to < whole.From) {
		earlier = nil
	}
	return &commitSearch{whole: whole, groups: groups, earlier: earlier, commitScan: &commitScan{
		from: whole.To, to: whole.To, newest: map[string]map[kafka.TopicPartition]time.Time{}, committed: map[int64]bool{},
	}}
}

// search reads a range of every partition in each round, so that they share the requests to a broker. Those that are
// still searched get equal shares of the bytes that are left.
func (t *CommitTimes) search(ctx context.Context, searches []*commitSearch) {
	open := slices.Clone(searches)
	for {
		for _, s := range open {
			if s.err == nil && s.earlier != nil && s.from <= s.earlier.to {
				s.join(s.earlier)
				s.earlier = nil
			}
		}
		open = slices.DeleteFunc(open, func(s *commitSearch) bool {
			return s.err != nil || s.from <= s.whole.From || s.bytes >= t.limit || s.hasAll(s.groups)
		})
		left := fullScans*t.limit - t.bytes
		if len(open) == 0 || left <= t.limit/2 { // so little is not worth another round
			return
		}
		for _, s := range open {
			s.choosePart(min(t.limit-s.bytes, left/int64(len(open))))
		}
		t.readParts(ctx, open)
	}
}

// choosePart picks the range just below the scan: eight times as long as the last, if that takes no more than so many bytes.
func (s *commitSearch) choosePart(bytes int64) {
	offsets := 8 * (s.part.To - s.part.From)
	if s.commitBytes > 0 {
		offsets = min(offsets, bytes/s.commitBytes)
	}
	s.part = kafka.Range{TopicPartition: s.whole.TopicPartition, From: max(s.whole.From, s.from-max(offsets, firstOffsets)), To: s.from}
	if s.earlier != nil {
		s.part.From = max(s.part.From, s.earlier.to)
	}
}

// readParts reads past open transactions, which would hide all later commits.
func (t *CommitTimes) readParts(ctx context.Context, searches []*commitSearch) {
	var parts []kafka.Range
	byPartition := map[int32]*commitSearch{}
	for _, s := range searches {
		parts, byPartition[s.part.Partition] = append(parts, s.part), s
	}
	var decoder record.Decoder
	options := kafka.ReadOptions{Uncommitted: true, Markers: true, Exact: true, BytesPerOffset: t.bytesPerOffset}
	for batch, err := range t.client.NewReader(parts, options).Batches(ctx) {
		if err == nil {
			s := byPartition[batch.Partition]
			s.batches = append(s.batches, commitBatch{BatchHeader: batch.BatchHeader, outcome: batch.Outcome})
			s.batches[len(s.batches)-1].keys, err = commitKeys(batch, &decoder)
		}
		switch unread, ofOne := errors.AsType[*kafka.ReadError](err); {
		case err == nil, errors.Is(err, kafka.ErrExpired):
		case ofOne:
			byPartition[unread.Partition].err = fmt.Errorf("%s: %w", unread.TopicPartition, unread.Err)
		default:
			for _, s := range searches {
				s.err = fmt.Errorf("%s: %w", s.part.TopicPartition, err)
			}
		}
	}
	var sum int64
	for _, s := range searches {
		t.bytes += s.takePart()
		sum += s.commitBytes
	}
	t.bytesPerOffset = max(sum/int64(len(searches)), smallCommit) + 1
}

func (s *commitSearch) takePart() (size int64) {
	var commits int64
	for _, b := range s.batches {
		commits += int64(b.Count)
	}
	size = s.take(s.part, s.batches)
	// Under compaction a range's length says little of its size, so the next is sized as if nothing were removed, unless
	// nearly all was.
	s.batches, s.commitBytes = nil, 0
	if size*8 > s.part.To-s.part.From {
		s.commitBytes = max(size/max(commits, 1), smallCommit)
	}
	return size
}
