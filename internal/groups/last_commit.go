package groups

import (
	"context"
	"maps"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// DefaultCommitScan is how many bytes of a partition of __consumer_offsets are searched for last commits.
	DefaultCommitScan = 2 << 20
	// fullScans is how many times a partition's limit one search may read in all. A cluster usually has 50 partitions.
	fullScans = 8
)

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
	bytes  int64 // that the last call has read

	bytesPerOffset int64 // as last seen
}

// NewCommitTimes reads about limit bytes of a partition at most, and in one call eight times that in all.
func NewCommitTimes(client *kafka.Client, limit int64) *CommitTimes {
	return &CommitTimes{client: client, limit: limit, scans: map[int32]*commitScan{}}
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
	t.bytes = 0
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

	var searches []*commitSearch
	for _, p := range partitions {
		if end, hasEnd := ends[p.TopicPartition]; hasEnd {
			whole := kafka.Range{TopicPartition: p.TopicPartition, From: starts[p.TopicPartition], To: end}
			searches = append(searches, newCommitSearch(whole, wanted[p.Partition], t.scans[p.Partition]))
		}
	}
	t.search(ctx, searches)

	found, failures := map[string]LastCommit{}, []error{err}
	for _, s := range searches {
		if s.err != nil { // a commit before a gap may not be the last
			delete(t.scans, s.whole.Partition)
			failures = append(failures, s.err)
			continue
		}
		t.scans[s.whole.Partition] = s.commitScan
		for _, g := range s.groups {
			if last := s.lastOf(g); last.Known() {
				found[g.Name] = last
			}
		}
	}
	return found, kafka.Partial(failures...)
}

// Pause is how much longer a poll should wait for what the last Read fetched: half a second for each MiB.
func (t *CommitTimes) Pause() time.Duration { return time.Duration(t.bytes>>10) * time.Second / 2048 }

func (s *commitScan) lastOf(g cluster.Group) (last LastCommit) {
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

// take adds the batches of the range just below the scan, and counts a transaction's commits once it has seen the marker.
func (s *commitScan) take(part kafka.Range, batches []commitBatch) (size int64) {
	for _, b := range slices.Backward(batches) {
		s.oldest, size = time.UnixMilli(b.MaxTimestamp), size+int64(b.Size)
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
	return size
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
