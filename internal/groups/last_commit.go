package groups

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// DefaultCommitScan is how many bytes of each partition of __consumer_offsets are searched for last commits.
const DefaultCommitScan = 2 << 20

// LastCommit is when a group last committed, by its coordinator's clock. The zero value is unknown.
type LastCommit struct {
	At time.Time
	// Earlier says that the search ended at At without finding it: the commit is at least that old.
	Earlier bool
}

// Known reports that there is a time or a bound.
func (l LastCommit) Known() bool { return !l.At.IsZero() }

// CommitTimes finds when groups last committed. No request tells that, so it reads __consumer_offsets from the end backwards,
// which takes Read on that topic. A later call reads only what was written since. It is for one goroutine at a time.
type CommitTimes struct {
	client *kafka.Client
	limit  int64
	scans  map[int32]*commitScan
}

// NewCommitTimes reads about limit bytes of a partition at most.
func NewCommitTimes(client *kafka.Client, limit int64) *CommitTimes {
	return &CommitTimes{client, limit, map[int32]*commitScan{}}
}

// commitScan is what is known of the offsets from..to of one partition.
type commitScan struct {
	from, to int64
	bytes    int64
	oldest   time.Time
	// newest has the time of each commit that is in force.
	newest map[string]map[kafka.TopicPartition]time.Time
	// committed says how the transaction that each producer has open at from has ended.
	committed map[int64]bool
}

// Read returns the last commits by group name. It leaves out groups without commits, share groups and those in ZooKeeper,
// and those that the error is about.
func (t *CommitTimes) Read(ctx context.Context, groups ...cluster.Group) (map[string]LastCommit, error) {
	groups = slices.DeleteFunc(slices.Clone(groups), func(g cluster.Group) bool {
		return len(g.Commits) == 0 || g.Type == kafka.ShareGroup || g.Type == cluster.OldGroup
	})
	if len(groups) == 0 {
		return nil, nil
	}
	topic, err := t.client.Topic(ctx, offsetlog.Topic)
	if err != nil || len(topic.Partitions) == 0 {
		return nil, err
	}
	wanted := map[int32][]cluster.Group{}
	var partitions []kafka.Partition
	for _, g := range groups {
		number := offsetlog.PartitionFor(g.Name, int32(len(topic.Partitions)))
		if wanted[number] == nil {
			partitions = append(partitions, topic.Partitions[number])
		}
		wanted[number] = append(wanted[number], g)
	}
	starts, ends, err := cluster.StartsAndEnds(ctx, t.client, partitions...)

	const maxConcurrent = 16
	var reads errgroup.Group
	reads.SetLimit(maxConcurrent)
	var mu sync.Mutex
	found, failures, earlier := map[string]LastCommit{}, []error{err}, maps.Clone(t.scans)
	for _, p := range partitions {
		end, hasEnd := ends[p.TopicPartition]
		if !hasEnd {
			continue
		}
		reads.Go(func() error {
			whole := kafka.Range{TopicPartition: p.TopicPartition, From: starts[p.TopicPartition], To: end}
			scan, err := t.extend(ctx, earlier[p.Partition], whole, wanted[p.Partition])
			mu.Lock()
			defer mu.Unlock()
			t.scans[p.Partition], failures = scan, append(failures, err)
			for _, g := range wanted[p.Partition] {
				if last := scan.lastOf(g); last.Known() {
					found[g.Name] = last
				}
			}
			return nil
		})
	}
	_ = reads.Wait() // none fails
	return found, kafka.Partial(failures...)
}

func (s *commitScan) lastOf(g cluster.Group) (last LastCommit) {
	if s == nil {
		return last
	}
	for p, at := range s.newest[g.Name] {
		if _, inForce := g.Commits[p]; inForce && at.After(last.At) {
			last.At = at
		}
	}
	if !last.Known() {
		return LastCommit{At: s.oldest, Earlier: true}
	}
	return last
}

func (s *commitScan) hasAll(groups []cluster.Group) bool {
	return !slices.ContainsFunc(groups, func(g cluster.Group) bool { return s.lastOf(g).Earlier })
}

