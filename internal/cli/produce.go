package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/console/recordinput"
	"kwhere/internal/console/topicrules"
	"kwhere/kafka/producer"
)

func newProduceCommand(e *env) *cobra.Command {
	var o produceOptions
	cmd := &cobra.Command{
		Use:   "produce TOPIC [FILE...]",
		Short: "Send lines, files, CSV rows or exported records, and say where each went",
		Long: `Send each line of standard input as it comes, or each FILE as one record.
--input reads records in JSON, or rows of CSV, from either. Input that seems to
mean something else stops the command, which then names the flag to add.

--saved sends a message that was saved in the console, with its placeholders
filled anew for each record. TOPIC and flags then replace what the message says.

Each record ends as acked, sent (with acks=0), failed (surely not written) or
unknown (it may have been). The last two make the exit code 1. The topic is never
created. Settings go by their Java or librdkafka names, as in -X linger.ms=50.`,
		Example: `  echo 'order-42:paid' | kwhere -b localhost:9092 produce orders -K :
  kwhere -b localhost:9092 produce orders order.json --key order-42
  kwhere -b localhost:9092 produce orders --input csv --key-column id < orders.csv
  kwhere -b localhost:9092 produce orders --input jsonl --report batches < records.jsonl
  kwhere -b localhost:9092 produce --saved order-paid --count 10`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("saved") {
				return nil // the message names a topic
			}
			return exactArgs("TOPIC")(cmd, args[:min(len(args), 1)])
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			topic := ""
			if len(args) > 0 {
				topic, o.files = args[0], args[1:]
			}
			return o.run(cmd.Context(), e, topic)
		},
	}
	o.addTo(cmd.Flags())
	_ = cmd.RegisterFlagCompletionFunc("saved", savedNames) // it fails only for an unknown flag
	cmd.MarkFlagsMutuallyExclusive("partition", "keep-partition", "reroute")
	cmd.MarkFlagsMutuallyExclusive("key", "key-separator", "key-column")
	cmd.MarkFlagsMutuallyExclusive("now", "keep-timestamp")
	return prints[batchReportRow](e, cmd)
}

func (o *produceOptions) run(ctx context.Context, e *env, topic string) error {
	if err := cmp.Or(o.checkSaved(), o.check()); err != nil {
		return err
	}
	if o.saved != "" {
		return o.runSaved(ctx, e, topic)
	}
	return o.send(ctx, e, topic, func(reading context.Context) ([]recordinput.File, error) { return o.inputFiles(reading, e) })
}

// send checks the settings, the topic and any input that can be read twice before it sends the first record.
func (o *produceOptions) send(ctx context.Context, e *env, topic string, input func(context.Context) ([]recordinput.File, error)) error {
	reading, stopReading := context.WithCancelCause(ctx)
	defer stopReading(nil)
	files, err := input(reading)
	if err != nil {
		return err
	}
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	if settings.Transactional != nil {
		return usageErrorf("%w", settings.Transactional)
	}
	config, err := producerConfig(settings, o.partitioner)
	if err != nil {
		return err
	}
	if err := config.Validate(); err != nil {
		return usageErrorf("%w", err)
	}
	options, err := o.readerOptions(ctx, e, topic, settings)
	if err != nil {
		return err
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}

	report := newProduceReport(e, o.report, stopReading)
	p, err := producer.New(c.Kafka, config, report.hooks())
	if err != nil {
		return err
	}
	defer p.Abort()
	router, err := o.router(ctx, c, p, topic)
	if err != nil {
		return err
	}
	options.Rules, options.MaxRecordSize = topicrules.Load(ctx, c.Kafka, topic), config.MaxRequestSize
	if err := p.Reconfigure(ctx, forThroughput(config, settings, options.Rules)); err != nil {
		return err
	}
	if err := recordinput.Check(reading, options, files, router); err != nil {
		return nothingSent(err)
	}
	reader := recordinput.NewReader(options, files)
	defer reader.Close()
	feed := produceFeed{env: e, producer: p, reader: reader, router: router, report: report}
	return feed.run(ctx, reading)
}

// router looks the topic up, so that an error that would affect every record is reported before any input is read.
func (o *produceOptions) router(ctx context.Context, c *cluster.Cluster, p *producer.Producer, topic string) (*recordinput.Router, error) {
	if err := p.Refresh(ctx, topic); err != nil {
		return nil, c.WithSuggestions(ctx, topic, err)
	}
	config := p.Config()
	routing := recordinput.Routing{
		Partition: null.Unless(o.partition, o.flags.Changed("partition")), KeepPartition: o.keepPartition,
		Reroute:     o.reroute || o.partitioner != "", // a partitioner on the command line is meant to be used
		Partitioner: config.Partitioner, PartitionerChosen: o.partitioner != "" || config.IgnoreKeys,
	}
	route, err := p.Preview(producer.Record{Topic: topic, Partition: routing.Partition})
	if err != nil {
		return nil, err
	}
	return recordinput.NewRouter(c.Kafka, topic, route.Partitions, routing), nil
}

func nothingSent(err error) error {
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%w\nNothing was sent", err)
}

// producerConfig applies the user's settings, and --partitioner over them, to the defaults.
func producerConfig(settings config.Settings, partitionerFlag string) (producer.Config, error) {
	applied := producer.DefaultConfig()
	var overridden []string
	if partitionerFlag != "" {
		if err := applied.Set("partitioner", partitionerFlag); err != nil {
			return applied, usageErrorf("--%w", err)
		}
		overridden = []string{"partitioner.class"}
	}
	if err := settings.ApplyProducer(&applied, overridden...); err != nil {
		return applied, usageErrorf("%w", err)
	}
	return applied, nil
}
