package trace

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// readExtent reads where the partition starts and ends, and whether the offset is on the leader's own disk.
func (t *Trace) readExtent(ctx context.Context, client *kafka.Client) error {
	one := []kafka.Partition{t.Partition}
	extents, err := client.Extents(ctx, one)
	if err != nil {
		return err
	}
	e := extents[t.TopicPartition]
	t.Start, t.Stable, t.End, t.LogEnd = e.Start, e.Stable, e.HighWatermark, e.End
	starts, _ := client.LocalStartOffsets(ctx, one) // without it, nothing is called remote or compacted
	t.LocalStart = cluster.OffsetOf(starts, t.TopicPartition)
	return nil
}

// Remote reports that the offset is in remote storage, and no longer on the leader's disk.
func (t Trace) Remote() bool { return t.Start <= t.Offset && t.Offset < t.LocalStart }

// Unreplicated reports that the leader has the offset and serves it to no consumer.
func (t Trace) Unreplicated() bool { return t.End <= t.Offset && t.Offset < t.LogEnd }

// readHidden looks for an offset above the high watermark in the log directories.
func (t *Trace) readHidden(ctx context.Context, c *cluster.Cluster, topic kafka.Topic, o origin) {
	extent := kafka.Extent{Start: t.Start, Stable: t.Stable, HighWatermark: t.End, End: t.LogEnd}
	t.MinISR = coverage.MinISR(ctx, c.Kafka, topic)
	held := coverage.HeldBack(t.Partition, extent, true, t.MinISR)[0]
	var err error
	t.Record, err = o.readOnDisk(ctx, c.Settings.LogDirs, t.Offset)
	switch {
	case t.Record.Batch == nil:
		t.State, t.Err = Unread, withDiskFailure(held, err)
	case t.Record.Batch.Control:
		t.State = Marker
	default:
		t.State = Present
	}
}

// withDiskFailure adds to the reason for hidden offsets why they were not read from a log directory either.
func withDiskFailure(held *kafka.ReadError, err error) error {
	if err == nil {
		return held
	}
	return &kafka.ReadError{Range: held.Range, Err: fmt.Errorf("%w; %w", held.Err, cluster.WithoutPartial(err))}
}

// fetch reads the offset from the leader. An offset is called empty only if the read went past it.
func (t *Trace) fetch(ctx context.Context, client *kafka.Client, topic kafka.Topic) error {
	one := kafka.Range{TopicPartition: t.TopicPartition, From: t.Offset, To: t.Offset + 1}
	options := kafka.ReadOptions{Uncommitted: true, Markers: true, Exact: true, TopicIDs: map[string]string{topic.Name: topic.ID}}
	reader := client.NewReader([]kafka.Range{one}, options)
	var read coverage.Coverage
	read.Want(one)
	for batch, err := range reader.Batches(ctx) {
		if err != nil {
			read.Fail(err)
			continue
		}
		if batch.Control {
			t.State, t.Record = Marker, (&kafka.Record{Batch: batch}).Clone()
			return nil
		}
		for r, err := range batch.Records(new(record.Decoder)) {
			if err == nil {
				t.State, t.Record = Present, (&kafka.Record{Record: *r, Batch: batch}).Clone()
				return nil
			}
			read.Fail(err)
		}
	}
	read.Pass(reader.Passed()...)
	switch err := read.Verdict().Err(); {
	case err == nil:
		t.State, t.Record = t.whyEmpty(ctx, client), kafka.Record{}
	case errors.Is(err, kafka.ErrExpired):
		t.State = Expired
	case ctx.Err() != nil:
		return ctx.Err()
	case t.HasRecord(), errors.Is(err, kafka.ErrDenied), errors.Is(err, kafka.ErrNotFound), errors.Is(err, kafka.ErrRecreated):
		return err // a screen goes on showing the record that it has, as stale
	default:
		t.State, t.Err = Unread, err
	}
	return nil
}

// whyEmpty names compaction only if the topic compacts, and the offset is on the leader's disk.
func (t *Trace) whyEmpty(ctx context.Context, client *kafka.Client) State {
	const name = "cleanup.policy"
	configs, _ := client.TopicConfigs(ctx, []string{t.Topic}, name) // the verdict says if it is unknown
	t.Policy = ""
	for _, setting := range configs[t.Topic] {
		if setting.Name == name {
			t.Policy = setting.Value
		}
	}
	if strings.Contains(t.Policy, "compact") && t.LocalStart != cluster.Unknown && !t.Remote() {
		return Compacted
	}
	return Empty
}
