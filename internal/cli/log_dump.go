package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/disk"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/when"
)

type logDump struct {
	decodingFlags
	from, to      string
	assumeOrdered bool
	latest        bool
}

func newLogDump(e *env) *cobra.Command {
	var dump logDump
	cmd := &cobra.Command{
		Use:   "dump PATH",
		Short: "Print every data record, in log order",
		Long: `Print every data record in log order, with aborted and deleted ones marked. Around damage it prints what is
readable and exits 3. With times, it prints the records whose own timestamp is in the range.`,
		Example: "  kwhere log dump /var/lib/kafka/orders-0 --key order-42 -o json",
		Args:    exactArgs("PATH"),
		RunE:    withLog(e, func(ctx context.Context, l *disk.Log) error { return dump.run(ctx, e, l) }),
	}
	dump.addTo(cmd)
	dump.addFieldFlag(cmd)
	cmd.Flags().StringVar(&dump.from, "from", "", "start at this `position`: an offset, a date or -15m")
	cmd.Flags().StringVar(&dump.to, "to", "", "stop before this `position`")
	cmd.Flags().BoolVar(&dump.assumeOrdered, "assume-ordered", false,
		"stop at the first record at or past the time of --to; faster, but may miss late ones")
	cmd.Flags().BoolVar(&dump.latest, "latest", false, latestHelp)
	return cmd
}

// run prints the selected records. It says "no match" only if everything was read and decoded.
func (d *logDump) run(ctx context.Context, e *env, l *disk.Log) error {
	decoding, err := d.open(ctx, e)
	if err != nil {
		return err
	}
	from, to, err := e.span(d.from, d.to)
	if err != nil {
		return err
	}
	selection, err := l.Select(ctx, disk.Span{From: from, To: to, AssumeOrdered: d.assumeOrdered, Search: decoding.filter != nil})
	if err != nil {
		return err
	}
	e.noteFallbacks(selection.Fallbacks)
	console := newConsole(e.Streams)
	if to.Kind == when.Time && !d.assumeOrdered { // the rest of the log may take long, and print nothing
		withProgress := *e
		withProgress.Streams = console.streams()
		e = &withProgress
	}
	run := &dumpRun{decoding: decoding, env: e, log: l, selection: selection, progress: console.show}
	if d.latest {
		run.latest, err = findLatestInLog(ctx, e, l, records.Span{From: from, To: to, AssumeOrdered: d.assumeOrdered}, decoding)
		if err != nil {
			return err
		}
	}
	run.out, err = decoding.fields.in(output.NewDiskRecordPrinter(e.Out, e.format, l.Deleted(l.StartOffset())), e)
	if err != nil {
		return err
	}
	err = run.print(ctx)
	console.show("")
	if n := selection.Untimed(); n > 0 {
		e.notef("left out %s without a timestamp: select those by offset", human.Plural(n, "record"))
	}
	printed := run.printed.Load()
	if err == nil && d.latest {
		err = partial(run.latest.Missing())
	}
	err = cmp.Or(err, logOutcome(selection.Verdict(), run.read.Load()), decoding.conclude(e, printed))
	if err == nil && !printed && decoding.filter != nil {
		e.notef("no match")
	}
	return err
}
