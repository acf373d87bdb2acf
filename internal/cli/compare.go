package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/compare"
)

type compareRow struct {
	Kind       string `json:"kind"`
	Partition  int32  `json:"partition"`
	AOffset    *int64 `json:"a_offset"`
	BOffset    *int64 `json:"b_offset"`
	Count      int64  `json:"count"`
	BPartition *int32 `json:"b_partition"`
}

// translatedRow has the columns that groups reset --from-file reads.
type translatedRow struct {
	Group     string `json:"group"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Committed int64  `json:"committed"`
	AOffset   *int64 `json:"a_offset"`
}

type compareOptions struct{ compare.Request }

func newCompareCommand(e *env) *cobra.Command {
	var o compareOptions
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Tell whether topic B is a copy of topic A, by content",
		Long: `Compare the committed records of two topics by key, value and headers, and not by offset or time.
Print each run of records that is missing from B, extra, doubled or reordered, and exit 1 if there is one.

Retention, compaction and transaction markers are no differences. Nor are A's last records while B
is catching up; if it does not grow, the exit code is 3. With --group, print instead where that
group would go on in B, for 'kwhere groups reset --from-file', or refuse if no offset is exact.`,
		Example: `  kwhere -b localhost:9092 compare orders orders-copy
  kwhere -c prod compare orders prod.orders --with standby --complete
  kwhere -c prod compare orders prod.orders --with standby --group billing -o json > billing.json`,
		Args: exactArgs("A", "B"),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, name := range []string{"with", "group"} {
				if flag := cmd.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
					return usageErrorf("--%s is empty", name)
				}
			}
			o.A, o.B = args[0], args[1]
			return o.run(cmd.Context(), e)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.With, "with", "", "the `cluster` that has B: a saved name, or host:port of one that needs no login")
	flags.StringVar(&o.Group, "group", "", "translate this `group`'s commits in A to offsets in B")
	flags.BoolVar(&o.Complete, "complete", false, "B must have caught up: what it lacks at its end is missing")
	flags.BoolVar(&o.IgnoreHeaders, "ignore-headers", false, "compare only keys and values")
	flags.BoolVar(&o.AnyPartition, "any-partition", false, "a record may lie in any partition of B, as after another partitioner")
	flags.DurationVar(&o.Wait, "wait", compare.DefaultWait, "how long to watch a B that lacks A's last records for growth")
	return prints[translatedRow](e, prints[compareRow](e, cmd))
}

func (o *compareOptions) run(ctx context.Context, e *env) error {
	if o.A == o.B && o.With == "" {
		return usageErrorf("A and B are the same topic: name the copy, or its cluster by --with")
	}
	home, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	job, err := o.Open(ctx, home)
	if _, ok := errors.AsType[*compare.SettingsError](err); ok {
		return usageErrorf("--with: %w", err)
	} else if err != nil {
		return err
	}
	defer job.Close()
	defer collectOften()()
	console := e.newConsole()
	e = &env{Streams: console.streams(), format: e.format}
	result, err := o.runJob(ctx, e, console, job)
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		e.notef("%s", note)
	}
	for _, doubt := range append(result.Unread, result.Doubts...) {
		e.notef("%v", doubt)
	}
	return o.conclude(e, result)
}

// runJob prints the runs, unless offsets are asked for. A closed output must not hide that there was one.
func (o *compareOptions) runJob(ctx context.Context, e *env, console *console, job *compare.Job) (compare.Result, error) {
	printer, printed := newPrinter[compareRow](e), false
	stop := console.showEvery(job.ProgressText)
	result, err := job.Run(ctx, func(run compare.Run) error {
		if o.Group != "" {
			return nil
		}
		row := compareRow{Kind: string(run.Kind), Partition: run.Partition(), Count: run.Count}
		if run.A != nil {
			row.AOffset = &run.A.Offset
		}
		if run.B != nil {
			row.BOffset, row.BPartition = &run.B.Offset, &run.B.Partition
		}
		printed = true
		return printer.Print(row)
	})
	stop()
	if printed || err == nil && o.Group == "" && e.format == output.CSV {
		err = cmp.Or(err, printer.Flush())
	}
	if printed && errors.Is(err, output.ErrClosed) {
		return result, errors.New("they differ")
	}
	return result, err
}

func (o *compareOptions) conclude(e *env, result compare.Result) error {
	switch {
	case o.Group != "" && result.Refusal != nil:
		e.notef("%s", result.Summary())
		return fmt.Errorf("the offsets of %s cannot be translated exactly: %w", o.Group, result.Refusal)
	case o.Group != "":
		var rows []translatedRow
		for _, at := range result.Offsets {
			rows = append(rows, translatedRow{o.Group, o.B, at.Partition, at.Offset, null.Unless(at.From, at.From >= 0)})
		}
		if err := printRows(e, rows); err != nil {
			return err
		}
	case result.Differ():
		return errors.New(result.Summary())
	}
	if result.Err() != nil {
		return partial(errors.New(result.Summary()))
	}
	e.notef("%s", result.Summary())
	return nil
}
