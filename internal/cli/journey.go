package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/journey"
	"kwhere/internal/serde"
	"kwhere/kafka"
)

// linkFlags bound the search of journey and flow.
type linkFlags struct {
	headers, with []string
	within        time.Duration
	maxMB         int64
}

func (o *linkFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&o.headers, "header", nil, "`name` of a header that applications pass on, such as correlation-id; repeatable")
	flags.StringArrayVar(&o.with, "with", nil, "also follow mirrors into this named `cluster`; repeatable")
	flags.DurationVar(&o.within, "within", journey.DefaultWithin,
		"how long after a record, and around the commit that passed it, to look for its outputs")
	flags.Int64Var(&o.maxMB, "max-mb", journey.DefaultMaxBytes>>20, "read at most this many `MiB`")
}

// open returns a walker, and what closes its other clusters.
func (o *linkFlags) open(ctx context.Context, e *env, decoder *serde.Decoder) (_ *journey.Walker, closeOthers func(), err error) {
	const mostMB = 1 << 16
	switch {
	case o.within < time.Millisecond:
		return nil, nil, usageErrorf("--within must be a time such as 30s")
	case o.maxMB < 1 || o.maxMB > mostMB:
		return nil, nil, usageErrorf("--max-mb must be from 1 to %d", mostMB)
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return nil, nil, err
	}
	options := journey.Options{Headers: o.headers, Within: o.within, MaxBytes: o.maxMB << 20, Decoder: decoder}
	closeOthers = func() {
		for _, other := range options.Others {
			other.Close()
		}
	}
	for _, name := range o.with {
		other, err := cluster.OpenNamed(ctx, config.Flags{Timeout: e.flags.Timeout}, name)
		if err != nil {
			closeOthers()
			return nil, nil, usageErrorf("--with: %w", err)
		}
		options.Others = append(options.Others, other)
	}
	return journey.NewWalker(c, options), closeOthers, nil
}

type journeyOptions struct {
	traceOptions
	linkFlags
}

func newJourneyCommand(e *env) *cobra.Command {
	var o journeyOptions
	cmd := &cobra.Command{
		Use:   "journey TOPIC (--key K | --partition P --offset N)",
		Short: "Follow a record across topics: what it became, and where it came from",
		Long: `Follow a record through the applications that read it, by their transactions, by
dead-letter and trace headers, by mirrors, and last by timestamp and key. Each step names
its evidence, and is certain or only likely. Each branch ends in a verdict.

--key starts at the newest record with that key. If there is no such record, the exit
code is 1. If something that had to be read was not, it is 3. Busy topics are only
sampled, unless a branch finds no output or source: then they are read, up to --max-mb.`,
		Example: `  kwhere -b localhost:9092 journey orders --key order-42
  kwhere -b localhost:9092 journey orders.DLT --partition 0 --offset 7 -o json
  kwhere -c east journey orders --key order-42 --header correlation-id --with west`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.byKey = cmd.Flags().Changed("key")
			return o.run(cmd.Context(), e, args[0])
		},
	}
	o.traceOptions.addTo(cmd)
	o.linkFlags.addTo(cmd)
	return prints[journeyRow](e, cmd)
}

func (o journeyOptions) run(ctx context.Context, e *env, topic string) error {
	if o.partition < 0 || o.offset < 0 {
		return usageErrorf("--partition and --offset count from 0")
	}
	registry, err := e.registry(ctx)
	if err != nil {
		return err
	}
	decoder, err := serde.NewDecoder(ctx, serde.Format{}, serde.Format{}, registry)
	if err != nil {
		return err
	}
	walker, closeOthers, err := o.open(ctx, e, decoder)
	if err != nil {
		return err
	}
	defer closeOthers()
	var missing error
	if o.byKey {
		key, err := o.searchKey(ctx, e, e.opened)
		if err != nil {
			return err
		}
		search, err := o.search(ctx, e, e.opened, topic, key)
		if err != nil {
			return err
		}
		o.partition, o.offset, missing = search.Sightings[0].Partition, search.Sightings[0].Offset, search.Err
	}
	show := e.newConsole().show
	from := journey.Origin{TopicPartition: kafka.TopicPartition{Topic: topic, Partition: o.partition}, Offset: o.offset}
	j, err := walker.Walk(ctx, from, func(soFar journey.Journey) { show(evidence.Facts("looking for "+soFar.Doing, soFar.Summary())) })
	show("")
	if err != nil {
		return err
	}
	if err := printJourney(e, j); err != nil {
		return err
	}
	return partial(kafka.Partial(missing, j.Err, unlessFinished(j.Finished)))
}

