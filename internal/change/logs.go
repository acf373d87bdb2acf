package change

import (
	"context"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// logs are the partitions in which a plan names offsets, as it found them.
type logs struct {
	topics     []kafka.Topic
	partitions []kafka.Partition
	start, end kafka.Offsets
}

// choose adds some of a topic's partitions, or with no numbers all.
func (l *logs) choose(topic kafka.Topic, numbers []int32) error {
	chosen, err := cluster.Choose(topic, numbers...)
	l.topics, l.partitions = append(l.topics, topic), append(l.partitions, chosen...)
	return err
}

func (l *logs) readBounds(ctx context.Context, c *cluster.Cluster) (err error) {
	l.start, l.end, err = cluster.StartsAndEnds(ctx, c.Kafka, l.partitions...)
	return err
}

// same fails if the offsets may have come to name other records. Nothing tells
// an unclean election from a clean one, so any election counts.
func (l *logs) same(ctx context.Context, c *cluster.Cluster) error {
	topics := map[string]kafka.Topic{}
	for _, planned := range l.topics {
		var err error
		topics[planned.Name], err = topicStill(ctx, c, planned)
		if err != nil {
			return err
		}
	}
	for _, p := range l.partitions {
		if now := topics[p.Topic].Partitions[p.Partition]; now.Leader != p.Leader || now.LeaderEpoch != p.LeaderEpoch {
			return stale("%s has had a leader election", p)
		}
	}
	start, end, err := cluster.StartsAndEnds(ctx, c.Kafka, l.partitions...)
	if err != nil {
		return err
	}
	for _, p := range sortedPartitions(l.end) {
		if start[p] < l.start[p] || end[p] < l.end[p] {
			return stale("%s was cut back or created again", p)
		}
	}
	return nil
}

// offsetsAt finds a position in each partition. A time after the last record is the end.
// It refuses the two slips that would silently mean the end: a time taken for an offset, and a time that is yet to come.
func (l *logs) offsetsAt(ctx context.Context, c *cluster.Cluster, position when.Position) (kafka.Offsets, error) {
	switch position.Kind {
	case when.Earliest:
		return l.start, nil
	case when.Latest:
		return l.end, nil
	case when.Offset:
		offsets, highest := kafka.Offsets{}, int64(0)
		for p, end := range l.end {
			offsets[p], highest = position.Offset, max(highest, end)
		}
		if err := position.CheckOffset(highest); err != nil {
			return nil, InputError{err}
		}
		return offsets, nil
	}
	if position.Time.After(time.Now()) {
		return nil, inputErrorf("%s is in the future: give a time that has passed, with its date, or write latest for the end", position)
	}
	offsets, err := c.Kafka.OffsetsAt(ctx, l.partitions, position.Time)
	for p, offset := range offsets {
		if offset > l.end[p] {
			offsets[p] = l.end[p]
		}
	}
	return offsets, err
}
