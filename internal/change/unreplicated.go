package change

import (
	"context"
	"slices"

	"kwhere/internal/cluster"
	"kwhere/internal/coverage"
	"kwhere/kafka"
)

// hiddenAfter returns the offsets that stay above a high watermark, in the partitions where a plan goes to the end.
// The plan cannot reach them, and consumers will get them once they are replicated.
func (l *logs) hiddenAfter(ctx context.Context, c *cluster.Cluster, wanted kafka.Offsets) (coverage.Verdict, error) {
	var reach coverage.Coverage
	for _, topic := range l.topics {
		topic.Partitions = slices.DeleteFunc(slices.Clone(l.partitions), func(p kafka.Partition) bool {
			offset, named := wanted[p.TopicPartition]
			return p.Topic != topic.Name || !named || offset < l.end[p.TopicPartition]
		})
		_, held, err := coverage.Replicated(ctx, c.Kafka, topic)
		if err != nil {
			return coverage.Verdict{}, cluster.Outright(err)
		}
		for _, hidden := range held {
			reach.Fail(hidden)
		}
	}
	return reach.Verdict(), nil
}