// extend reads growing ranges backwards until each group has a commit. On reaching an earlier scan it goes on from where
// that one began. It returns nil with an error, since a commit before a gap may not be the last.
func (t *CommitTimes) extend(ctx context.Context, earlier *commitScan, whole kafka.Range, groups []cluster.Group) (*commitScan, error) {
	s := &commitScan{from: whole.To, to: whole.To, newest: map[string]map[kafka.TopicPartition]time.Time{}, committed: map[int64]bool{}}
	if earlier != nil && (earlier.to > whole.To || earlier.to < whole.From) {
		earlier = nil
	}
	for offsets := int64(256); s.from > whole.From && s.bytes < t.limit && !s.hasAll(groups); {
		if earlier != nil && s.from <= earlier.to {
			s.join(earlier)
			earlier = nil
			continue
		}
		part := kafka.Range{TopicPartition: whole.TopicPartition, From: max(whole.From, s.from-offsets), To: s.from}
		if earlier != nil {
			part.From = max(part.From, earlier.to)
		}
		size, err := s.read(ctx, t.client, part)
		if err != nil {
			return nil, err
		}
		// Under compaction a range's length says little of its size, so the next is sized as if nothing were removed.
		const bytesPerCommit = 64
		fitting := max((t.limit-s.bytes)/bytesPerCommit, 256)
		offsets *= 8
		if size*8 > part.To-part.From {
			offsets = min(offsets, fitting)
		}
	}
	return s, nil
}

// join adds a scan of the offsets just below.
func (s *commitScan) join(earlier *commitScan) {
	for group, times := range earlier.newest {
		for p, at := range times {
			s.note(group, p, at)
		}
	}
	maps.Copy(s.committed, earlier.committed)
	if !earlier.oldest.IsZero() {
		s.oldest = earlier.oldest
	}
	s.from, s.bytes = earlier.from, s.bytes+earlier.bytes
}

// note keeps the first time that it is given, since the scan goes backwards.
func (s *commitScan) note(group string, p kafka.TopicPartition, at time.Time) {
	if s.newest[group] == nil {
		s.newest[group] = map[kafka.TopicPartition]time.Time{}
	}
	if _, has := s.newest[group][p]; !has {
		s.newest[group][p] = at
	}
}

// commitBatch is a marker, or the commits of one batch.
type commitBatch struct {
	record.BatchHeader
	outcome record.Outcome
	keys    []offsetlog.Key
}

// read takes in the range just below the scan. It reads past open transactions, which would hide all later commits,
// and counts a transaction's commits once it has seen the marker.
func (s *commitScan) read(ctx context.Context, client *kafka.Client, part kafka.Range) (size int64, err error) {
	var batches []commitBatch
	var decoder record.Decoder
	options := kafka.ReadOptions{Uncommitted: true, Markers: true, Exact: true}
	for batch, err := range client.NewReader([]kafka.Range{part}, options).Batches(ctx) {
		if errors.Is(err, kafka.ErrExpired) {
			continue
		}
		if err != nil {
			return 0, fmt.Errorf("%s: %w", part.TopicPartition, withoutRange(err))
		}
		keys, err := commitKeys(batch, &decoder)
		if err != nil {
			return 0, err
		}
		size, batches = size+int64(batch.Size), append(batches, commitBatch{batch.BatchHeader, batch.Outcome, keys})
	}
	for _, b := range slices.Backward(batches) {
		s.oldest = time.UnixMilli(b.MaxTimestamp)
		committed, ended := s.committed[b.ProducerID]
		switch {
		case b.Control:
			s.committed[b.ProducerID] = b.outcome == record.Committed
		case b.Transactional && !ended:
			s.to = max(b.BaseOffset, part.From) // the next call reads it again, perhaps with its marker
		case !b.Transactional || committed:
			for _, key := range b.keys {
				s.note(key.Group, kafka.TopicPartition{Topic: key.Topic, Partition: key.Partition}, s.oldest)
			}
		}
	}
	s.from, s.bytes = part.From, s.bytes+size
	return size, nil
}

func commitKeys(batch *kafka.Batch, decoder *record.Decoder) (keys []offsetlog.Key, err error) {
	if batch.Control {
		return nil, nil
	}
	for r, err := range batch.Records(decoder) {
		if err != nil {
			return nil, err
		}
		if key, err := offsetlog.DecodeKey(r.Key); err == nil && key.Kind == offsetlog.KindCommit && r.Value != nil {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func withoutRange(err error) error {
	if unread, ok := errors.AsType[*kafka.ReadError](err); ok {
		return unread.Err
	}
	return err
}
