package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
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
	// LocalStartOffset is null unless the offsets below it are in remote storage only. Bytes leaves those out.
	LocalStartOffset *int64 `json:"local_start_offset" table:"-"`
	// StableOffset is where a read_committed consumer stops.
	StableOffset *int64 `json:"stable_offset"`
}

// tieredPartitionRow is for the table alone, whose headings can say that the size is only the local one.
type tieredPartitionRow struct {
	Topic        string  `json:"topic"`
	Partition    int32   `json:"partition"`
	Leader       *int32  `json:"leader"`
	Replicas     []int32 `json:"replicas"`
	ISR          []int32 `json:"isr"`
	StartOffset  *int64  `json:"start_offset"`
	LocalStart   *int64  `json:"local_start"`
	EndOffset    *int64  `json:"end_offset"`
	LocalBytes   *int64  `json:"local_bytes" table:"bytes"`
	StableOffset *int64  `json:"stable_offset"`
}

func newPartitionsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "partitions TOPIC",
		Short:   "List a topic's partitions with leaders, replicas and offsets",
		Example: "  kwhere -b localhost:9092 partitions orders",
		Args:    exactArgs("TOPIC"),
		RunE:    func(cmd *cobra.Command, args []string) error { return listPartitions(cmd.Context(), e, args[0]) },
	}
	return prints[partitionRow](e, cmd)
}

// listPartitions prints a topic's partitions. Offsets and sizes are null if only ZooKeeper answers. For a tiered topic, the
// table has other headings, which say that the sizes are local.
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
	var localStarts, stable kafka.Offsets
	missing := c.Staleness(ctx, overview)
	if overview.BrokersErr == nil {
		var boundsErr, localErr, stableErr error
		bounds, boundsErr = c.BoundsOf(ctx, overview.Topology)
		stable, stableErr = bounds.StableOffsets(ctx, c.Kafka)
		localStarts, localErr = cluster.LocalStarts(ctx, c.Kafka, topic.Partitions)
		dirs, err = c.Kafka.LogDirs(ctx, overview.Brokers, topic)
		missing = kafka.Partial(missing, boundsErr, stableErr, localErr, optionalFieldError("sizes", err))
	}
	sizes := cluster.Sizes(overview.Topology, dirs)
	rows := make([]partitionRow, len(topic.Partitions))
	for i, p := range topic.Partitions {
		rows[i] = partitionRow{
			Topic: name, Partition: p.Partition, Leader: null.Unless(p.Leader, !p.Offline()),
			Replicas: nonNil(p.Replicas), ISR: nonNil(p.ISR),
			StartOffset: lookUp(bounds.Start, p.TopicPartition), EndOffset: lookUp(bounds.End, p.TopicPartition),
			Bytes: lookUp(sizes, p.TopicPartition), LocalStartOffset: lookUp(localStarts, p.TopicPartition),
			StableOffset: lookUp(stable, p.TopicPartition),
		}
	}
	if len(localStarts) == 0 {
		return printResult(e, rows, missing)
	}
	e.notef("sizes are local: the offsets below a partition's local start offset are in remote storage, " +
		"whose size the brokers do not report")
	if e.format != output.Table {
		return printResult(e, rows, missing)
	}
	tiered := make([]tieredPartitionRow, len(rows))
	for i, r := range rows {
		tiered[i] = tieredPartitionRow{
			r.Topic, r.Partition, r.Leader, r.Replicas, r.ISR, r.StartOffset, r.LocalStartOffset, r.EndOffset, r.Bytes, r.StableOffset,
		}
	}
	return printResult(e, tiered, missing)
}
