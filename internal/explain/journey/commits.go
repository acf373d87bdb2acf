package journey

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// commitScan is how many offsets of __consumer_offsets are read in a row, on either side of a time.
const commitScan = 40_000

// commit is a record of __consumer_offsets that sets or removes a group's offset.
type commit struct {
	group string
	kafka.TopicPartition
	offset  int64 // negative if the offset was removed
	topicID string
	// streamTime is the highest time that Streams had taken from the partition's records. It is 0 for other applications.
	streamTime int64
}

// parseCommit returns nil for the records about members.
func parseCommit(r *record.Record) *commit {
	key, err := offsetlog.DecodeKey(r.Key)
	if err != nil || key.Kind != offsetlog.KindCommit {
		return nil
	}
	// A value that cannot be read counts as a removal: nothing is then concluded from the commits before it.
	c := &commit{group: key.Group, TopicPartition: kafka.TopicPartition{Topic: key.Topic, Partition: key.Partition}, offset: -1}
	if decoded, err := offsetlog.Decode(r.Key, r.Value); err == nil && decoded.Commit != nil {
		c.offset, c.streamTime = decoded.Commit.Offset, streamTimeOf(decoded.Commit.Metadata)
		if decoded.Commit.TopicID != (offsetlog.TopicID{}) {
			c.topicID = decoded.Commit.TopicID.String()
		}
	}
	return c
}

// streamTimeOf reads the metadata of a Streams commit: in Base64, a version of 1 or 2, the time as an i64, and more.
func streamTimeOf(metadata string) int64 {
	data, err := base64.StdEncoding.DecodeString(metadata)
	if err != nil || len(data) < 9 || data[0] != 1 && data[0] != 2 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(data[1:]))
}

// errNoCommitLog is for servers that speak Kafka's protocol and keep their commits elsewhere.
var errNoCommitLog = errors.New("the cluster has no " + offsetlog.Topic)

// commitLogOf returns the partition of __consumer_offsets that holds a group's commits.
func (s *site) commitLogOf(ctx context.Context, group string) (kafka.TopicPartition, error) {
	topic, listed := s.topology.Topic(offsetlog.Topic)
	if !listed || len(topic.Partitions) == 0 {
		_, err := s.Kafka.Topic(ctx, offsetlog.Topic) // tells a denied topic from a missing one
		if err == nil || errors.Is(err, kafka.ErrNotFound) {
			err = errNoCommitLog
		}
		return kafka.TopicPartition{}, commitLogError(err)
	}
	return topic.Partitions[offsetlog.PartitionFor(group, int32(len(topic.Partitions)))].TopicPartition, nil
}

// commitLogs returns the partitions of __consumer_offsets that hold some group's commits.
func (s *site) commitLogs(ctx context.Context) (logs []kafka.TopicPartition, err error) {
	for _, g := range s.groups {
		which, err := s.commitLogOf(ctx, g.Name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(logs, which) {
			logs = append(logs, which)
		}
	}
	return logs, nil
}

func commitLogError(err error) error {
	switch {
	case err == nil, errors.Is(err, errNoCommitLog):
		return err
	case errors.Is(err, kafka.ErrDenied):
		return fmt.Errorf("%w: links through transactions need Read on topic %s", kafka.ErrDenied, offsetlog.Topic)
	}
	return fmt.Errorf("the groups' commits were not read: %w", cluster.WithoutPartial(err))
}

// crossing is a commit that took a group past a record.
type crossing struct {
	at *entry
	// before is the commit that it replaced, or nil if none was found.
	before *entry
	// compacted says that compaction may have removed the commit that really took the group past the record.
	compacted bool
}

// history is what a group's commits say about one record.
type history struct {
	// crossings has more than one if the group was moved back and read the record again.
	crossings []crossing
	// open is a commit past the record whose transaction has not ended. aborted counts those that were aborted.
	open    *entry
	aborted int
	// reached says that a commit at or before the record was seen, or the removal of the group's offset.
	reached bool
	streams bool
	err     error
}

// commitsOf returns a group's commits for one partition.
func commitsOf(entries []*entry, group string, which kafka.TopicPartition) []*entry {
	return keep(entries, func(e *entry) bool {
		return e.commit != nil && e.commit.group == group && e.commit.TopicPartition == which
	})
}

// stale reports a commit that says nothing of the topic as it is now: a removal, or one for an earlier topic of its name.
func (s *site) stale(c *commit) bool {
	id := s.topicIDs[c.Topic]
	return c.offset < 0 || c.topicID != "" && id != "" && c.topicID != id
}

func (s *site) readHistory(st stretch, group string, r *entry) (h history) {
	var before *entry
	for _, e := range commitsOf(st.entries, group, r.TopicPartition) {
		past := e.commit.offset > r.offset && (before == nil || before.commit.offset <= r.offset)
		h.streams = h.streams || e.commit.streamTime != 0
		switch {
		case s.stale(e.commit):
			h, before = history{reached: true}, nil
		case e.delivered():
			if past {
				cleaned := st.holes(st.From, e.offset) || st.atStart && st.From > 0
				h.crossings = append(h.crossings, crossing{e, before, before == nil && !h.reached && cleaned})
			}
			h.reached, before = h.reached || len(h.crossings) == 0, e
		case past && e.outcome == record.Aborted:
			h.aborted++
		case past:
			h.open = e
		}
	}
	return h
}

// historyOf looks for the commits that took a group past a record. passed says that its present commit lies past it.
//
// No commit can pass a record before that is written, so the search starts at the record's time. The timestamp may be
// wrong, though, so it also goes back until it sees the group before the record.
func (s *site) historyOf(ctx context.Context, group string, r *entry, passed bool) history {
	which, err := s.commitLogOf(ctx, group)
	if err != nil {
		return history{err: err}
	}
	at, found := s.offsetsAt(ctx, r.timestamp, which)[which]
	if !found {
		return history{err: commitLogError(s.log(which).err)}
	}
	end := s.log(which).HighWatermark
	needs := func(st stretch) (older, newer bool) {
		h := s.readHistory(st, group, r)
		crossed := len(h.crossings) > 0
		// A short rest is read too: it may hold a second reading, or the removal of the topic that had this name.
		newer = !crossed && passed || end-st.To < commitScan/4
		return !h.reached && (crossed || passed && st.atEnd), newer
	}
	st := s.aroundOne(ctx, which, at, commitScan, needs)
	h := s.readHistory(st, group, r)
	if passed && len(h.crossings) == 0 && !st.atEnd && st.err == nil {
		st = s.aroundOne(ctx, which, s.bisect(ctx, kafka.Range{TopicPartition: which, From: st.To, To: end}, group, r), commitScan, needs)
		h = s.readHistory(st, group, r)
	}
	h.err = commitLogError(cmp.Or(st.err, ctx.Err()))
	return h
}

// bisect narrows down where a group that was far behind passed a record.
func (s *site) bisect(ctx context.Context, left kafka.Range, group string, r *entry) int64 {
	const probe = 4_000
	for left.To-left.From > commitScan/2 && ctx.Err() == nil {
		middle := (left.From + left.To) / 2
		st := s.aroundOne(ctx, left.TopicPartition, middle, probe, func(st stretch) (bool, bool) {
			none := len(commitsOf(st.entries, group, r.TopicPartition)) == 0
			return none, none
		})
		// A group that commits nothing here is taken to be away, and to catch up later.
		if slices.ContainsFunc(commitsOf(st.entries, group, r.TopicPartition), func(e *entry) bool { return e.commit.offset > r.offset }) {
			left.To = middle
		} else {
			left.From = middle
		}
	}
	return left.From
}
