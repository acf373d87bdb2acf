// Package trace follows one record: from its key to its partition, its batch,
// the bytes on each replica, and the groups that read it.
package trace

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/explain/retention"
	"kwhere/internal/serde"
	"kwhere/kafka"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// fetchAgainAfter is how long a record is taken to be there. Compaction leaves no other sign.
const fetchAgainAfter = 10 * time.Second

// State is what lies at an offset.
type State uint8

// The states of an offset.
const (
	NotWritten State = iota // at or past the end of the leader's log
	Present
	Expired   // below the log start
	Compacted // read past, on the leader's disk, in a topic that compacts
	Marker    // the end of a transaction
	Replaced  // not the record that was meant: the offset was used again
	Empty     // read past, with no evidence of compaction
	Unread    // within the log, and not read: see Trace.Err
)

// Trace is what is known of one offset at one moment.
type Trace struct {
	kafka.Partition
	Offset int64
	State  State
	// Expected says that the record is known to have been written at the offset.
	Expected bool
	// Record has a Batch once a record was seen at the offset, even if it has expired since.
	// For a marker it has nothing else.
	Record kafka.Record
	// Value is the record's, made readable.
	Value serde.Decoded
	// Err says why the offset is Unread.
	Err error
	// Partitions counts the topic's.
	Partitions int
	// These bound the partition. Stable is its last stable offset, End its high watermark, and LogEnd the end of the
	// leader's log. LocalStart is where the leader's disk starts, or [cluster.Unknown].
	Start, LocalStart, Stable, End, LogEnd int64
	// Policy is the topic's cleanup.policy for an offset without a record, and MinISR its min.insync.replicas
	// for one above the high watermark. They are zero if unknown.
	Policy string
	MinISR int
	// Blocker is nil unless an open transaction keeps read_committed consumers from the record.
	Blocker *Blocker
	// Expiry is nil unless the record is Present.
	Expiry *retention.Expiry
	// Copies has the leader's first. It is empty without log directories.
	Copies  []Copy
	Readers []Reader
	// Hiding names the groups whose topics cannot be seen at the moment.
	Hiding []string
	// GroupsErr says why Readers may lack a group.
	GroupsErr error
}

// HasRecord reports that a data record was seen at the offset.
func (t Trace) HasRecord() bool { return t.Record.Batch != nil && !t.Record.Batch.Control }

// RoutedBy returns the partitioners that put the record's key in its partition.
func (t Trace) RoutedBy() []partitioner.Kind {
	return routedBy(t.Record.Key, t.Partitions, t.Partition.Partition)
}

// Tracer traces one offset again and again, for one goroutine at a time.
type Tracer struct {
	// Decoder, if set, reads the value in place of one that detects its format.
	Decoder *serde.Decoder

	cluster *cluster.Cluster
	which   kafka.TopicPartition
	meant   *record.Record // the one expected, or else the first seen
	key     []byte         // that of the record meant, if no more is known
	fetched time.Time
	dated   time.Time // when the expiry was worked out
	last    Trace
	topicID string
	disks   disks
	groups  groups
}

// NewTracer returns a tracer that has read nothing yet.
func NewTracer(c *cluster.Cluster, which kafka.TopicPartition, offset int64) *Tracer {
	return &Tracer{cluster: c, which: which, last: Trace{Offset: offset}}
}

// Expect names the record that was at the offset. Call it before Trace.
func (tr *Tracer) Expect(r record.Record) { tr.meant = &r }

// ExpectKey is Expect for a record of which only the key is known.
func (tr *Tracer) ExpectKey(key []byte) { tr.key = key }

// Trace reads the present state. With an error there is no result, so it is
// never a *kafka.PartialError.
func (tr *Tracer) Trace(ctx context.Context) (Trace, error) {
	t, err := tr.read(ctx)
	return t, cluster.WithoutPartial(err)
}

