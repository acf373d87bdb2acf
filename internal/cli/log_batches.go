package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/disk"
	"kwhere/internal/text/when"
	"kwhere/logreader"
)

type logBatchRow struct {
	Segment       string  `json:"segment"`
	Position      int64   `json:"position"`
	BaseOffset    *int64  `json:"base_offset"`
	LastOffset    int64   `json:"last_offset"`
	Records       *int32  `json:"records"`
	Bytes         int     `json:"bytes"`
	Magic         int8    `json:"magic"`
	Codec         string  `json:"codec"`
	BaseTimestamp *int64  `json:"base_timestamp" table:"-"`
	MaxTimestamp  *int64  `json:"max_timestamp" table:"time"`
	LogAppendTime bool    `json:"log_append_time" table:"-"`
	DeleteHorizon *int64  `json:"delete_horizon" table:"-"`
	LeaderEpoch   *int32  `json:"leader_epoch" table:"-"`
	ProducerID    *int64  `json:"producer_id"`
	ProducerEpoch *int16  `json:"producer_epoch" table:"-"`
	BaseSequence  *int32  `json:"base_sequence"`
	Transactional bool    `json:"transactional" table:"-"`
	Control       bool    `json:"control" table:"-"`
	Transaction   *string `json:"transaction"`
	Marker        *string `json:"marker"`
	CRC           uint32  `json:"crc" table:"-"`
}

func newLogBatches(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "batches PATH",
		Short:   "Print the header of every batch, markers included",
		Example: "  kwhere log batches /var/lib/kafka/orders-0",
		Args:    exactArgs("PATH"),
		RunE:    withLog(e, func(ctx context.Context, l *disk.Log) error { return runLogBatches(ctx, e, l) }),
	}
	return prints[logBatchRow](e, cmd)
}

func runLogBatches(ctx context.Context, e *env, l *disk.Log) error {
	all, err := l.Select(ctx, disk.Span{To: when.Position{Kind: when.Latest}})
	if err != nil {
		return err
	}
	out, printed := newPrinter[logBatchRow](e), false
	for b, err := range all.Batches(ctx) {
		if err != nil {
			err = cmp.Or(out.Flush(), e.noteUnread(all, err))
		} else {
			err, printed = out.Print(newLogBatchRow(b)), true
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(out.Flush(), logOutcome(all.Verdict(), printed))
}

func newLogBatchRow(b *logreader.Batch) logBatchRow {
	marker, isMarker := b.Marker()
	return logBatchRow{
		Segment: b.Segment.Name(), Position: b.Position, Bytes: b.Size, Magic: b.Magic, Codec: b.Codec.String(), CRC: b.CRC,
		BaseOffset: null.IfNegative(b.BaseOffset), LastOffset: b.LastOffset, Records: null.IfNegative(b.Count),
		BaseTimestamp: null.IfNoTimestamp(b.BaseTimestamp),
		MaxTimestamp:  null.IfNoTimestamp(b.MaxTimestamp), LogAppendTime: b.LogAppendTime,
		DeleteHorizon: null.Unless(b.BaseTimestamp, b.DeleteHorizon), LeaderEpoch: null.IfNegative(b.LeaderEpoch),
		ProducerID: null.IfNegative(b.ProducerID), ProducerEpoch: null.IfNegative(b.ProducerEpoch),
		BaseSequence:  null.IfNegative(b.BaseSequence),
		Transactional: b.Transactional, Control: b.Control,
		Transaction: null.IfEmpty(string(b.Outcome)), Marker: null.Unless(marker.Type.String(), isMarker),
	}
}
