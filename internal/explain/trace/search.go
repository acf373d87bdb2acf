package trace

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

const (
	// A partition is read backwards in windows of offsets that grow.
	firstWindow, maxWindow = 2_000, 512_000
	// alwaysSearched is how far back a partition is read even if it can only
	// hold older records, so that a key in two partitions tends to be noticed.
	alwaysSearched = 10_000
	progressEvery  = 100 * time.Millisecond
)

// Sighting is the last record with a key in one partition.
type Sighting struct {
	Partition         int32
	Offset, Timestamp int64
	// Key has the record's own bytes, which may differ from those that were sought.
	Key string
}

// Search is how far the search for a key has come.
type Search struct {
	// Sightings has the newest first: by timestamp, since offsets of different partitions do not compare.
	Sightings []Sighting
	// Read of Total offsets have been read. Skipped ones need not be, since they are older than a sighting.
	Read, Skipped, Total int64
	Partitions           int
	// Began is when the ends of the partitions were read: later records are not seen.
	Began    time.Time
	Finished bool
	// Err names what could not be read.
	Err error
	// Retrying says what a search under way is waiting for, or is nil.
	Retrying error
}

// Complete reports that no newer record can have been missed.
func (s Search) Complete() bool { return s.Finished && s.Err == nil }

// Fraction is the progress, from 0 to 1.
func (s Search) Fraction() float64 { return float64(s.Read+s.Skipped) / float64(max(s.Total, 1)) }

// FindKey looks for the newest record with a key, aborted or not: backwards from
// the end, first in the partitions that the key hashes to. It calls progress
// now and then. If ctx ends, it returns an unfinished search and no error.
func FindKey(ctx context.Context, c *cluster.Cluster, topicName string, key Key, progress func(Search)) (Search, error) {
	topic, topology, err := c.LiveTopic(ctx, topicName)
	if err != nil {
		return Search{}, err
	}
	matcher, err := newKeyMatcher(key)
	if err != nil {
		return Search{}, err
	}
	s := &searcher{client: c.Kafka, topic: topic, key: matcher, progress: progress}
	s.Began, s.Partitions = time.Now(), len(topic.Partitions)
	extents, held, err := coverage.Replicated(ctx, c.Kafka, topic)
	s.fail(err)
	localStarts, _ := c.Kafka.LocalStartOffsets(ctx, topic.Partitions) // they only decide what is read first
	left := map[kafka.TopicPartition]*unread{}
	var hashed, others []*unread
	for _, p := range topic.Partitions {
		e, known := extents[p.TopicPartition]
		if !known {
			continue
		}
		s.Total += e.End - e.Start
		s.coverage.Want(kafka.Range{TopicPartition: p.TopicPartition, From: e.Start, To: e.End})
		u := &unread{Partition: p, from: e.Start, to: e.HighWatermark, localStart: localStarts[p.TopicPartition]}
		u.recent = max(u.to-alwaysSearched, u.localStart)
		left[p.TopicPartition] = u
		if len(routedBy(key.Bytes, len(topic.Partitions), p.Partition)) > 0 {
			hashed = append(hashed, u)
		} else {
			others = append(others, u)
		}
	}
	for _, hidden := range held {
		u := left[hidden.TopicPartition]
		s.searchHidden(ctx, c.Settings.LogDirs, origin{u.Partition, topology.ClusterID, topic.ID}, u, hidden)
	}
	s.search(ctx, hashed)
	s.search(ctx, others)
	s.fail(matcher.doubts())
	if ctx.Err() == nil {
		s.coverage.Fail(c.Kafka.CheckExtents(ctx, topic, extents))
	}
	s.Finished = ctx.Err() == nil
	if s.Finished {
		s.Err = s.coverage.Verdict().Err()
	}
	return s.Search, nil
}

