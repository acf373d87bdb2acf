package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/count"
	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// chartRow has null for an open end. Such a row has the offsets that the time index puts outside the bars.
type chartRow struct {
	From    *int64 `json:"from" table:"time"`
	To      *int64 `json:"to" table:"time"`
	Offsets int64  `json:"offsets"`
}

type chartOptions struct {
	from, to string
	bars     int
}

const chartHelp = `
It reads only the time indexes. Offsets are more than records where there are transactions or
compaction, and a timestamp out of order falls into another bar: 'kwhere count' is exact.
The bars have round lengths and edges, so the outer two may reach past --from and --to.`

func newChartCommand(e *env) *cobra.Command {
	var o chartOptions
	var scope scanFlags
	cmd := &cobra.Command{
		Use:   "chart TOPIC...",
		Short: "Print how many offsets were written over time, without reading records",
		Long:  "Print the bars of the explorer's chart, for all the topics together.\n" + chartHelp,
		Example: `  kwhere -b localhost:9092 chart orders
  kwhere -b localhost:9092 chart 'prod.*' --from -24h --bars 24`,
		Args: topicArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), e, func() (records.Source, error) {
				selection, _, err := scope.selectTopics(cmd.Context(), e, args)
				return selection.Source, err
			})
		},
	}
	o.addTo(cmd)
	addPartitionsFlag(cmd, &scope.partitions)
	return prints[chartRow](e, cmd)
}

func newLogChart(e *env) *cobra.Command {
	var o chartOptions
	cmd := &cobra.Command{
		Use:     "chart PATH",
		Short:   "Print how many offsets were written over time",
		Long:    "Chart a log as 'kwhere chart' does.\n" + chartHelp,
		Example: "  kwhere log chart /var/lib/kafka/orders-0",
		Args:    exactArgs("PATH"),
		RunE: withLog(e, func(ctx context.Context, l *disk.Log) error {
			return o.run(ctx, e, func() (records.Source, error) {
				absent, err := l.Absent(ctx)
				return records.DiskFrom(l.Log, l.Start, absent...), err
			})
		}),
	}
	o.addTo(cmd)
	return prints[chartRow](e, cmd)
}

func (o *chartOptions) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "start at this `time`, such as a date or -15m, and not at the oldest record")
	flags.StringVar(&o.to, "to", "", "with --from, end at this `time`, and not now")
	flags.IntVar(&o.bars, "bars", count.ChartBars, "at most about `N` bars")
}

// span is zero for all of the source.
func (o *chartOptions) span(e *env) (from, to time.Time, _ error) {
	const maxBars = 1000 // each takes a lookup
	start, end, err := e.span(o.from, o.to)
	switch {
	case err != nil:
		return from, to, err
	case o.bars < 1 || o.bars > maxBars:
		return from, to, usageErrorf("--bars must be from 1 to %d", maxBars)
	case o.from != "" && start.Kind != when.Time, o.to != "" && end.Kind != when.Time:
		return from, to, usageErrorf("a chart's --from and --to are times, such as 2026-12-25 14:05 or -15m")
	case o.from == "" && o.to != "":
		return from, to, usageErrorf("--to needs --from")
	case o.from != "" && o.to == "":
		end.Time = time.Now()
	}
	if o.from != "" && !start.Time.Before(end.Time) {
		return from, to, usageErrorf("--from %s leaves no time to chart", o.from)
	}
	return start.Time, end.Time, nil
}

func (o *chartOptions) run(ctx context.Context, e *env, open func() (records.Source, error)) error {
	from, to, err := o.span(e)
	if err != nil {
		return err
	}
	source, err := open()
	if err != nil {
		return err
	}
	chart, err := count.NewChart(ctx, source, from, to, o.bars)
	if err != nil {
		return err
	}
	rows := make([]chartRow, len(chart.Rows))
	for i, r := range chart.Rows {
		rows[i] = chartRow{null.Unless(r.From.UnixMilli(), !r.From.IsZero()), null.Unless(r.To.UnixMilli(), !r.To.IsZero()), r.Count}
	}
	return printResult(e, rows, kafka.Partial(chart.Missing))
}
