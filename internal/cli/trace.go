package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cluster"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/kafka"
)

type traceOptions struct {
	byKey          bool
	key, keyFormat string
	partition      int32
	offset         int64
}

func newTraceCommand(e *env) *cobra.Command {
	var o traceOptions
	cmd := &cobra.Command{
		Use:   "trace TOPIC (--key K | --partition P --offset N)",
		Short: "Follow a record from its key to the groups that read it",
		Long: `Follow a record: its key's hash, its partition, batch and replicas, its place on
disk (with --log-dir), and whether each group has committed past it.

--key finds the newest record with that key, wherever it is, aborted or not.
If there is no such record, the exit code is 1. If some offsets could not be read, it is 3.`,
		Example: `  kwhere -b localhost:9092 trace orders --key order-42
  kwhere -b localhost:9092 trace sensors --key 1001 --key-format long
  kwhere -b localhost:9092 --log-dir /var/lib/kafka trace orders --partition 0 --offset 17`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.byKey = cmd.Flags().Changed("key")
			return o.run(cmd.Context(), e, args[0])
		},
	}
	o.addTo(cmd)
	return prints[traceRow](e, cmd)
}

// addTo adds the flags that name a record.
func (o *traceOptions) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&o.key, "key", "", "the record's `key`, written as --key-format says")
	flags.StringVar(&o.keyFormat, "key-format", "", "`format` of the key: string (the default), hex, int, long or uuid")
	flags.Int32VarP(&o.partition, "partition", "p", 0, "the record's partition `number`")
	flags.Int64Var(&o.offset, "offset", 0, "the record's `offset`")
	cmd.MarkFlagsOneRequired("key", "offset")
	cmd.MarkFlagsRequiredTogether("partition", "offset")
	cmd.MarkFlagsMutuallyExclusive("key", "offset")
}

// run finds the record, by key or by offset, and prints its trace. A record that is proven absent gives exit code 1, and
// one that could not be read gives 3.
func (o traceOptions) run(ctx context.Context, e *env, topic string) error {
	if o.partition < 0 || o.offset < 0 {
		return usageErrorf("--partition and --offset count from 0")
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	story := trace.Story{Key: o.key, HasLogDirs: len(c.Settings.LogDirs) > 0}
	var missing error
	var foundKey []byte
	if o.byKey {
		key, err := o.searchKey(ctx, e, c)
		if err != nil {
			return err
		}
		story.Search, err = o.search(ctx, e, c, topic, key)
		if err != nil {
			return err
		}
		newest := story.Search.Sightings[0]
		o.partition, o.offset, foundKey, missing = newest.Partition, newest.Offset, []byte(newest.Key), story.Search.Err
		if !story.Search.Finished { // after an interrupt, still trace the newest record found so far
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
			defer cancel()
			missing = kafka.Partial(missing, errors.New("the search was interrupted, so a newer record may exist"))
		}
	}
	tracer := trace.NewTracer(c, kafka.TopicPartition{Topic: topic, Partition: o.partition}, o.offset)
	tracer.ExpectKey(foundKey)
	story.Trace, err = tracer.Trace(ctx)
	if err != nil {
		return err
	}
	story.Now = time.Now()
	switch {
	case story.State == trace.Unread:
		return partial(kafka.Partial(errors.New(story.Verdict().Text), missing))
	case story.State != trace.Present && o.byKey: // the key may well have other records
		return partial(fmt.Errorf("the record that the search found has just gone, so try again. %s", story.Verdict().Text))
	case story.State != trace.Present:
		return errors.New(story.Verdict().Text)
	}
	if err := printTrace(e, story); err != nil {
		return err
	}
	if story.Expiry != nil {
		missing = kafka.Partial(missing, optionalFieldError("when the record expires", story.Expiry.Err))
	}
	return partial(kafka.Partial(missing, story.GroupsErr))
}

// searchKey encodes --key as produce would, with the decoder that consume would compare it through.
func (o traceOptions) searchKey(ctx context.Context, e *env, c *cluster.Cluster) (trace.Key, error) {
	encode, err := e.inputEncoding(ctx, "key", o.keyFormat, serde.KeySerializer(c.Settings.Producer))
	if err != nil {
		return trace.Key{}, err
	}
	key, err := encode([]byte(o.key))
	if err != nil {
		return trace.Key{}, usageErrorf("%w", err)
	}
	format, err := serde.ParseFormat(cmp.Or(o.keyFormat, "auto"))
	if err != nil {
		return trace.Key{}, usageErrorf("--key-format: %w", err)
	}
	registry, err := e.registry(ctx)
	if err != nil {
		return trace.Key{}, err
	}
	decoder, err := serde.NewDecoder(ctx, format, serde.Format{}, registry)
	if err != nil {
		return trace.Key{}, formatError("--key-format", err)
	}
	return trace.Key{Bytes: key, Text: o.key, Decoder: decoder.WithSettings(c.Settings.Producer)}, nil
}

// search returns an error unless the key was found. That error is a partial result if some offsets could not be searched.
func (o traceOptions) search(ctx context.Context, e *env, c *cluster.Cluster, topic string, key trace.Key) (*trace.Search, error) {
	show := e.newConsole().show
	search, err := trace.FindKey(ctx, c, topic, key, func(s trace.Search) {
		var found string
		if len(s.Sightings) > 0 {
			found = fmt.Sprintf("newest so far: %s-%d at offset %d", topic, s.Sightings[0].Partition, s.Sightings[0].Offset)
		}
		if s.Retrying != nil {
			found = "retrying: " + s.Retrying.Error()
		}
		show(evidence.Facts("searched "+evidence.Percent(s.Fraction()), found))
	})
	show("")
	if err != nil || len(search.Sightings) > 0 {
		return &search, err
	}
	verdict := search.NotFound(topic, evidence.Typed(o.key, key.Bytes))
	if search.Complete() && search.Total > 0 && o.keyFormat == "" {
		verdict += " If its keys are not text, add --key-format."
	}
	err = errors.Join(errors.New(verdict), search.Err)
	if search.Complete() || records.IsPermanent(search.Err) {
		return nil, err
	}
	return nil, partial(err)
}

func printTrace(e *env, story trace.Story) error {
	if e.format != output.Table {
		for _, c := range story.Copies {
			if c.Err != nil {
				e.notef("%s %v", c.Dir, c.Err)
			}
		}
		return printRows(e, []traceRow{newTraceRow(story)})
	}
	page := output.NewVerdictPage(e.Out, story.Verdict())
	page.AddLines(story.Path())
	page.AddTable(story.Groups())
	page.AddLimits(story.Limits())
	return page.Print()
}
