package records

import (
	"context"
	"maps"
	"slices"
	"time"

	"kwhere/kafka"
)

// maxClockSkew is how far the clock of a new leader may be behind that of the last.
const maxClockSkew = time.Minute

// allNewerFrom relies on timestamps that the brokers set. Limits such as message.timestamp.before.max.ms
// prove nothing, since no record shows whether they were in force when it was written.
// Whatever fails here costs only time: the partition is then read to its end.
func (s brokers) allNewerFrom(ctx context.Context, t time.Time) kafka.Offsets {
	configs, _ := s.client.TopicConfigs(ctx, s.topics, "message.timestamp.type")
	s.topics = slices.DeleteFunc(slices.Clone(s.topics), func(name string) bool {
		return !slices.ContainsFunc(configs[name], func(setting kafka.Setting) bool { return setting.Value == "LogAppendTime" })
	})
	if len(s.topics) == 0 {
		return nil
	}
	offsets, _ := s.offsetsAt(ctx, t.Add(maxClockSkew))
	maps.DeleteFunc(offsets, func(_ kafka.TopicPartition, offset int64) bool { return offset == kafka.NoEnd })
	// The setting may be newer than the record found, which then vouches for nothing.
	first, _ := s.client.FirstRecords(ctx, offsets, kafka.ReadOptions{Uncommitted: true})
	maps.DeleteFunc(offsets, func(which kafka.TopicPartition, offset int64) bool {
		r, read := first[which]
		return !read || !r.Batch.LogAppendTime || r.Offset != offset
	})
	return offsets
}
