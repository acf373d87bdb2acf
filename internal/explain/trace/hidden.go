package trace

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/disk"
	"kwhere/kafka"
	"kwhere/kafka/record"
	"kwhere/logreader"
)

// This file reads offsets above the high watermark from log directories, since no broker serves them.

// inSyncLogs returns the copies of the leader and of its in-sync followers, the leader's first.
// Another replica may hold other records above the high watermark.
func (o origin) inSyncLogs(ctx context.Context, dirs []string) (logs []*disk.Log) {
	for _, dir := range dirs {
		log, broker, err := o.open(ctx, dir)
		switch {
		case err != nil:
		case broker == o.Leader:
			logs = slices.Insert(logs, 0, log)
		case slices.Contains(o.ISR, broker):
			logs = append(logs, log)
		}
	}
	return logs
}

// visitOnDisk visits the batches of a range, markers included, in the first in-sync copy that reaches its end.
// It returns nil only if all of the range was read.
func (o origin) visitOnDisk(ctx context.Context, dirs []string, r kafka.Range, visit func(*logreader.Batch) error) error {
	logs := o.inSyncLogs(ctx, dirs)
	i := slices.IndexFunc(logs, func(log *disk.Log) bool { return log.StartOffset() <= r.From && log.End(ctx) >= r.To })
	if i < 0 {
		return fmt.Errorf("--log-dir with broker %d's directory reads them there", o.Leader)
	}
	selection := logs[i].SelectOffsets(ctx, r.From, r.To)
	for b, err := range selection.Batches(ctx) {
		if err == nil && !b.Misnumbered && b.LastOffset >= r.From && b.BaseOffset < r.To {
			err = visit(b)
		}
		if err == nil {
			continue
		}
		if _, fatal := selection.Note(err); fatal != nil {
			return fatal
		}
	}
	return selection.Verdict().Err()
}

// searchOnDisk returns the last record with a key in a range, or nil.
func (o origin) searchOnDisk(ctx context.Context, dirs []string, r kafka.Range, key keyMatcher) (last *Sighting, err error) {
	var decoder record.Decoder
	err = o.visitOnDisk(ctx, dirs, r, func(b *logreader.Batch) error {
		for found, err := range b.Records(&decoder) {
			if err != nil {
				return err
			}
			if !b.Control && found.Offset >= r.From && found.Offset < r.To && key.matches(ctx, r.TopicPartition, found) {
				last = &Sighting{r.Partition, found.Offset, found.Timestamp, string(found.Key)}
			}
		}
		return nil
	})
	return last, err
}

// readOnDisk returns the record or the marker at an offset.
func (o origin) readOnDisk(ctx context.Context, dirs []string, offset int64) (at kafka.Record, err error) {
	one := kafka.Range{TopicPartition: o.TopicPartition, From: offset, To: offset + 1}
	err = o.visitOnDisk(ctx, dirs, one, func(b *logreader.Batch) error {
		batch := &kafka.Batch{Batch: b.Batch, TopicPartition: o.TopicPartition, Outcome: b.Outcome}
		if b.Control {
			batch.Outcome = b.Announces()
			at = (&kafka.Record{Batch: batch}).Clone()
			return nil
		}
		for r, err := range b.Records(new(record.Decoder)) {
			if err != nil {
				return err
			}
			if r.Offset == offset {
				at = (&kafka.Record{Record: *r, Batch: batch}).Clone()
			}
		}
		return nil
	})
	if at.Batch != nil {
		return at, nil
	}
	return at, err
}
