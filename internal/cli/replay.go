package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/records"
	"kwhere/internal/replay"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

type replayRow struct {
	FromPartition int32   `json:"from_partition"`
	FromOffset    int64   `json:"from_offset"`
	Topic         *string `json:"topic"`
	Partition     *int32  `json:"partition"`
	Offset        *int64  `json:"offset"`
	Status        string  `json:"status"`
	FromTopic     string  `json:"from_topic" table:"-"`
	Error         *string `json:"error" table:"-"`
}

func newReplayRow(o replay.Outcome) replayRow {
	row := replayRow{
		FromPartition: o.From.Partition, FromOffset: o.FromOffset, FromTopic: o.From.Topic, Status: string(o.Status),
		Topic: null.IfEmpty(o.To.Topic), Partition: null.Unless(o.To.Partition, o.To.Partition >= 0),
		Offset: null.Unless(o.Offset, o.Offset >= 0),
	}
	if o.Err != nil {
		row.Error = new(o.Err.Error())
	}
	return row
}

type replayOptions struct {
	scanFlags
	replay.Options
	confirm confirmFlags
	last    int
}

const replayHelp = `Send the records that consume would print with the same flags again, with the time of now.

Without --into, each dead letter goes to the topic and partition that its headers name. The headers
that tell of the failure are dropped. What --edit does not change is sent byte for byte.

If a replay is interrupted in any way, run the same command again: it goes on, and sends no record
twice. It also leaves out what the same replay has sent before, unless you add --again.`

func newReplayCommand(e *env) *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay TOPIC",
		Short: "Send dead letters back to where they came from, or any records to another topic",
		Long:  replayHelp,
		Example: `  kwhere -b localhost:9092 replay shop.invoices.DLT --dry-run
  kwhere -b localhost:9092 replay shop.invoices.DLT --grep 'zip is null' --edit '.value.zip = "10115"'
  kwhere -b localhost:9092 replay orders --from -15m --into sandbox`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), e, args) },
	}
	o.addTo(cmd)
	o.confirm.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.Into, "into", "", "send to this `topic`, and not to each dead letter's own")
	flags.StringVar(&o.Edit, "edit", "", "change each record by this `jq` expression, as in '.value.total = 0'")
	flags.IntVar(&o.last, "last", 0, "only the newest `N` records, or matches, of all partitions together")
	flags.BoolVar(&o.KeepHeaders, "keep-headers", false, "keep the headers that tell of the failure")
	flags.BoolVar(&o.Again, "again", false, "also send the records that the same replay has sent before")
	flags.StringVar((*string)(&o.InDoubt), "in-doubt", "",
		"`what` to do with records of an interrupted replay whose arrival cannot be checked: send or skip")
	return prints[replayRow](e, cmd)
}

func (o *replayOptions) check() error {
	// With an unset variable, a script would send more records than it meant to, or others.
	for _, name := range []string{"into", "edit", "grep", "where", "from", "to"} {
		if flag := o.set.Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usageErrorf("--%s is empty", name)
		}
	}
	switch {
	case o.set.Changed("last") && o.last < 1:
		return usageErrorf("--last must be 1 or more")
	case o.InDoubt != "" && o.InDoubt != replay.SendInDoubt && o.InDoubt != replay.SkipInDoubt:
		return usageErrorf("--in-doubt %s: use send or skip", o.InDoubt)
	}
	return nil
}

func (o *replayOptions) run(ctx context.Context, e *env, args []string) error {
	if err := o.check(); err != nil {
		return err
	}
	var (
		job              *replay.Replay
		plan             *change.Plan
		t                *topicScan
		unread, printErr error
	)
	printer := newPrinter[replayRow](e)
	// A closed output does not stop the replay: the progress file says what was sent.
	o.Report = func(outcomes []replay.Outcome) {
		for _, outcome := range outcomes {
			printErr = cmp.Or(printErr, printer.Print(newReplayRow(outcome)))
		}
		printErr = cmp.Or(printErr, printer.Flush())
	}
	o.Decoder = func(string) *serde.Decoder { return t.decoder }
	err := e.change(ctx, o.confirm, func(ctx context.Context, c *cluster.Cluster) (_ *change.Plan, err error) {
		job, err = replay.New(c, o.Options)
		if err != nil {
			return nil, err
		}
		t, err = o.openScan(ctx, e, args, kafka.ReadOptions{})
		if err != nil {
			return nil, err
		}
		if err := o.read(ctx, t, job); err != nil {
			return nil, err
		}
		found := job.Count(replay.Planned)+job.Count(replay.LeftOut) > 0
		unread = t.verdict(found, false)
		if unread != nil && !found {
			return nil, unread
		}
		plan, err = planReplay(ctx, job, unread)
		return plan, err
	}, func(e *env, plan *change.Plan) error { // standard output is for the records
		return printStepRows(&env{Streams: Streams{Out: e.Err}, format: output.Table}, plan)
	})
	if err != nil {
		return err
	}
	if o.confirm.dryRun || plan.Needless != "" {
		o.Report(job.Outcomes())
	}
	if n := job.Count(replay.LeftOut); n > 0 && unread == nil {
		unread = partial(fmt.Errorf("%s cannot be replayed", human.Plural(n, "record")))
	}
	return cmp.Or(unread, printErr)
}

func (o *replayOptions) read(ctx context.Context, t *topicScan, job *replay.Replay) error {
	defer t.showProgress(func() string { return "" })()
	if o.last > 0 {
		return t.scan.Last(ctx, o.last, records.SinkFunc(func(r *records.Record) error { return job.Add(ctx, r) }))
	}
	return job.AddFrom(ctx, t.scan, nil)
}

func planReplay(ctx context.Context, job *replay.Replay, unread error) (*change.Plan, error) {
	plan, err := job.Plan(ctx)
	switch {
	case errors.Is(err, replay.ErrInDoubt):
		return nil, fmt.Errorf("%w. Try again later, or decide with --in-doubt send or --in-doubt skip", err)
	case err != nil:
		return nil, err
	case unread != nil:
		plan.Warnf("These may not be all records that you asked for (%v). The same replay can send the rest later.", unread)
	}
	if plan.Needless != "" && job.Count(replay.AlreadySent) > 0 {
		plan.Needless += " --again repeats the replay."
	}
	return plan, nil
}
