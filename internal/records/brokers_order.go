package records

import (
	"context"
	"maps"
	"strconv"
	"time"

	"kwhere/kafka"
)

// The settings that bound how far a topic's timestamps can be out of order.
const (
	timestampType = "message.timestamp.type"
	maxBefore     = "message.timestamp.before.max.ms"
	maxAfter      = "message.timestamp.after.max.ms"
	maxDifference = "message.timestamp.difference.max.ms" // stands for both before Kafka 3.6
)

// maxClockSkew is how far the clock of a new leader may be behind that of the last.
const maxClockSkew = time.Minute

// allNewerFrom relies on the brokers' clocks. If they accept timestamps from B before their clock to A after
// it, a record stamped t+A+B or later was written at t+B or later, and none after it can be stamped before t.
// Whatever fails here costs only time: the partition is then read to its end.
func (s brokers) allNewerFrom(ctx context.Context, t time.Time) kafka.Offsets {
	configs, _ := s.client.TopicConfigs(ctx, []string{s.topic})
	settings := map[string]string{}
	for _, setting := range configs[s.topic] {
		settings[setting.Name] = setting.Value
	}
	if settings[timestampType] == "LogAppendTime" {
		offsets := s.found(ctx, t.Add(maxClockSkew))
		// The setting may be newer than the record found, which then vouches for nothing.
		first, _ := s.client.FirstRecords(ctx, offsets, kafka.ReadOptions{Uncommitted: true})
		maps.DeleteFunc(offsets, func(which kafka.TopicPartition, offset int64) bool {
			r, read := first[which]
			return !read || !r.Batch.LogAppendTime || r.Offset != offset
		})
		return offsets
	}
	before, boundBefore := timestampLimit(settings[maxBefore], settings[maxDifference])
	after, boundAfter := timestampLimit(settings[maxAfter], settings[maxDifference])
	if !boundBefore || !boundAfter {
		return nil
	}
	return s.found(ctx, t.Add(before+after+maxClockSkew))
}

// found is offsetsAt without the partitions that have no such record.
func (s brokers) found(ctx context.Context, t time.Time) kafka.Offsets {
	offsets, _ := s.offsetsAt(ctx, t)
	maps.DeleteFunc(offsets, func(_ kafka.TopicPartition, offset int64) bool { return offset == kafka.NoEnd })
	return offsets
}

// timestampLimit returns the first of the settings that is a limit, as the brokers choose.
func timestampLimit(settings ...string) (limit time.Duration, bound bool) {
	const noLimit = 50 * 365 * 24 * time.Hour
	for _, text := range settings {
		if ms, err := strconv.ParseInt(text, 10, 64); err == nil && ms < noLimit.Milliseconds() {
			return time.Duration(ms) * time.Millisecond, true
		}
	}
	return 0, false
}
