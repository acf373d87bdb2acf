package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/coverage"
	"kwhere/internal/records"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// failoverTimeouts is how many request timeouts a partition may take to get a new leader.
const failoverTimeouts = 3

type consumeOptions struct {
	decodingFlags
	partitions           []int32
	from, to, isolation  string
	last, maxRecords     int
	follow, raw, markers bool
	assumeOrdered        bool
}

func newConsumeCommand(e *env) *cobra.Command {
	var o consumeOptions
	cmd := &cobra.Command{
		Use:   "consume TOPIC",
		Short: "Print or search a topic's records, without joining a group",
		Long: `Print a topic's committed records, from its start to its end as it stands now.
No group is joined and nothing is committed.

Each partition's records come in order. Partitions are read side by side, and only
--last merges them by time. With times for --from and --to, the records are those whose
own timestamp is in the range, wherever they lie. If anything could not be read, the exit code is 3.`,
		Example: `  kwhere -b localhost:9092 consume orders --last 10 --follow
  kwhere -b localhost:9092 consume orders --key order-42 -o json
  kwhere -b localhost:9092 consume orders --from -15m --where '.value.total > 100'`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), e, args[0]) },
	}
	o.addTo(cmd)
	addPartitionsFlag(cmd, &o.partitions)
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "start at this `position`: an offset, a date, -15m or latest")
	flags.StringVar(&o.to, "to", "", "stop before this `position`")
	flags.BoolVar(&o.assumeOrdered, "assume-ordered", false,
		"stop at each partition's first record past the time of --to; faster, but may miss late ones")
	flags.IntVar(&o.last, "last", 0, "only the newest `N` records, or matches, of all partitions together")
	flags.IntVarP(&o.maxRecords, "max", "n", 0, "stop after `N` records")
	flags.BoolVarP(&o.follow, "follow", "f", false, "wait for new records until interrupted")
	flags.StringVar(&o.isolation, "isolation", "committed", "`level`: committed, or uncommitted to add aborted and open transactions")
	flags.BoolVar(&o.markers, "markers", false, "also print the markers that end transactions")
	flags.BoolVar(&o.raw, "raw", false, "print only the values, a line each; decoded only if --value-format is given")
	return cmd
}

// check refuses values and combinations of flags that make no sense, before anything is read.
func (o *consumeOptions) check(e *env) error {
	switch {
	case o.isolation != "committed" && o.isolation != "uncommitted":
		return usageErrorf("--isolation %s: use committed or uncommitted", o.isolation)
	case o.last < 0:
		return usageErrorf("--last must be 0 or more")
	case o.maxRecords < 0, o.maxRecords == 0 && o.set.Changed("max"):
		return usageErrorf("--max must be 1 or more")
	case o.follow && o.to != "":
		return usageErrorf("--follow has no end: leave out --to, or use --max")
	case o.raw && o.markers:
		return usageErrorf("--raw prints values, and a marker has none: leave out --raw or --markers")
	case o.raw && e.format != output.Table:
		return usageErrorf("--raw prints only the values: leave out --raw or -o %s", e.format)
	}
	return nil
}

// run turns the flags into a scan with fixed bounds, and hands it to a consumer.
func (o *consumeOptions) run(ctx context.Context, e *env, topic string) error {
	if err := o.check(e); err != nil {
		return err
	}
	from, to, err := e.span(o.from, o.to)
	if err != nil {
		return err
	}
	decoding, err := o.open(ctx, e)
	if err != nil {
		return err
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	scan := &records.Scan{
		Source: records.Brokers(c.Kafka, topic, o.partitions...), Filter: decoding.filter, Key: decoding.key,
		Options: kafka.ReadOptions{
			Uncommitted: o.isolation == "uncommitted", Markers: o.markers, Follow: o.follow,
			Patience: failoverTimeouts * c.Settings.Kafka.Timeout,
		},
	}
	launch := when.Position{Kind: when.Time, Time: time.Now()}
	whole, err := lookUpBounds(ctx, e, scan, records.Span{From: from, To: to, AssumeOrdered: o.assumeOrdered})
	if err != nil {
		return c.WithSuggestions(ctx, topic, err)
	}
	if o.follow { // they are printed when they are released
		for _, held := range scan.Bounds.Held {
			if errors.Is(held, coverage.ErrOpenTransaction) || errors.Is(held, coverage.ErrUnderMinISR) {
				e.notef("waiting for offsets %d to %d of %s: %v", held.From, held.To-1, held.TopicPartition, held.Err)
			}
		}
		scan.Bounds.Held = nil
	}
	scan.Late.From = from
	if from.Kind == when.Latest || o.set.Changed("last") {
		scan.Late.From = launch
	}
	explainBounds(e, whole, from)
	return newConsumer(e, o, decoding, scan, from).run(ctx)
}

// lookUpBounds finds the offsets to read. It notes when it has to wait for a leader, and gives each failure its exit code.
func lookUpBounds(ctx context.Context, e *env, scan *records.Scan, span records.Span) (records.Bounds, error) {
	waiting := false
	scan.Trouble = func(cause error) {
		if cause == nil {
			e.notef("no longer waiting")
		} else if !waiting {
			e.notef("waiting: %v", cause)
		}
		waiting = cause != nil
	}
	whole, err := scan.LookUp(ctx, span)
	_, mistyped := errors.AsType[records.PositionError](err)
	failures, isPartial := errors.AsType[*kafka.PartialError](err)
	_, unreadable := errors.AsType[*kafka.ReadError](err)
	switch {
	case mistyped:
		return whole, usageErrorf("%w", err)
	case waiting && ctx.Err() != nil:
		return whole, errors.New("interrupted before any partition could be read")
	case isPartial && unreadable && !records.IsPermanent(err):
		for _, failure := range failures.Failures {
			e.notef("%v", failure)
		}
		return whole, partial(errors.New("no partition could be read"))
	}
	return whole, err
}

// explainBounds notes when an offset given with --from lies outside the log.
func explainBounds(e *env, whole records.Bounds, from when.Position) {
	if from.Kind != when.Offset {
		return
	}
	var expired []error
	for _, r := range whole.Ranges {
		if from.Offset < r.From {
			expired = append(expired, fmt.Errorf("%s starts at offset %d", r.TopicPartition, r.From))
		}
	}
	if len(expired) > 0 {
		e.notef("--from %d is no longer kept: %v", from.Offset, kafka.Partial(expired...))
	}
	if end := whole.End(); from.Offset > end {
		e.notef("--from %d lies past the end, which is offset %d", from.Offset, end)
	}
}
