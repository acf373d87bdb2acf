package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cluster"
	"kwhere/kafka"
)

type partitionRow struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	Leader      *int32  `json:"leader"`
	Replicas    []int32 `json:"replicas"`
	ISR         []int32 `json:"isr"`
	StartOffset *int64  `json:"start_offset"`
	EndOffset   *int64  `json:"end_offset"`
	Bytes       *int64  `json:"bytes" table:"bytes"`
}

func newPartitionsCommand(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "partitions TOPIC",
		Short:   "List a topic's partitions with leaders, replicas and offsets",
		Example: "  kwhere -b localhost:9092 partitions orders",
		Args:    needs("TOPIC"),
		RunE:    func(cmd *cobra.Command, args []string) error { return listPartitions(cmd.Context(), e, args[0]) },
	}
}

func listPartitions(ctx context.Context, e *env, name string) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	topic, overview, err := c.Topic(ctx, name)
	if err != nil {
		return err
	}
	var bounds cluster.Bounds
	var dirs []kafka.LogDir
	missing := overview.Caveat()
	if missing == nil {
		bounds, missing = c.BoundsOf(ctx, overview.Topology)
		dirs, err = c.Kafka.LogDirs(ctx, overview.Brokers, topic)
		missing = kafka.Partial(missing, extraFailed("sizes", err))
	}
	sizes := cluster.Sizes(overview.Topology, dirs)
	rows := make([]partitionRow, len(topic.Partitions))
	for i, p := range topic.Partitions {
		rows[i] = partitionRow{
			Topic: name, Partition: p.Partition, Leader: known(p.Leader, !p.Offline()),
			Replicas: list(p.Replicas), ISR: list(p.ISR),
			StartOffset: lookUp(bounds.Start, p.TopicPartition), EndOffset: lookUp(bounds.End, p.TopicPartition),
			Bytes: lookUp(sizes, p.TopicPartition),
		}
	}
	return printResult(e, rows, missing)
}