// routedBy returns the partitioners that put a key in a partition.
func routedBy(key []byte, partitions int, partition int32) (kinds []partitioner.Kind) {
	for _, kind := range partitioner.Hashing() {
		if choice, ok := kind.ByKey(key, partitions); ok && choice.Partition == partition {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// unread is what is left to search of a partition.
type unread struct {
	kafka.Partition
	from, to int64
	// Offsets below localStart are in remote storage. Those from recent on are read even if they are older than a sighting.
	localStart, recent int64
}

type searcher struct {
	Search
	client     *kafka.Client
	topic      kafka.Topic
	coverage   coverage.Coverage
	key        keyMatcher
	progress   func(Search)
	reportedAt time.Time
}

func (s *searcher) search(ctx context.Context, left []*unread) {
	for window := int64(firstWindow); ctx.Err() == nil; window = min(4*window, maxWindow) {
		s.skipOlder(ctx, left)
		left = slices.DeleteFunc(left, func(u *unread) bool { return u.from >= u.to })
		if len(left) == 0 {
			return
		}
		s.readBack(ctx, left, window)
		s.progress(s.Search)
	}
}

// skipOlder leaves out what the brokers' time index shows to be older than the newest sighting.
func (s *searcher) skipOlder(ctx context.Context, left []*unread) {
	var partitions []kafka.Partition
	for _, u := range left {
		if u.from < min(u.to, u.recent) {
			partitions = append(partitions, u.Partition)
		}
	}
	if len(partitions) == 0 || len(s.Sightings) == 0 || s.Sightings[0].Timestamp <= 0 {
		return
	}
	firstNewer, _ := s.client.OffsetsAt(ctx, partitions, time.UnixMilli(s.Sightings[0].Timestamp)) // without an answer, all is read
	for _, u := range left {
		if offset, ok := firstNewer[u.TopicPartition]; ok {
			s.skip(u, max(u.from, min(offset, u.recent, u.to)))
		}
	}
}

// skip leaves out the oldest offsets of a partition, since they cannot hold a newer record than a sighting.
func (s *searcher) skip(u *unread, to int64) {
	s.coverage.Pass(kafka.Range{TopicPartition: u.TopicPartition, From: u.from, To: to})
	s.Skipped, u.from = s.Skipped+to-u.from, to
}

// addSighting takes a partition's last record with the key, after which its older offsets need not be read.
func (s *searcher) addSighting(u *unread, sighting Sighting) {
	sightings := append(slices.Clone(s.Sightings), sighting) // those that were reported stay as they are
	slices.SortStableFunc(sightings, func(a, b Sighting) int { return cmp.Compare(b.Timestamp, a.Timestamp) })
	s.Sightings = sightings
	s.skip(u, u.to)
}

func (s *searcher) fail(err error) {
	s.coverage.Fail(err)
	s.Err = s.coverage.Failures()
}

// searchHidden looks through the offsets above a high watermark, which only a log directory can give.
func (s *searcher) searchHidden(ctx context.Context, dirs []string, o origin, u *unread, hidden *kafka.ReadError) {
	sighting, err := o.searchOnDisk(ctx, dirs, hidden.Range, s.key)
	if sighting != nil {
		s.addSighting(u, *sighting)
	}
	if err != nil {
		s.fail(withDiskFailure(hidden, err))
		return
	}
	s.coverage.Pass(hidden.Range)
	s.Read += hidden.To - hidden.From
}

// readBack reads the last window of each partition. A sighting counts only once
// the window is over, since a later record in it may have the key too.
func (s *searcher) readBack(ctx context.Context, left []*unread, window int64) {
	ranges := make([]kafka.Range, len(left))
	for i, u := range left {
		ranges[i] = kafka.Range{TopicPartition: u.TopicPartition, From: max(u.from, u.to-window), To: u.to}
		if u.localStart < u.to { // a window is read forwards, so a failing remote store would hide its local part
			ranges[i].From = max(ranges[i].From, u.localStart)
		}
	}
	seen, failed := s.read(ctx, ranges)
	if ctx.Err() != nil {
		return
	}
	for i, u := range left {
		s.Read, u.to = s.Read+u.to-ranges[i].From, ranges[i].From
		sighting, sighted := seen[u.Partition.Partition]
		if sighted {
			s.addSighting(u, sighting)
		}
		for _, gap := range failed[u.Partition.Partition] {
			switch {
			case sighted && gap.To <= sighting.Offset: // it held only older records
			case gap.From <= ranges[i].From && gap.To >= ranges[i].To: // an earlier window would be waited for in vain too
				s.fail(&kafka.ReadError{Range: kafka.Range{TopicPartition: u.TopicPartition, From: u.from, To: gap.To}, Err: gap.Err})
				u.from = u.to
			default:
				s.fail(gap)
			}
		}
	}
}

func (s *searcher) read(ctx context.Context, ranges []kafka.Range) (seen map[int32]Sighting, failed map[int32][]*kafka.ReadError) {
	seen, failed = map[int32]Sighting{}, map[int32][]*kafka.ReadError{}
	var reader *kafka.Reader
	report := func(trouble error) {
		if time.Since(s.reportedAt) > progressEvery {
			offsets, _ := reader.Progress()
			soFar := s.Search
			soFar.Read, soFar.Retrying = soFar.Read+offsets, trouble
			s.reportedAt = time.Now()
			s.progress(soFar)
		}
	}
	reader = s.client.NewReader(ranges, kafka.ReadOptions{
		Uncommitted: true, Exact: true, TopicIDs: map[string]string{s.topic.Name: s.topic.ID},
		Waiting: func(trouble error) {
			if trouble != nil {
				report(trouble)
			}
		},
	})
	records := 0
	for r, err := range reader.Records(ctx) {
		// Records that expire during the search are no longer in the topic.
		if gap, ok := errors.AsType[*kafka.ReadError](err); ok && !errors.Is(err, kafka.ErrExpired) {
			failed[gap.Partition] = append(failed[gap.Partition], gap)
		}
		if err != nil {
			continue
		}
		if s.key.matches(ctx, r.Batch.TopicPartition, &r.Record) {
			seen[r.Batch.Partition] = Sighting{r.Batch.Partition, r.Offset, r.Timestamp, string(r.Key)}
		}
		records++
		if records%256 == 0 {
			report(nil)
		}
	}
	s.coverage.Pass(reader.Passed()...)
	return seen, failed
}
