package kafka

import (
	"context"
	"errors"
	"fmt"
)

// Stamp is a record's offset with its timestamp, in Unix milliseconds.
type Stamp struct{ Offset, Timestamp int64 }

// Found reports that there is such a record.
func (s Stamp) Found() bool { return s.Offset >= 0 && s.Timestamp >= 0 }

// StampsAt returns what each leader's time index gives as the first record at or after a time in Unix milliseconds.
// It reads no records. So unlike [Client.OffsetsAt] it finds none if the first such record was purged and its segment is still there.
func (c *Client) StampsAt(ctx context.Context, partitions []Partition, timestamp int64) (map[TopicPartition]Stamp, error) {
	return stampsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: max(timestamp, 0)}))
}

// HighestStamps returns the record with the highest timestamp on each leader's own disk. It may lie below the log's start.
// Before Kafka 3.0 the error matches [errors.ErrUnsupported].
func (c *Client) HighestStamps(ctx context.Context, partitions []Partition) (map[TopicPartition]Stamp, error) {
	return stampsOf(c.listOffsets(ctx, partitions, offsetQuery{timestamp: maxTimestamp}))
}

var errNoHighestStamp = fmt.Errorf("the highest timestamp is told from Kafka 3.0 on: %w", errors.ErrUnsupported)

func stampsOf(listed listedOffsets, err error) (map[TopicPartition]Stamp, error) {
	stamps := make(map[TopicPartition]Stamp, len(listed))
	var tooOld error
	for which, answer := range listed {
		if answer.tooOld {
			tooOld = errNoHighestStamp
		} else {
			stamps[which] = Stamp{answer.offset, answer.timestamp}
		}
	}
	return stamps, Partial(err, tooOld)
}
