package rebalance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/serde/offsetlog"
	"kwhere/internal/text/human"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// DefaultScan is how many bytes of __consumer_offsets are searched for a group's past.
const DefaultScan = 32 << 20

// Journal reads a group's own partition of __consumer_offsets. It is for one goroutine at a time.
type Journal struct {
	client   *kafka.Client
	recorder *Recorder
	limit    int64

	replay     *replay
	next       int64
	topicNames map[string]string
	reach      Reach
}

// Reach is how far a journal has got.
type Reach struct {
	Partition kafka.TopicPartition
	// Cut is the limit in bytes if that has ended a scan, or else 0.
	Cut int64
	// Skipped counts the group's records that could not be decoded.
	Skipped int
}

// Caveats say what the journal has not seen.
func (r Reach) Caveats() (sentences []string) {
	if r.Cut > 0 {
		sentences = append(sentences,
			fmt.Sprintf("the scan of %s went back %s at most: there may be older generations", r.Partition, human.Bytes(r.Cut)))
	}
	if r.Skipped > 0 {
		sentences = append(sentences,
			fmt.Sprintf("%s of the group in %s could not be decoded", human.Plural(r.Skipped, "record"), r.Partition))
	}
	return sentences
}

// NewJournal returns a journal that feeds a recorder, and reads at most limit bytes at a time.
func NewJournal(client *kafka.Client, recorder *Recorder, limit int64) *Journal {
	return &Journal{client: client, recorder: recorder, limit: limit, topicNames: map[string]string{}}
}

// Read takes in what was written since the last call, from the end backwards.
// group is the group as it was described just before, or only its name. The
// error matches [errors.ErrUnsupported] if the topic has nothing on such groups.
func (j *Journal) Read(ctx context.Context, group kafka.Group) (Reach, error) {
	if !isLogged(group) {
		return j.reach, unloggedError(group.Type)
	}
	if err := j.read(ctx, group); err != nil {
		return j.reach, unread(err)
	}
	return j.reach, nil
}

// isLogged reports a group whose generations can be read from __consumer_offsets.
func isLogged(group kafka.Group) bool {
	return slices.Contains([]string{"", kafka.ClassicGroup, kafka.ConsumerGroup, kafka.StreamsGroup}, group.Type)
}

// unread does not wrap err: what comes of one partition is never a partial result.
func unread(err error) error {
	return &unreadError{cause: err.Error(), denied: errors.Is(err, kafka.ErrDenied)}
}

// read scans the offsets since the last call and replays them. After a gap, the replay starts afresh.
func (j *Journal) read(ctx context.Context, group kafka.Group) error {
	began := time.Now()
	whole, err := j.locate(ctx, group.Name)
	if err != nil {
		return err
	}
	truncated := j.next > whole.To // the numbers of the generations will show what was lost
	j.next = min(j.next, whole.To)
	broken := j.replay == nil || whole.From > j.next
	whole.From = max(whole.From, j.next)
	found, err := j.scanBack(ctx, func(name string) bool { return name == group.Name }, whole)
	if err == nil {
		err = j.nameTopics(ctx, found.writes)
	}
	if err != nil {
		return err
	}
	if found.hitLimit {
		j.reach.Cut = j.limit
	}
	if broken || found.hitLimit {
		if group.Type != kafka.ConsumerGroup && group.Type != kafka.StreamsGroup {
			group.Members = nil
		}
		j.replay = newReplay(found.writes, group.Members, j.topicNames)
		j.replay.seenFrom = whole.From
	}
	if j.replay.topology == nil { // its record may lie before the scan
		j.replay.topology = group.Subtopologies
	}
	j.replay.seenFrom = max(j.replay.seenFrom, found.seenFrom)
	if truncated {
		j.replay.seenFrom = whole.To + 1
	}
	j.next, j.reach.Partition, j.reach.Skipped = whole.To, whole.TopicPartition, j.reach.Skipped+found.skipped
	j.recorder.log(began, j.replay.play(found.writes))
	return nil
}

func (j *Journal) locate(ctx context.Context, group string) (kafka.Range, error) {
	topic, err := j.client.Topic(ctx, offsetlog.Topic)
	if err != nil {
		return kafka.Range{}, err
	}
	if len(topic.Partitions) == 0 {
		return kafka.Range{}, errors.New("it has no partitions yet")
	}
	own := topic.Partitions[offsetlog.PartitionFor(group, int32(len(topic.Partitions)))]
	start, end, err := cluster.StartsAndEnds(ctx, j.client, own)
	return kafka.Range{TopicPartition: own.TopicPartition, From: start[own.TopicPartition], To: end[own.TopicPartition]}, err
}

// scanResult is what a scan has found, oldest first.
type scanResult struct {
	writes   []write
	skipped  int
	bytes    int64
	hitLimit bool
	// seenFrom is above every offset that was gone, undecodable or beyond the limit.
	seenFrom int64
}

