package logdir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Log is one replica of a partition.
type Log struct {
	path, topicID string
	start, end    int64
	segments      []*segment
	epoch         int32
	epochRows     []string
	openSince     map[int64]int64 // first offset of each producer's open transaction
}

// Config is a topic's segment.bytes and index.interval.bytes.
type Config struct{ SegmentBytes, IndexIntervalBytes int }

// End is the offset that follows the last batch.
func (l *Log) End() int64 { return l.end }

// Size counts the bytes of all batches.
func (l *Log) Size() (bytes int64) {
	for _, s := range l.segments {
		bytes += int64(s.size)
	}
	return bytes
}

func (l *Log) active() *segment { return l.segments[len(l.segments)-1] }

// Reset empties the log, and has it begin at start.
func (l *Log) Reset(start int64) error {
	*l = Log{
		path: l.path, topicID: l.topicID, start: start, end: start, epoch: -1,
		segments: []*segment{newSegment(l.path, start)}, openSince: map[int64]int64{},
	}
	return errors.Join(
		os.RemoveAll(l.path),
		os.Mkdir(l.path, 0o755),
		os.WriteFile(filepath.Join(l.path, "partition.metadata"), []byte("version: 0\ntopic_id: "+l.topicID), 0o644),
		l.active().flush(),
	)
}

// StartAt follows retention: segments that lie wholly below start are deleted.
func (l *Log) StartAt(start int64) error {
	if start <= l.start {
		return nil
	}
	if start >= l.end {
		return l.Reset(start)
	}
	l.start = start
	for len(l.segments) > 1 && l.segments[1].base <= start {
		if err := l.segments[0].remove(); err != nil {
			return err
		}
		l.segments = l.segments[1:]
	}
	return nil
}

// Append writes those of a run of v2 batches that the log does not have yet.
func (l *Log) Append(batches []byte, config Config) error {
	for len(batches) > 0 {
		var header kmsg.RecordBatch
		if err := header.ReadFrom(batches); err != nil {
			return fmt.Errorf("append to %s: %w", l.path, err)
		}
		size := 12 + int(header.Length)
		if lastOffset(&header) >= l.end {
			if err := l.appendBatch(&header, batches[:size], config); err != nil {
				return err
			}
		}
		batches = batches[size:]
	}
	return l.active().flush()
}

func lastOffset(b *kmsg.RecordBatch) int64 { return b.FirstOffset + int64(b.LastOffsetDelta) }

func (l *Log) appendBatch(b *kmsg.RecordBatch, raw []byte, config Config) error {
	if s := l.active(); s.size > 0 && s.size+len(raw) > config.SegmentBytes {
		if err := s.seal(); err != nil {
			return err
		}
		l.segments = append(l.segments, newSegment(l.path, b.FirstOffset))
	}
	l.active().append(b, raw, config.IndexIntervalBytes)
	l.end = lastOffset(b) + 1
	l.followTransactions(b)
	if b.PartitionLeaderEpoch <= l.epoch {
		return nil
	}
	l.epoch = b.PartitionLeaderEpoch
	l.epochRows = append(l.epochRows, fmt.Sprint(l.epoch, b.FirstOffset))
	return replaceFile(filepath.Join(l.path, "leader-epoch-checkpoint"), checkpointText(l.epochRows))
}

const (
	transactionalBit = 0x10
	controlBit       = 0x20
)

func (l *Log) followTransactions(b *kmsg.RecordBatch) {
	first, open := l.openSince[b.ProducerID]
	if b.Attributes&controlBit == 0 {
		if b.Attributes&transactionalBit != 0 && !open {
			l.openSince[b.ProducerID] = b.FirstOffset
		}
		return
	}
	delete(l.openSince, b.ProducerID)
	if !open || !isAbort(b) {
		return
	}
	lastStable := l.end
	for _, since := range l.openSince {
		lastStable = min(lastStable, since)
	}
	l.active().indexAbort(b.ProducerID, first, b.FirstOffset, lastStable)
}

func isAbort(b *kmsg.RecordBatch) bool {
	var marker kmsg.Record
	var key kmsg.ControlRecordKey
	return marker.ReadFrom(b.Records) == nil && key.ReadFrom(marker.Key) == nil && key.Type == kmsg.ControlRecordKeyTypeAbort
}
