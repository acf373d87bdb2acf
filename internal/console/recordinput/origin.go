package recordinput

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"kwhere/internal/console/topicrules"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

// An export names its topic, but that name may stand for another topic here, and its keys may have been edited.
// This file finds out whether a record's partition still means what it did.

const (
	lookupRecords = 2000 // read at once, since an export goes on with the next offsets
	lookupTimeout = 3 * time.Second
	// comparedRecords is how many are looked up to recognise a topic, since compaction may have removed some.
	comparedRecords = 20
	// minKeysWithoutOffsets is how many keys it takes to overrule partitions that may have been typed on purpose.
	minKeysWithoutOffsets = 10
)

// origin is a topic that records come from.
type origin struct {
	name    string
	differs string // why its partitions cannot be kept; empty if they can
	kept    bool   // a record of it was sent to its own partition

	windows    map[int32]*keyWindow
	unreadable bool
}

// keyWindow holds the records that a partition has in a range of offsets.
type keyWindow struct {
	from, to int64
	records  map[int64]storedRecord
}

type storedRecord struct {
	keyHash   uint64
	timestamp int64
}

// preview is what the start of the input shows of one topic.
type preview struct {
	keys    topicrules.Placements
	highest int32
	first   []*Record // the first few with a key and an offset
}

// learn notes a record from the start of the input, before any is routed.
func (t *Router) learn(r *Record) {
	if r.FromPartition == nil {
		return
	}
	p := t.previews[r.FromTopic]
	if p == nil {
		p = &preview{keys: topicrules.Placements{}}
		t.previews[r.FromTopic] = p
	}
	p.keys.Add(r.Key, *r.FromPartition)
	p.highest = max(p.highest, *r.FromPartition)
	if len(p.first) < comparedRecords && r.Key != nil && r.FromOffset != nil {
		first := &Record{FromPartition: r.FromPartition, FromOffset: r.FromOffset}
		first.Key, first.Timestamp = bytes.Clone(r.Key), r.Timestamp
		p.first = append(p.first, first)
	}
}

func (t *Router) origin(ctx context.Context, name string) (*origin, error) {
	if t.origins[name] != nil {
		return t.origins[name], nil
	}
	from := &origin{name: name, windows: map[int32]*keyWindow{}}
	switch name {
	case t.topic:
	case "":
		from.differs = "the records name no topic"
	default:
		topic, err := t.client.Topic(ctx, name)
		var refusal *kafka.Error
		switch {
		case errors.Is(err, kafka.ErrNotFound) || errors.Is(err, kafka.ErrDenied) || errors.As(err, &refusal):
			from.differs = "the partition count of " + name + " is not known here"
		case err != nil:
			return nil, fmt.Errorf("cannot tell whether %s has as many partitions as %s: %w. "+
				"--keep-partition or --reroute decides without that", name, t.topic, err)
		case len(topic.Partitions) != int(t.partitions):
			from.differs = fmt.Sprintf("%s has %s and %s has %d",
				name, human.Plural(len(topic.Partitions), "partition"), t.topic, t.partitions)
		}
	}
	if from.differs == "" {
		from.differs = t.namesakeDiffers(ctx, from)
	}
	t.origins[name] = from
	return from, nil
}

func (t *Router) morePartitions() string {
	return fmt.Sprintf("the records come from a topic with more partitions than the %d of %s", t.partitions, t.topic)
}

// namesakeDiffers notices records from a topic of the same name in another cluster, or from before it was made again,
// whose keys were hashed over another number of partitions.
func (t *Router) namesakeDiffers(ctx context.Context, from *origin) string {
	p := t.previews[from.name]
	switch {
	case p == nil:
		return ""
	case p.highest >= t.partitions:
		return t.morePartitions()
	case p.first == nil && len(p.keys) < minKeysWithoutOffsets:
		return ""
	}
	best, count := p.keys.Fit(int(t.partitions)), t.partitions
	// With many keys the highest partition is the last one, and with few it is seldom far below.
	for other := p.highest + 1; other <= 2*p.highest+8 && other <= p.highest+64; other++ {
		if fit := p.keys.Fit(int(other)); fit.Kinds != nil && fit.Hits > best.Hits {
			best, count = fit, other
		}
	}
	if count == t.partitions && best.Kinds != nil || t.holdsAny(ctx, from, p.first) {
		return "" // a topic that has grown is still the records' own
	}
	if count == t.partitions {
		t.unexplained = t.unexplained || p.first != nil && len(p.keys) >= minKeysWithoutOffsets
		return "" // a partitioner of the user's own may have placed them
	}
	return fmt.Sprintf("the keys were placed as in a topic with %s, and %s has %d",
		human.Plural(int(count), "partition"), t.topic, t.partitions)
}

// holdsAny reports whether the topic here has one of the records, whose key or time may have been edited since.
func (t *Router) holdsAny(ctx context.Context, from *origin, records []*Record) bool {
	return slices.ContainsFunc(records, func(r *Record) bool {
		stored, found := t.lookUp(ctx, from, r)
		return found && (stored.keyHash == maphash.Bytes(t.seed, r.Key) || stored.timestamp == r.Timestamp.UnixMilli())
	})
}

// editedKeyPartition returns where a key belongs that is not the one that the record had in its topic, and otherwise nil.
// Only a key that lies where the topic's writers would not put it is looked up.
func (t *Router) editedKeyPartition(ctx context.Context, from *origin, r *Record) *int32 {
	if r.Key == nil || r.FromOffset == nil || t.partitions == 1 {
		return nil
	}
	likely := t.layout(ctx, from.name).Partitions(r.Key)
	if !slices.ContainsFunc(likely, func(p int32) bool { return p != *r.FromPartition }) {
		return nil
	}
	stored, found := t.lookUp(ctx, from, r)
	if !found || stored.keyHash == maphash.Bytes(t.seed, r.Key) {
		return nil
	}
	target := t.layout(ctx, t.topic)
	return &slices.Concat(target.Partitions(r.Key), likely)[0]
}

// lookUp finds the record at the offset that r names. After one failure it finds none, so as not to hold up every record.
func (t *Router) lookUp(ctx context.Context, from *origin, r *Record) (storedRecord, bool) {
	partition, offset := *r.FromPartition, *r.FromOffset
	window := from.windows[partition]
	if window == nil || offset < window.from || offset >= window.to {
		window = &keyWindow{from: offset, to: offset + lookupRecords, records: map[int64]storedRecord{}}
		from.windows[partition] = window
		from.unreadable = from.unreadable || t.readWindow(ctx, from, partition, window) != nil
	}
	stored, found := window.records[offset]
	return stored, found
}

func (t *Router) readWindow(ctx context.Context, from *origin, partition int32, window *keyWindow) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	topic, err := t.client.Topic(ctx, from.name)
	if err != nil {
		return err
	}
	// A partition without an answer has an empty range.
	starts, _ := t.client.StartOffsets(ctx, topic.Partitions)
	ends, _ := t.client.EndOffsets(ctx, topic.Partitions)
	id := kafka.TopicPartition{Topic: from.name, Partition: partition}
	span := kafka.Range{TopicPartition: id, From: max(window.from, starts[id]), To: min(window.to, ends[id])}
	if span.From >= span.To {
		return ctx.Err()
	}
	for r, err := range t.client.NewReader([]kafka.Range{span}, kafka.ReadOptions{}).Records(ctx) {
		if err != nil {
			return err
		}
		window.records[r.Offset] = storedRecord{maphash.Bytes(t.seed, r.Key), r.Timestamp}
	}
	return nil
}
