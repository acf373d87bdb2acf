package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/disk"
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
	cmd := &cobra.Command{
		Use:     "partitions LOGDIR",
		Short:   "List the partitions of a log directory, with their checkpoints",
		Example: "  kwhere log partitions /var/lib/kafka",
		Args:    exactArgs("LOGDIR"),
		RunE:    func(cmd *cobra.Command, args []string) error { return runLogPartitions(cmd.Context(), e, args[0]) },
	}
	return prints[logPartitionRow](e, cmd)
}

func runLogPartitions(ctx context.Context, e *env, path string) error {
	listing, err := e.resolveLog(ctx, path)
	if errors.Is(err, disk.ErrNoLogs) {
		return usageErrorf("%w", err)
	} else if err != nil {
		return err
	}
	var problems []error
	for _, problem := range listing.Problems {
		problems = append(problems, problem)
	}
	rows := make([]logPartitionRow, len(listing.Copies))
	for i, c := range listing.Copies {
		rows[i] = logPartitionRow{
			Topic: c.Topic, Partition: c.Partition, State: null.IfEmpty(string(c.State)),
			Path: c.Path, BrokerID: null.IfNegative(c.Dir.BrokerID),
			HighWatermark: null.IfNegative(c.HighWatermark), RecoveryPoint: null.IfNegative(c.RecoveryPoint),
			CleanerOffset: null.IfNegative(c.CleanerOffset),
		}
		problems = append(problems, rows[i].readLog(ctx, c))
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return printResult(e, rows, errors.Join(problems...))
}

// readLog fills in the fields that need the partition's own files.
func (row *logPartitionRow) readLog(ctx context.Context, c disk.Copy) error {
	l, err := c.Open(ctx)
	if c.MerelyEmpty(err) {
		row.Segments, row.Bytes = new(0), new(int64(0))
		return nil
	} else if err != nil {
		return err
	}
	row.Segments, row.Bytes, row.StartOffset = new(len(l.Segments)), new(l.Size()), new(max(l.StartOffset(), l.Start))
	if id, err := l.TopicID(); err == nil {
		row.TopicID = &id
	}
	if epochs, _ := l.LeaderEpochs(); len(epochs) > 0 {
		row.LeaderEpoch = &epochs[len(epochs)-1].Epoch
	}
	end, err := l.EndOffset(ctx)
	row.EndOffset = null.Unless(end, err == nil)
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
	cmd := &cobra.Command{
		Use:     "segments DIR",
		Short:   "List the segments of a partition",
		Example: "  kwhere log segments /var/lib/kafka/orders-0",
		Args:    exactArgs("DIR"),
		RunE: withLog(e, func(_ context.Context, l *disk.Log) error {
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
	return prints[logSegmentRow](e, cmd)
}
