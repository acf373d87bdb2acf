package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/config"
	"kwhere/internal/text/textfile"
	"kwhere/kafka/producer"
)

const partitionerHelp = "`name`: murmur2 (the default), murmur2-sticky, murmur2-uniform, crc32, fnv1a or round-robin"

type routeOptions struct {
	partitions                    int
	topic, partitioner, keyFormat string
}

type routeRow struct {
	Key         string  `json:"key"`
	Partitioner string  `json:"partitioner"`
	Hash        *uint32 `json:"hash"`
	Partitions  int     `json:"partitions"`
	Partition   *int32  `json:"partition"`
}

func newRouteCommand(e *env) *cobra.Command {
	var o routeOptions
	cmd := &cobra.Command{
		Use:   "route [KEY...] (--partitions N | --topic T)",
		Short: "Show which partition a key goes to",
		Long: `Show which partition a key goes to, and the hash that is divided. Both are empty
where the key does not decide. With no KEY, each line of standard input is one;
an empty line is the empty key.`,
		Example: `  kwhere route order-42 --partitions 6
  kwhere -b localhost:9092 route --topic orders --partitioner crc32 < keys.txt
  kwhere route --partitions 12 --key-format long -- -7`,
		RunE: func(cmd *cobra.Command, keys []string) error { return o.run(cmd.Context(), e, keys) },
	}
	flags := cmd.Flags()
	flags.IntVar(&o.partitions, "partitions", 0, "the `count` of partitions; needs no cluster")
	flags.StringVar(&o.topic, "topic", "", "take the count from this `topic`")
	flags.StringVar(&o.partitioner, "partitioner", "", partitionerHelp)
	flags.StringVar(&o.keyFormat, "key-format", "", "`format` of the keys: string (the default), hex, int, long or uuid")
	cmd.MarkFlagsOneRequired("partitions", "topic")
	cmd.MarkFlagsMutuallyExclusive("partitions", "topic")
	return prints[routeRow](e, cmd)
}

func (o routeOptions) run(ctx context.Context, e *env, keys []string) error {
	e.flags.Reach = o.reach()
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	r := keyRouter{out: newPrinter[routeRow](e)}
	r.config, err = producerConfig(settings, o.partitioner)
	if err != nil {
		return err
	}
	r.encode, err = e.inputEncoding(ctx, "key", o.keyFormat, settings.Producer["key.serializer"])
	if err != nil {
		return err
	}
	r.partitions, err = o.partitionCount(ctx, e)
	if err != nil {
		return err
	}
	if len(keys) == 0 {
		return r.routeLines(ctx, e.In)
	}
	rows := make([]routeRow, len(keys))
	for i, key := range keys {
		rows[i], err = r.route([]byte(key))
		if err != nil {
			return usageErrorf("%w", err)
		}
	}
	return printRows(e, rows)
}

// reach says which servers the command needs, so that secrets for the others are not fetched.
func (o routeOptions) reach() config.Reach {
	switch {
	case o.topic != "":
		return config.AllServers
	case slices.Contains([]string{"", "string", "hex", "int", "long", "uuid"}, o.keyFormat):
		return config.NoServer
	}
	return config.OnlyRegistry
}

func (o routeOptions) partitionCount(ctx context.Context, e *env) (int, error) {
	if o.topic == "" {
		if o.partitions < 1 || o.partitions > math.MaxInt32 {
			return 0, usageErrorf("--partitions must be from 1 to %d, or --topic must name a topic", math.MaxInt32)
		}
		return o.partitions, nil
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return 0, err
	}
	topic, err := c.Kafka.Topic(ctx, o.topic)
	return len(topic.Partitions), c.WithSuggestions(ctx, o.topic, err)
}

type keyRouter struct {
	config     producer.Config
	encode     encodeFunc
	partitions int
	out        *output.Printer[routeRow]
}

func (r keyRouter) route(typed []byte) (routeRow, error) {
	key, err := r.encode(typed)
	choice, hashed := r.config.Partitioner.ByKey(key, r.partitions)
	hashed = hashed && !r.config.IgnoreKeys
	return routeRow{
		Key: string(typed), Partitioner: r.config.Partitioner.String(), Partitions: r.partitions,
		Hash: null.Unless(choice.Hash, hashed), Partition: null.Unless(choice.Partition, hashed),
	}, err
}

// routeLines routes each line of input, and flushes whenever it has to wait for more.
func (r keyRouter) routeLines(ctx context.Context, in io.Reader) error {
	lines := textfile.NewLines(&stdinReader{ctx: ctx, in: in, beforeRead: r.out.FlushRows}, maxLineBytes)
	for {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			return r.out.Flush()
		}
		var row routeRow
		if err == nil {
			row, err = r.route(line)
		}
		if err != nil {
			_ = r.out.Flush() // the line's error matters more
			return fmt.Errorf("line %d: %w", lines.Number(), err)
		}
		if err := r.out.Print(row); err != nil {
			return err
		}
	}
}