func unlessFinished(finished bool) error {
	if finished {
		return nil
	}
	return errors.New("the search was interrupted")
}

type journeyRow struct {
	Topic     *string       `json:"topic"`
	Partition *int32        `json:"partition"`
	Offset    *int64        `json:"offset"`
	Timestamp *int64        `json:"timestamp"`
	Outcome   string        `json:"outcome"`
	Via       *string       `json:"via"`
	Link      *string       `json:"link"`
	Certain   bool          `json:"certain"`
	From      *journeyPlace `json:"from"`
	// Cluster is null for the one that the journey starts on.
	Cluster *string `json:"cluster"`
	// Group is the group of Via, which differs from it for a connector.
	Group      *string `json:"group"`
	At         *int64  `json:"at"`
	Candidates *int    `json:"candidates"`
	Evidence   *string `json:"evidence"`
	Detail     *string `json:"detail"`
	Error      *string `json:"error"`
}

type journeyPlace struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Offset    int64  `json:"offset"`
	Cluster   string `json:"cluster,omitempty"`
}

func newJourneyRow(s journey.Step) journeyRow {
	row := journeyRow{
		Outcome: string(s.Outcome), Via: null.IfEmpty(s.Via.String()), Link: null.IfEmpty(string(s.Link)), Certain: s.Certain,
		Cluster: null.IfEmpty(s.Cluster), Group: null.IfEmpty(s.Via.Group.Name), At: null.Unless(s.At.UnixMilli(), !s.At.IsZero()),
		Candidates: null.Unless(s.Candidates, s.Candidates > 0), Evidence: null.IfEmpty(s.Evidence), Detail: null.IfEmpty(s.Detail),
		Error: null.IfEmpty(s.Remark),
	}
	if s.Record != nil {
		row.Topic, row.Partition, row.Offset, row.Timestamp = &s.Topic, &s.Partition, &s.Offset, null.IfNoTimestamp(s.Record.Timestamp)
	}
	if s.From != nil {
		row.From = &journeyPlace{s.From.Topic, s.From.Partition, s.From.Offset, s.From.Cluster}
	}
	return row
}

func printJourney(e *env, j journey.Journey) error {
	if e.format != output.Table {
		rows := make([]journeyRow, len(j.Steps))
		for i, s := range j.Steps {
			rows[i] = newJourneyRow(s)
		}
		for _, limit := range j.Limits() {
			e.notef("%s", limit)
		}
		return printRows(e, rows)
	}
	const valueWidth = 60
	var lines []evidence.Line
	for _, l := range j.Lines() {
		line := evidence.Line{Label: l.Clock(), Text: l.Branches + l.Reason(), Aside: l.Doubt()}
		if l.OfRecord {
			line.Text, line.Aside, line.Clip = fmt.Sprint(l.Branches, l.Place, "  ", l.Aside(valueWidth)), l.End(), l.Remark == ""
		}
		if l.OfRecord || l.Record == nil {
			line.Tone = l.Tone()
		}
		lines = append(lines, line)
	}
	page := output.NewVerdictPage(e.Out, j.Verdict())
	page.AddLines(lines)
	limits := append(j.Limits(), "The search "+j.Summary()+".")
	if day := j.Day(time.Now()); day != "" {
		limits = append([]string{"The record is of " + day + "."}, limits...)
	}
	page.AddLimits(limits)
	return page.Print()
}
