// Package trace follows one record: from its key to its partition, its batch,
// the bytes on each replica, and the groups that read it.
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
	NotWritten State = iota // at or past the high watermark
	Present
	Expired   // below the log start
	Compacted // within the log, and no record has it
	Marker    // the end of a transaction
	Replaced  // not the record that was meant: the offset was used again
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
	// Partitions counts the topic's. Start and End bound this one.
	Partitions int
	Start, End int64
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
	cluster *cluster.Cluster
	which   kafka.TopicPartition
	meant   *record.Record // the one expected, or else the first seen
	key     []byte         // that of the record meant, if no more is known
	fetched time.Time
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
	return t, cluster.Outright(err)
}

func (tr *Tracer) read(ctx context.Context) (Trace, error) {
	t := tr.last
	topic, clusterID, err := tr.topic(ctx)
	if err != nil {
		return Trace{}, err
	}
	t.Partition, t.Partitions = topic.Partitions[tr.which.Partition], len(topic.Partitions)
	// Commits come before the end, so that none lies past it by the order of reading.
	reading, groupsErr := tr.groups.reading(ctx, tr.cluster, topic.Name)
	if err := t.readBounds(ctx, tr.cluster.Kafka); err != nil {
		return Trace{}, err
	}
	t.Readers, t.GroupsErr = t.readers(reading, tr.last.Readers), groupsErr
	t.Hiding = tr.groups.hiding
	fetched := tr.fetched
	switch {
	case t.Offset < t.Start:
		t.State = Expired
	case t.Offset >= t.End:
		t.State, t.Record = NotWritten, kafka.Record{}
	case tr.outdated(t):
		if fetched, err = time.Now(), t.fetch(ctx, tr.cluster.Kafka); err != nil {
			return Trace{}, err
		}
	}
	if tr.checkMeant(&t); t.HasRecord() && !tr.last.HasRecord() {
		t.Value = tr.decode(ctx, t.Record)
	}
	t.Copies = tr.disks.copies(ctx, tr.cluster.Settings.LogDirs, original{t, clusterID, topic.ID})
	if err := ctx.Err(); err != nil {
		return Trace{}, err
	}
	tr.last, tr.fetched = t, fetched
	return t, nil
}

// outdated reports that what lay at the offset may have changed. A group is never
// said to have passed a record that was not seen after it did.
func (tr *Tracer) outdated(t Trace) bool {
	switch {
	case t.State == NotWritten, t.Leader != tr.last.Leader, t.LeaderEpoch != tr.last.LeaderEpoch:
		return true
	case t.State != Present:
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

func (tr *Tracer) topic(ctx context.Context) (topic kafka.Topic, clusterID string, err error) {
	topic, topology, err := tr.cluster.LiveTopic(ctx, tr.which.Topic)
	if err != nil {
		return topic, "", err
	}
	if tr.topicID = cmp.Or(tr.topicID, topic.ID); topic.ID != "" && topic.ID != tr.topicID {
		return topic, "", fmt.Errorf("%w, so its offsets now name other records", kafka.ErrRecreated)
	}
	_, err = cluster.Choose(topic, tr.which.Partition)
	return topic, topology.ClusterID, err
}

// decode does without a registry that fails: the value is only shown in passing.
func (tr *Tracer) decode(ctx context.Context, r kafka.Record) serde.Decoded {
	if registry, err := cluster.OpenRegistry(tr.cluster.Settings); err == nil {
		if decoder, err := serde.NewDecoder(ctx, serde.Format{}, serde.Format{}, registry); err == nil {
			return decoder.WithSettings(tr.cluster.Settings.Producer).Value(ctx, tr.which.Topic, &r.Record)
		}
	}
	return serde.Detect(r.Value)
}

func (t *Trace) readBounds(ctx context.Context, client *kafka.Client) error {
	start, end, err := cluster.StartsAndEnds(ctx, client, t.Partition)
	t.Start, t.End = start[t.TopicPartition], end[t.TopicPartition]
	return err
}

func (t *Trace) fetch(ctx context.Context, client *kafka.Client) error {
	t.State, t.Record = Compacted, kafka.Record{}
	one := kafka.Range{TopicPartition: t.TopicPartition, From: t.Offset, To: t.Offset + 1}
	reader := client.NewReader([]kafka.Range{one}, kafka.ReadOptions{Uncommitted: true, Markers: true})
	for batch, err := range reader.Batches(ctx) {
		switch {
		case errors.Is(err, kafka.ErrExpired):
			t.State = Expired
			return nil
		case err != nil:
			return err
		case batch.Control:
			t.State, t.Record = Marker, (&kafka.Record{Batch: batch}).Clone()
			return nil
		}
		for r, err := range batch.Records(new(record.Decoder)) {
			if err != nil {
				return err
			}
			t.State, t.Record = Present, (&kafka.Record{Record: *r, Batch: batch}).Clone()
		}
	}
	if passed, _ := reader.Progress(); passed == 0 && t.State == Compacted {
		t.State = NotWritten // a new leader's watermark lags at first
	}
	return nil
}
