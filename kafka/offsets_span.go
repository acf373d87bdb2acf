package kafka

import (
	"context"
	"time"
)

// TimeSpan returns the earliest timestamp of the partitions' first records, and the highest of any record, without reading one.
// Brokers before Kafka 3.0 cannot tell the highest, and the present stands in for it. Both are zero if no record has a timestamp.
func (c *Client) TimeSpan(ctx context.Context, partitions []Partition) (first, last time.Time, err error) {
	oldest, oldestErr := c.listOffsets(ctx, partitions, offsetQuery{timestamp: 0})
	newest, newestErr := c.listOffsets(ctx, partitions, offsetQuery{timestamp: maxTimestamp})
	for which, answer := range oldest {
		if answer.offset < 0 || answer.timestamp < 0 {
			continue
		}
		from, to := time.UnixMilli(answer.timestamp), time.Now()
		if highest, known := newest[which]; known && !highest.tooOld && highest.timestamp >= 0 {
			to = time.UnixMilli(highest.timestamp)
		}
		if first.IsZero() || from.Before(first) {
			first = from
		}
		for _, t := range []time.Time{from, to} {
			if t.After(last) {
				last = t
			}
		}
	}
	return first, last, Partial(oldestErr, newestErr)
}
