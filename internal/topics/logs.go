package topics

import (
	"context"
	"maps"
	"slices"
	"time"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// Logs are the partitions in which a plan names offsets, as it found them.
type Logs struct {
	topics     []kafka.Topic
	partitions []kafka.Partition
	// Start and End are set by ReadBounds.
	Start, End kafka.Offsets
}

// Add adds some of a topic's partitions, or with no numbers all.
func (l *Logs) Add(topic kafka.Topic, numbers []int32) error {
	chosen, err := cluster.ChoosePartitions(topic, numbers...)
	l.topics, l.partitions = append(l.topics, topic), append(l.partitions, chosen...)
	return err
}

// ReadBounds reads where the partitions start and end.
func (l *Logs) ReadBounds(ctx context.Context, c *cluster.Cluster) (err error) {
	l.Start, l.End, err = cluster.StartsAndEnds(ctx, c.Kafka, l.partitions...)
	return err
}

// CheckUnchanged fails if the offsets may now hold other records. An unclean election
// cannot be told from a clean one, so any election counts.
func (l *Logs) CheckUnchanged(ctx context.Context, c *cluster.Cluster) error {
	topics := map[string]kafka.Topic{}
	for _, planned := range l.topics {
		var err error
		topics[planned.Name], err = rereadTopic(ctx, c, planned)
		if err != nil {
			return err
		}
	}
	for _, p := range l.partitions {
		if now := topics[p.Topic].Partitions[p.Partition]; now.Leader != p.Leader || now.LeaderEpoch != p.LeaderEpoch {
			return change.Stalef("%s has had a leader election", p)
		}
	}
	start, end, err := cluster.StartsAndEnds(ctx, c.Kafka, l.partitions...)
	if err != nil {
		return err
	}
	for _, p := range slices.SortedFunc(maps.Keys(l.End), kafka.TopicPartition.Compare) {
		if start[p] < l.Start[p] || end[p] < l.End[p] {
			return change.Stalef("%s was truncated or created again", p)
		}
	}
	return nil
}

// OffsetsAt finds a position in each partition. A time after the last record is the end.
// It refuses two mistakes that would silently mean the end: a time that was parsed as an offset, and a time in the future.
func (l *Logs) OffsetsAt(ctx context.Context, c *cluster.Cluster, position when.Position) (kafka.Offsets, error) {
	switch position.Kind {
	case when.Earliest:
		return l.Start, nil
	case when.Latest:
		return l.End, nil
	case when.Offset:
		offsets, highest := kafka.Offsets{}, int64(0)
		for p, end := range l.End {
			offsets[p], highest = position.Offset, max(highest, end)
		}
		if err := position.CheckOffset(highest); err != nil {
			return nil, change.InputErrorf("%w", err)
		}
		return offsets, nil
	}
	if position.Time.After(time.Now()) {
		return nil, change.InputErrorf("%s is in the future: give a time that has passed, with its date, or write latest for the end",
			position)
	}
	offsets, err := c.Kafka.OffsetsAt(ctx, l.partitions, position.Time)
	for p, offset := range offsets {
		if offset > l.End[p] {
			offsets[p] = l.End[p]
		}
	}
	return offsets, err
}

// Unreplicated returns the offsets that stay above a high watermark, in the partitions where a plan goes to the end.
// The plan cannot reach them, and consumers will get them once they are replicated.
func (l *Logs) Unreplicated(ctx context.Context, c *cluster.Cluster, wanted kafka.Offsets) (coverage.Verdict, error) {
	var reach coverage.Coverage
	for _, topic := range l.topics {
		topic.Partitions = slices.DeleteFunc(slices.Clone(l.partitions), func(p kafka.Partition) bool {
			offset, named := wanted[p.TopicPartition]
			return p.Topic != topic.Name || !named || offset < l.End[p.TopicPartition]
		})
		_, held, err := coverage.Replicated(ctx, c.Kafka, topic)
		if err != nil {
			return coverage.Verdict{}, cluster.WithoutPartial(err)
		}
		for _, hidden := range held {
			reach.Fail(hidden)
		}
	}
	return reach.Verdict(), nil
}