func (tr *Tracer) read(ctx context.Context) (Trace, error) {
	t := tr.last
	topic, topology, err := tr.topic(ctx)
	if err != nil {
		return Trace{}, err
	}
	t.Partition, t.Partitions = topic.Partitions[tr.which.Partition], len(topic.Partitions)
	// Commits come before the end, so that none lies past it by the order of reading.
	reading, groupsErr := tr.groups.reading(ctx, tr.cluster, topic.Name)
	if err := t.readExtent(ctx, tr.cluster.Kafka); err != nil {
		return Trace{}, err
	}
	t.Readers, t.GroupsErr = t.readers(reading, tr.last.Readers), groupsErr
	t.Hiding = tr.groups.hiding
	fetched, from := tr.fetched, origin{t.Partition, topology.ClusterID, topic.ID}
	t.Err = nil
	switch {
	case t.Offset < t.Start:
		t.State = Expired
	case t.Unreplicated():
		t.readHidden(ctx, tr.cluster, topic, from)
	case t.Offset >= t.LogEnd:
		t.State, t.Record = NotWritten, kafka.Record{}
	case tr.outdated(t):
		fetched = time.Now()
		if err := t.fetch(ctx, tr.cluster.Kafka, topic); err != nil {
			return Trace{}, err
		}
	}
	tr.checkMeant(&t)
	t.Blocker = t.blocker(ctx, tr.cluster.Kafka, topology.Brokers)
	t.Expiry = tr.expiry(ctx, t)
	if t.HasRecord() && !tr.last.HasRecord() {
		t.Value = tr.decode(ctx, t.Record)
	}
	t.Copies = tr.disks.copies(ctx, tr.cluster.Settings.LogDirs, original{t, from})
	if err := ctx.Err(); err != nil {
		return Trace{}, err
	}
	tr.last, tr.fetched = t, fetched
	return t, nil
}

// expiry is worked out again now and then, since the topic's settings may change.
func (tr *Tracer) expiry(ctx context.Context, t Trace) *retention.Expiry {
	const maxWait = 5 * time.Second // a lookup in remote storage can take far longer, and only narrows the answer
	switch {
	case t.State != Present || !t.HasRecord():
		return nil
	case t.Expiry != nil && time.Since(tr.dated) < fetchAgainAfter:
		return t.Expiry
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	expiry := retention.ExpiryOf(ctx, tr.cluster.Kafka, t.Partition, t.Record)
	tr.dated = time.Now()
	return &expiry
}

// outdated reports that what lay at the offset may have changed. A group is never
// said to have passed a record that was not seen after it did.
func (tr *Tracer) outdated(t Trace) bool {
	switch {
	case t.State == NotWritten, t.State == Unread, tr.last.Unreplicated(), t.Leader != tr.last.Leader, t.LeaderEpoch != tr.last.LeaderEpoch:
		return true
	case t.State != Present, t.Remote() && t.Record.Batch.Outcome != record.StillOpen: // nothing compacts a remote segment
		return false
	}
	return t.Record.Batch.Outcome == record.StillOpen || time.Since(tr.fetched) > fetchAgainAfter ||
		slices.ContainsFunc(t.Readers, func(r Reader) bool { return r.Crossed.After(tr.fetched) })
}

// checkMeant keeps another record at the offset from passing for the one meant.
func (tr *Tracer) checkMeant(t *Trace) {
	if t.State == Present && tr.meant == nil && (tr.key == nil || bytes.Equal(t.Record.Key, tr.key)) {
		tr.Expect(t.Record.Record)
	}
	t.Expected = tr.meant != nil || tr.key != nil
	replaced := tr.last.State == Replaced // what becomes of the other is no news of this one
	switch t.State {
	case Present: // not by timestamp, which the broker may set
		replaced = tr.meant == nil || !bytes.Equal(t.Record.Key, tr.meant.Key) || !bytes.Equal(t.Record.Value, tr.meant.Value)
	case Marker:
		replaced = t.Expected
	}
	if replaced {
		t.State, t.Record = Replaced, kafka.Record{}
	}
}

func (tr *Tracer) topic(ctx context.Context) (kafka.Topic, kafka.Topology, error) {
	topic, topology, err := tr.cluster.LiveTopic(ctx, tr.which.Topic)
	if err != nil {
		return topic, topology, err
	}
	tr.topicID = cmp.Or(tr.topicID, topic.ID)
	if topic.ID != "" && topic.ID != tr.topicID {
		return topic, topology, fmt.Errorf("%w, so its offsets now name other records", kafka.ErrRecreated)
	}
	_, err = cluster.ChoosePartitions(topic, tr.which.Partition)
	return topic, topology, err
}

// decode does without a registry that fails: the value is only shown in passing.
func (tr *Tracer) decode(ctx context.Context, r kafka.Record) serde.Decoded {
	if tr.Decoder != nil {
		return tr.Decoder.Value(ctx, tr.which.Topic, &r.Record)
	}
	if registry, err := cluster.OpenRegistry(tr.cluster.Settings); err == nil {
		if decoder, err := serde.NewDecoder(ctx, serde.Format{}, serde.Format{}, registry); err == nil {
			return decoder.WithSettings(tr.cluster.Settings.Producer).Value(ctx, tr.which.Topic, &r.Record)
		}
	}
	return serde.Detect(r.Value)
}
