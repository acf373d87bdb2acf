package trace

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
)

const (
	// A partition is read backwards in windows of offsets that grow.
	firstWindow, largestWindow = 2_000, 512_000
	// alwaysSearched is how far back a partition is read even if it can only
	// hold older records, so that a key in two partitions tends to be noticed.
	alwaysSearched = 10_000
	progressEvery  = 100 * time.Millisecond
)

// Sighting is the last record with a key in one partition.
type Sighting struct {
	Partition         int32
	Offset, Timestamp int64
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
}

// Complete reports that no newer record can have been missed.
func (s Search) Complete() bool { return s.Finished && s.Err == nil }

// Fraction is the progress, from 0 to 1.
func (s Search) Fraction() float64 { return float64(s.Read+s.Skipped) / float64(max(s.Total, 1)) }

// FindKey looks for the newest record with a key, aborted or not: backwards from
// the end, first in the partitions that the key hashes to. It calls progress
// now and then. If ctx ends, it returns an unfinished search and no error.
func FindKey(ctx context.Context, c *cluster.Cluster, topicName string, key []byte, progress func(Search)) (Search, error) {
	topic, topology, err := c.LiveTopic(ctx, topicName)
	if err != nil {
		return Search{}, err
	}
	bounds, err := c.BoundsOf(ctx, topology)
	s := &searcher{client: c.Kafka, key: key, progress: progress, Search: Search{Began: time.Now(), Partitions: len(topic.Partitions), Err: err}}
	var hashed, others []*unread
	for _, p := range topic.Partitions {
		start, end, known := bounds.Of(p.TopicPartition)
		if !known {
			continue
		}
		s.Total += end - start
		if u := (&unread{Partition: p, from: start, to: end, end: end}); len(routedBy(key, len(topic.Partitions), p.Partition)) > 0 {
			hashed = append(hashed, u)
		} else {
			others = append(others, u)
		}
	}
	s.search(ctx, hashed)
	s.search(ctx, others)
	s.Finished = ctx.Err() == nil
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
	from, to, end int64
}

type searcher struct {
	Search
	client     *kafka.Client
	key        []byte
	progress   func(Search)
	reportedAt time.Time
}

func (s *searcher) search(ctx context.Context, left []*unread) {
	for window := int64(firstWindow); ctx.Err() == nil; window = min(4*window, largestWindow) {
		if window > firstWindow {
			s.skipOlder(ctx, left)
		}
		if left = slices.DeleteFunc(left, func(u *unread) bool { return u.from >= u.to }); len(left) == 0 {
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
		if u.from < min(u.to, u.end-alwaysSearched) {
			partitions = append(partitions, u.Partition)
		}
	}
	if len(partitions) == 0 || len(s.Sightings) == 0 || s.Sightings[0].Timestamp <= 0 {
		return
	}
	firstNewer, _ := s.client.OffsetsAt(ctx, partitions, time.UnixMilli(s.Sightings[0].Timestamp)) // without an answer, all is read
	for _, u := range left {
		if offset, ok := firstNewer[u.TopicPartition]; ok {
			from := max(u.from, min(offset, u.end-alwaysSearched, u.to))
			s.Skipped, u.from = s.Skipped+from-u.from, from
		}
	}
}

// readBack reads the last window of each partition. A sighting counts only once
// the window is over, since a later record in it may have the key too.
func (s *searcher) readBack(ctx context.Context, left []*unread, window int64) {
	ranges := make([]kafka.Range, len(left))
	for i, u := range left {
		ranges[i] = kafka.Range{TopicPartition: u.TopicPartition, From: max(u.from, u.to-window), To: u.to}
	}
	seen, failed := s.read(ctx, ranges)
	if ctx.Err() != nil {
		return
	}
	sightings := slices.Clone(s.Sightings) // those that were reported stay as they are
	for i, u := range left {
		s.Read, u.to = s.Read+u.to-ranges[i].From, ranges[i].From
		if sighting, ok := seen[u.Partition.Partition]; ok {
			sightings = append(sightings, sighting)
			s.Skipped, u.from = s.Skipped+u.to-u.from, u.to
		}
		if err := failed[u.Partition.Partition]; err != nil {
			s.Err, u.from = kafka.Partial(s.Err, fmt.Errorf("the search of %s ended early: %w", u.TopicPartition, err)), u.to
		}
	}
	slices.SortStableFunc(sightings, func(a, b Sighting) int { return cmp.Compare(b.Timestamp, a.Timestamp) })
	s.Sightings = sightings
}

func (s *searcher) read(ctx context.Context, ranges []kafka.Range) (seen map[int32]Sighting, failed map[int32]error) {
	seen, failed = map[int32]Sighting{}, map[int32]error{}
	reader := s.client.NewReader(ranges, kafka.ReadOptions{Uncommitted: true})
	records := 0
	for r, err := range reader.Records(ctx) {
		if gap, ok := errors.AsType[*kafka.ReadError](err); ok && !errors.Is(err, kafka.ErrExpired) {
			failed[gap.Partition] = gap.Err
		}
		if err != nil {
			continue
		}
		if r.Key != nil && bytes.Equal(r.Key, s.key) {
			seen[r.Batch.Partition] = Sighting{r.Batch.Partition, r.Offset, r.Timestamp}
		}
		if records++; records%256 == 0 && time.Since(s.reportedAt) > progressEvery {
			offsets, _ := reader.Progress()
			soFar := s.Search
			soFar.Read += offsets
			s.reportedAt = time.Now()
			s.progress(soFar)
		}
	}
	return seen, failed
}
