package cli

import (
	"cmp"
	"context"
	"math"
	"time"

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
		Use:   "dump PATH",
		Short: "Print every data record, in log order",
		Long:  "Print every data record in log order, aborted ones marked. Around damage it prints what is readable and exits 3.",
		Args:  cobra.ExactArgs(1),
		RunE:  withLog(e, func(ctx context.Context, l *logreader.Log) error { return dump.run(ctx, e, l) }),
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
	var (
		out     = newDiskRecordPrinter(e)
		segment *logreader.Segment
		line    printedRecord
		name    string
		printed bool
	)
	for r, err := range l.Records(ctx, start) {
		if err != nil {
			if err := cmp.Or(out.flush(), damage.note(err)); err != nil {
				return err
			}
			continue
		}
		if r.Offset < from {
			continue
		}
		if r.Offset >= to {
			break
		}
		if r.Batch.Segment != segment {
			segment, name = r.Batch.Segment, r.Batch.Segment.Name()
		}
		line = printedFromDisk(l, r, name)
		if !decoding.picks(ctx, &line) {
			continue
		}
		decoding.decode(ctx, &line)
		if printed, err = true, out.print(&line); err != nil {
			return err
		}
	}
	return cmp.Or(out.flush(), ctx.Err(), damage.result(segment != nil), decoding.conclude(e, printed))
}

// bounds turns --from and --to into a place to start at and a range of offsets.
func (d *logDump) bounds(ctx context.Context, l *logreader.Log, damage *logDamage) (start logreader.Place, from, to int64, err error) {
	from, to = math.MinInt64, math.MaxInt64
	if d.to != "" {
		if _, to, err = locateInLog(ctx, l, damage, "--to", d.to); err != nil {
			return start, 0, 0, err
		}
	}
	if d.from != "" {
		start, from, err = locateInLog(ctx, l, damage, "--from", d.from)
	}
	return start, from, to, err
}

// locateInLog returns the first record at or after a typed position, or what lies past any log.
func locateInLog(ctx context.Context, l *logreader.Log, damage *logDamage, flag, text string) (logreader.Place, int64, error) {
	position, err := when.Parse(text, time.Now(), time.Local)
	if err != nil {
		return logreader.Place{}, 0, usageErrorf("%s: %w", flag, err)
	}
	query := logreader.Query{Target: position.Offset}
	switch position.Kind {
	case when.Latest:
		query.Target = math.MaxInt64
	case when.Time:
		damage.notef("%s %s", flag, position)
		query = logreader.Query{Target: position.Time.UnixMilli(), ByTime: true}
	}
	found, err := findInLog(ctx, l, query, damage)
	if err != nil || found.Record == nil {
		return logreader.Place{Segment: math.MaxInt64}, math.MaxInt64, err
	}
	return found.Record.Batch.Place(), found.Record.Offset, nil
}
