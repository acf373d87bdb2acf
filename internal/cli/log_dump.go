package cli

import (
	"cmp"
	"context"
	"math"

	"github.com/spf13/cobra"

	"kwhere/internal/when"
	"kwhere/logreader"
)

type logDump struct {
	decodingFlags
	from, to string
}

func newLogDump(e *env) *cobra.Command {
	var dump logDump
	cmd := &cobra.Command{
		Use:     "dump PATH",
		Short:   "Print every data record, in log order",
		Long:    "Print every data record in log order, aborted ones marked. Around damage it prints what is readable and exits 3.",
		Example: "  kwhere log dump /var/lib/kafka/orders-0 --key order-42 -o json",
		Args:    needs("PATH"),
		RunE:    withLog(e, func(ctx context.Context, l *logreader.Log) error { return dump.run(ctx, e, l) }),
	}
	dump.addTo(cmd)
	cmd.Flags().StringVar(&dump.from, "from", "", "start at this `position`: an offset, a date or -15m")
	cmd.Flags().StringVar(&dump.to, "to", "", "stop before this `position`")
	return cmd
}

func (d *logDump) run(ctx context.Context, e *env, l *logreader.Log) error {
	decoding, err := d.open(ctx, e)
	if err != nil {
		return err
	}
	damage := &logDamage{env: e}
	start, from, to, err := d.bounds(ctx, l, damage)
	if err != nil {
		return err
	}
	run := &dumpRun{decoding: decoding, damage: damage, log: l, from: from, to: to, out: newDiskRecordPrinter(e, false)}
	err = run.printFrom(ctx, start)
	printed := run.printed.Load()
	err = cmp.Or(err, damage.result(run.read.Load()), decoding.conclude(e, printed))
	if err == nil && !printed && decoding.filter != nil {
		e.notef("no match")
	}
	return err
}

// bounds turns --from and --to into a place to start at and a range of offsets.
func (d *logDump) bounds(ctx context.Context, l *logreader.Log, damage *logDamage) (start logreader.Place, from, to int64, err error) {
	first, end, err := damage.span(d.from, d.to)
	if err != nil {
		return start, 0, 0, err
	}
	if to = end.Offset; end.Kind != when.Offset {
		if _, to, err = locateInLog(ctx, l, damage, end); err != nil {
			return start, 0, 0, err
		}
	}
	start, from, err = locateInLog(ctx, l, damage, first)
	return start, from, to, err
}

// locateInLog returns the first record at or after a position, or what lies before or past any log.
func locateInLog(ctx context.Context, l *logreader.Log, damage *logDamage, position when.Position) (logreader.Place, int64, error) {
	pastTheEnd, query := logreader.Place{Segment: math.MaxInt64}, logreader.Query{Target: position.Offset}
	switch position.Kind {
	case when.Earliest:
		return logreader.Place{}, math.MinInt64, nil
	case when.Latest:
		return pastTheEnd, math.MaxInt64, nil
	case when.Time:
		query = logreader.Query{Target: position.Time.UnixMilli(), ByTime: true}
	}
	found, err := findInLog(ctx, l, query, damage)
	if err != nil || found.Record == nil {
		return pastTheEnd, math.MaxInt64, err
	}
	return found.Record.Batch.Place(), found.Record.Offset, nil
}
