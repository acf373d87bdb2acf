package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/kafka"
)

func newLogCount(e *env) *cobra.Command {
	var o countOptions
	cmd := &cobra.Command{
		Use:     "count PATH",
		Short:   "Count the records that a consumer would get",
		Long:    "Count a log's records as 'kwhere count' does, without the aborted and deleted ones.\n" + countHelp,
		Example: "  kwhere log count /var/lib/kafka/orders-0 --by key --top 10",
		Args:    exactArgs("PATH"),
		RunE: withLog(e, func(ctx context.Context, l *disk.Log) error {
			return o.run(ctx, func() (*topicScan, error) { return o.openLogScan(ctx, e, l) })
		}),
	}
	o.addTo(cmd)
	_ = cmd.Flags().MarkHidden("partition") // it was just added
	return prints[countRow](e, cmd)
}

// openLogScan is [scanFlags.openScan] for a partition's files.
func (f *scanFlags) openLogScan(ctx context.Context, e *env, l *disk.Log) (*topicScan, error) {
	if len(f.partitions) > 0 {
		return nil, usageErrorf("PATH is one partition: leave out --partition")
	}
	span, decoding, err := f.parse(ctx, e)
	if err != nil {
		return nil, err
	}
	t := &topicScan{decoding: decoding, start: span.From, topics: []string{l.Topic}}
	t.scan, err = lookUpLog(ctx, e, l, span, f.isolation == "uncommitted")
	if err != nil {
		return nil, err
	}
	t.scan.Filter = decoding.filter
	t.reportTo(e)
	return t, nil
}

// lookUpLog returns a scan of the records in a partition's files that are not deleted.
func lookUpLog(ctx context.Context, e *env, l *disk.Log, span records.Span, uncommitted bool) (*records.Scan, error) {
	absent, err := l.Absent(ctx)
	if err != nil {
		return nil, err
	}
	scan := &records.Scan{Source: records.DiskFrom(l.Log, l.Start, absent...), Options: kafka.ReadOptions{Uncommitted: uncommitted}}
	_, err = lookUpBounds(ctx, e, scan, span)
	return scan, err
}
