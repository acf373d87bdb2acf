package cli

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/config"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

type produceOptions struct {
	separator, input, report            string
	partitioner, keyFormat, valueFormat string
	partition                           *int32
	headers                             []string
	restamp, keepPartition, keepBlank   bool
}

func newProduceCommand(e *env) *cobra.Command {
	var o produceOptions
	var partition int32
	cmd := &cobra.Command{
		Use:   "produce TOPIC",
		Short: "Send each line of standard input, and say where it went",
		Long: `Send each line of standard input as it comes, and flush at its end or on Ctrl-C.

Each record ends as acked, sent (with acks=0), failed (surely not written) or
unknown (it may have been). The last two make the exit code 1. The topic is never
created. Settings go by their Java or librdkafka names, as in -X linger.ms=50.`,
		Example: `  echo 'order-42:paid' | kwhere -b localhost:9092 produce orders -K :
  kwhere -b localhost:9092 produce orders --input jsonl --report batches < records.jsonl`,
		Args: needs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.partition = known(partition, cmd.Flags().Changed("partition"))
			return o.run(cmd.Context(), e, args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.separator, "key-separator", "K", "", "split each line into key and value at the first `separator`; \\t is a tab")
	flags.StringVar(&o.input, "input", "lines", "`kind` of input: lines, or jsonl as consume -o json writes it")
	flags.StringVar(&o.report, "report", "records", "`what` to print a line for: records, batches or none")
	flags.Int32VarP(&partition, "partition", "p", 0, "send everything to this `partition`")
	flags.StringVar(&o.partitioner, "partitioner", "", partitionerHelp)
	flags.StringVar(&o.keyFormat, "key-format", "", "`format` of the keys: string (the default), json, hex, int, long, uuid, ..., or for JSON input subject:NAME[@VERSION], id:N, avro:FILE, protobuf:FILE[#MESSAGE] or jsonschema:FILE")
	flags.StringVar(&o.valueFormat, "value-format", "", "`format` of the values, as for --key-format")
	flags.StringArrayVarP(&o.headers, "header", "H", nil, "add a header as `name=value`, or as name for a null value; repeatable")
	flags.BoolVar(&o.restamp, "now", false, "give jsonl records the time of sending, not their own")
	flags.BoolVar(&o.keepPartition, "keep-partition", false, "send jsonl records to the partition that they name")
	flags.BoolVar(&o.keepBlank, "keep-blank", false, "send an empty line as an empty value, rather than skip it")
	cmd.MarkFlagsMutuallyExclusive("partition", "keep-partition")
	return cmd
}

func (o produceOptions) check() error {
	switch {
	case o.input != "lines" && o.input != "jsonl":
		return usageErrorf("--input %s: use lines or jsonl", o.input)
	case !slices.Contains([]string{"records", "batches", "none"}, o.report):
		return usageErrorf("--report %s: use records, batches or none", o.report)
	case o.input == "jsonl" && (o.separator != "" || o.keepBlank):
		return usageErrorf("-K and --keep-blank are for --input lines")
	case o.input == "lines" && o.keepPartition:
		return usageErrorf("--keep-partition needs --input jsonl")
	case o.partition != nil && *o.partition < 0:
		return usageErrorf("--partition must be 0 or more; leave it out to have records routed")
	}
	return nil
}

func (o produceOptions) parser(ctx context.Context, e *env, topic string, settings map[string]string) (p *lineParser, err error) {
	p = &lineParser{
		template:  producer.Record{Topic: topic, Partition: o.partition},
		separator: []byte(o.separator), jsonl: o.input == "jsonl", restamp: o.restamp, keepPartition: o.keepPartition,
	}
	if unescaped, err := strconv.Unquote(`"` + o.separator + `"`); err == nil {
		p.separator = []byte(unescaped)
	}
	for _, header := range o.headers {
		name, value, hasValue := strings.Cut(header, "=")
		h := record.Header{Key: name}
		if hasValue {
			h.Value = []byte(value)
		}
		p.template.Headers = append(p.template.Headers, h)
	}
	if p.jsonl {
		settings = nil // its fields are bytes already, whatever serializer once made them
	}
	if p.encodeKey, err = e.inputEncoding(ctx, "key", o.keyFormat, settings["key.serializer"]); err != nil {
		return nil, err
	}
	p.encodeValue, err = e.inputEncoding(ctx, "value", o.valueFormat, settings["value.serializer"])
	return p, err
}

func (o produceOptions) run(ctx context.Context, e *env, topic string) error {
	if err := o.check(); err != nil {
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
	parser, err := o.parser(ctx, e, topic, settings.Producer)
	if err != nil {
		return err
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}

	reading, stopReading := context.WithCancelCause(ctx)
	defer stopReading(nil)
	report := newProduceReport(e, o.report, stopReading)
	p, err := producer.New(c.Kafka, config, report.hooks())
	if err != nil {
		return err
	}
	defer p.Abort()
	// What is wrong for every line is said before the first is read.
	if err := p.Refresh(ctx, topic); err != nil {
		return c.Suggesting(ctx, topic, err)
	}
	if _, err := p.Preview(parser.template); err != nil {
		return err
	}
	feed := produceFeed{env: e, producer: p, parser: parser, report: report, keepBlank: o.keepBlank}
	return feed.run(ctx, reading)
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
