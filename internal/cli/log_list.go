package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kwhere/logreader"
)

type logPartitionRow struct {
	Topic         string  `json:"topic"`
	Partition     int32   `json:"partition"`
	State         *string `json:"state"`
	Segments      *int    `json:"segments"`
	Bytes         *int64  `json:"bytes" table:"bytes"`
	StartOffset   *int64  `json:"start_offset"`
	EndOffset     *int64  `json:"end_offset"`
	HighWatermark *int64  `json:"high_watermark"`
	RecoveryPoint *int64  `json:"recovery_point"`
	CleanerOffset *int64  `json:"cleaner_offset" table:"-"`
	LeaderEpoch   *int32  `json:"leader_epoch" table:"-"`
	TopicID       *string `json:"topic_id" table:"-"`
	BrokerID      *int32  `json:"broker" table:"-"`
	Path          string  `json:"path" table:"-"`
}

func newLogPartitions(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "partitions LOGDIR",
		Short:   "List the partitions of a log directory, with their checkpoints",
		Example: "  kwhere log partitions /var/lib/kafka",
		Args:    needs("LOGDIR"),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := logreader.OpenDir(args[0])
			if err != nil {
				return err
			}
			if len(dir.Replicas) == 0 && dir.BrokerID < 0 {
				return usageErrorf("%s has no partition directories: give one of a broker's log.dirs", dir.Path)
			}
			rows, problems := make([]logPartitionRow, len(dir.Replicas)), dir.Problems
			for i, r := range dir.Replicas {
				rows[i] = logPartitionRow{
					Topic: r.Topic, Partition: r.Partition, State: nonEmpty(string(r.State)), Path: r.Path, BrokerID: nonNegative(dir.BrokerID),
					HighWatermark: nonNegative(r.HighWatermark), RecoveryPoint: nonNegative(r.RecoveryPoint), CleanerOffset: nonNegative(r.CleanerOffset),
				}
				problems = append(problems, rows[i].readLog(cmd.Context(), r))
				if err := cmd.Context().Err(); err != nil {
					return err
				}
			}
			return printResult(e, rows, errors.Join(problems...))
		},
	}
}

func (row *logPartitionRow) readLog(ctx context.Context, r logreader.Replica) error {
	l, err := logreader.Open(r.Path)
	if err != nil {
		return err
	}
	row.Segments, row.Bytes, row.StartOffset = new(len(l.Segments)), new(l.Size()), new(max(l.StartOffset(), r.LogStartOffset))
	if id, err := l.TopicID(); err == nil {
		row.TopicID = &id
	}
	if epochs, _ := l.LeaderEpochs(); len(epochs) > 0 {
		row.LeaderEpoch = &epochs[len(epochs)-1].Epoch
	}
	end, err := l.EndOffset(ctx)
	row.EndOffset = known(end, err == nil)
	return err
}

type logSegmentRow struct {
	Segment    string `json:"segment"`
	BaseOffset int64  `json:"base_offset"`
	Bytes      int64  `json:"bytes" table:"bytes"`
	Modified   int64  `json:"modified" table:"time"`
	Active     bool   `json:"active"`
}

func newLogSegments(e *env) *cobra.Command {
	return &cobra.Command{
		Use:     "segments DIR",
		Short:   "List the segments of a partition",
		Example: "  kwhere log segments /var/lib/kafka/orders-0",
		Args:    needs("DIR"),
		RunE: withLog(e, func(_ context.Context, l *logreader.Log) error {
			var rows []logSegmentRow
			for _, s := range l.Segments {
				rows = append(rows, logSegmentRow{s.Name(), s.BaseOffset, s.Size, s.ModTime.UnixMilli(), s.Active})
			}
			for _, name := range l.Leftovers {
				e.notef("%s is left over from cleaning or deletion, and is read only if named", name)
			}
			return printRows(e, rows)
		}),
	}
}
