package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/coverage"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

type consumeOptions struct {
	scanFlags
	last, maxRecords     int
	follow, raw, markers bool
	sort                 string
	latest               bool
}

func newConsumeCommand(e *env) *cobra.Command {
	var o consumeOptions
	cmd := &cobra.Command{
		Use:   "consume TOPIC...",
		Short: "Print or search the records of one topic or many, without joining a group",
		Long: `Print the topics' committed records, from their start to their end as it stands now.
No group is joined and nothing is committed. In a TOPIC, * and ? match names, but no internal topic.

Each partition's records come in order. Partitions are read side by side, and only --sort time
and --last merge them by time. With times for --from and --to, the records are those whose
own timestamp is in the range, wherever they lie. If anything could not be read, the exit code is 3.`,
		Example: `  kwhere -b localhost:9092 consume orders --last 10 --follow
  kwhere -b localhost:9092 consume orders --key order-42 -o json
  kwhere -b localhost:9092 consume orders --from -15m --where '.value.total > 100'
  kwhere -b localhost:9092 consume orders 'payments.*' --grep 8812 --sort time
  kwhere --log-dir /var/lib/kafka consume '*' --grep 8812`,
		Args: topicArgs,
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), e, args) },
	}
	o.addTo(cmd)
	o.addFieldFlag(cmd)
	flags := cmd.Flags()
	flags.IntVar(&o.last, "last", 0, "only the newest `N` records, or matches, of all partitions together")
	flags.IntVarP(&o.maxRecords, "max", "n", 0, "stop after `N` records")
	flags.BoolVarP(&o.follow, "follow", "f", false, "wait for new records until interrupted")
	flags.StringVar(&o.sort, "sort", "", "`time`: read everything first, and print it by the records' timestamps")
	flags.BoolVar(&o.latest, "latest", false, latestHelp)
	flags.BoolVar(&o.markers, "markers", false, "also print the markers that end transactions")
	flags.BoolVar(&o.raw, "raw", false, "print only the values, a line each; decoded only if --value-format is given")
	return cmd
}

// check refuses values and combinations of flags that make no sense, before anything is read.
func (o *consumeOptions) check(e *env) error {
	switch {
	case o.set.Changed("sort") && o.sort != "time":
		return usageErrorf("--sort %s: the only order is time", o.sort)
	case o.sort != "" && o.follow:
		return usageErrorf("--sort needs all records before it can print one, and --follow has no end: leave out either")
	case o.last < 0:
		return usageErrorf("--last must be 0 or more")
	case o.maxRecords < 0, o.maxRecords == 0 && o.set.Changed("max"):
		return usageErrorf("--max must be 1 or more")
	case o.follow && o.to != "":
		return usageErrorf("--follow has no end: leave out --to, or use --max")
	case o.latest && o.follow:
		return usageErrorf("--latest is the keys as they stand now: leave out --latest or --follow")
	case o.latest && o.markers:
		return usageErrorf("--latest goes by keys, and a marker has none: leave out --latest or --markers")
	case o.raw && len(o.fieldFlags) > 0:
		return usageErrorf("--raw prints only the values: leave out --raw or --field")
	case o.raw && o.markers:
		return usageErrorf("--raw prints values, and a marker has none: leave out --raw or --markers")
	case o.raw && e.format != output.Table:
		return usageErrorf("--raw prints only the values: leave out --raw or -o %s", e.format)
	}
	return nil
}

// run turns the flags into a scan with fixed bounds, and hands it to a consumer.
func (o *consumeOptions) run(ctx context.Context, e *env, topics []string) error {
	if err := o.check(e); err != nil {
		return err
	}
	t, err := o.openScan(ctx, e, topics, kafka.ReadOptions{Markers: o.markers, Follow: o.follow})
	if err != nil {
		return err
	}
	if o.latest {
		defer collectOften()()
		if err := t.confineToLatest(ctx); err != nil {
			return err
		}
	}
	scan := t.scan
	if o.follow { // they are printed when they are released
		for _, held := range scan.Bounds.Held {
			if errors.Is(held, coverage.ErrOpenTransaction) || errors.Is(held, coverage.ErrUnderMinISR) {
				e.notef("waiting for offsets %d to %d of %s: %v", held.From, held.To-1, held.TopicPartition, held.Err)
			}
		}
		scan.Bounds.Held = nil
	}
	scan.Late.From = t.start
	if t.start.Kind == when.Latest || o.set.Changed("last") {
		scan.Late.From = when.Position{Kind: when.Time, Time: t.launch}
	}
	c := newConsumer(o, t)
	c.shared, err = t.fields.in(c.shared, t.env)
	if err != nil {
		return err
	}
	return c.run(ctx)
}