// scanBack reads growing ranges, from the end backwards, up to the byte limit. Under compaction a range's
// length says little of its size, so a range that turns out to pass the limit is dropped as a whole.
func (j *Journal) scanBack(ctx context.Context, wanted func(group string) bool, whole kafka.Range) (all scanResult, err error) {
	for offsets := int64(1024); whole.To > whole.From; {
		part := whole
		part.From = max(whole.From, whole.To-offsets)
		found, err := j.scan(ctx, wanted, part, j.limit-all.bytes)
		all.seenFrom = max(all.seenFrom, found.seenFrom)
		all.hitLimit = found.hitLimit
		if err != nil || found.hitLimit {
			return all, err
		}
		all.writes, all.skipped, all.bytes = append(found.writes, all.writes...), all.skipped+found.skipped, all.bytes+found.bytes
		fitting := (j.limit - all.bytes) / (found.bytes/offsets + 1)
		whole.To, offsets = part.From, 4*offsets
		if found.bytes > offsets/4 { // not emptied by compaction, so the next may be as dense
			offsets = max(min(offsets, fitting*9/10), 1024)
		}
	}
	return all, nil
}

func (j *Journal) scan(ctx context.Context, wanted func(group string) bool, part kafka.Range, limit int64) (found scanResult, err error) {
	var decoder record.Decoder
	// An open transaction of commits must not hide the generations behind it.
	reader := j.client.NewReader([]kafka.Range{part}, kafka.ReadOptions{Uncommitted: true, Markers: true})
	next := part.From
	for batch, err := range reader.Batches(ctx) {
		if errors.Is(err, kafka.ErrExpired) {
			continue
		}
		if unread, ok := errors.AsType[*kafka.ReadError](err); ok {
			return found, unread.Err
		}
		if err != nil {
			return found, err
		}
		found.bytes += int64(batch.Size)
		if found.bytes > limit {
			return scanResult{hitLimit: true, seenFrom: part.To}, nil
		}
		if batch.BaseOffset > next {
			found.seenFrom = batch.BaseOffset
		}
		skipped := found.skipped
		if !batch.Transactional {
			found.take(wanted, batch, &decoder)
		}
		next = batch.LastOffset + 1
		if int64(batch.Count) != next-batch.BaseOffset || found.skipped > skipped {
			found.seenFrom = next
		}
	}
	if next < part.To {
		found.seenFrom = part.To
	}
	return found, nil
}

func (f *scanResult) take(wanted func(group string) bool, batch *kafka.Batch, decoder *record.Decoder) {
	w := write{offset: batch.LastOffset}
	for r, err := range batch.Records(decoder) {
		if err != nil {
			f.skipped++
			break
		}
		if key, err := offsetlog.DecodeKey(r.Key); err != nil || !wanted(key.Group) || key.Kind == offsetlog.KindCommit {
			continue
		}
		decoded, err := offsetlog.Decode(r.Key, r.Value)
		if err != nil {
			f.skipped++
			continue
		}
		w.at, w.records = earlier(time.UnixMilli(r.Timestamp), time.Now()), append(w.records, decoded)
	}
	if len(w.records) > 0 {
		f.writes = append(f.writes, w)
	}
}

// nameTopics learns the topics that KIP-848 records name by id. A deleted one keeps its id for a name.
func (j *Journal) nameTopics(ctx context.Context, writes []write) error {
	var ids, subscribed []string
	for _, w := range writes {
		for _, r := range w.records {
			if r.Member != nil {
				subscribed = append(subscribed, r.Member.Subscription...)
			}
			if r.Current != nil && !r.Streams() {
				for _, topic := range r.Current.Assigned {
					ids = append(ids, topic.TopicID.String())
				}
			}
		}
	}
	slices.Sort(subscribed)
	someTopics := func(ctx context.Context) (kafka.Topology, error) {
		return j.client.Topics(ctx, slices.Compact(subscribed)...)
	}
	named := func(id string) bool { return j.topicNames[id] != "" }
	for _, lookUp := range []func(context.Context) (kafka.Topology, error){someTopics, j.client.Topology} {
		ids = slices.DeleteFunc(ids, named)
		if len(ids) == 0 {
			return nil
		}
		topology, err := lookUp(ctx)
		if err != nil {
			return err
		}
		for _, topic := range topology.Topics {
			j.topicNames[topic.ID] = topic.Name
		}
	}
	for _, id := range slices.DeleteFunc(ids, named) {
		j.topicNames[id] = id
	}
	return nil
}

// unloggedError is the type of a group whose past cannot be read.
type unloggedError string

func (e unloggedError) Error() string {
	if e == cluster.OldGroup {
		return "ZooKeeper keeps no past, so only what happens while kwhere watches is known"
	}
	return fmt.Sprintf("the past of a %s group cannot be read, so only what happens while kwhere watches is known", string(e))
}

func (unloggedError) Is(target error) bool { return target == errors.ErrUnsupported }

type unreadError struct {
	cause  string
	denied bool
}

func (e *unreadError) Error() string {
	if e.denied {
		return "denied: earlier rebalances, and those between polls, need Read on topic " + offsetlog.Topic
	}
	return fmt.Sprintf("earlier rebalances cannot be read from %s: %s", offsetlog.Topic, e.cause)
}

func (e *unreadError) Is(target error) bool { return e.denied && target == kafka.ErrDenied }
