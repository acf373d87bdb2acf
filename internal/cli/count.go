package cli

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"runtime/debug"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/count"
	"kwhere/internal/records/recordjson"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

type countRow struct {
	By    groupValue   `json:"by"`
	Count int64        `json:"count"`
	Bytes int64        `json:"bytes" table:"bytes"`
	Sum   *json.Number `json:"sum"`
	// Topic is that of a partition.
	Topic *string `json:"topic" table:"-"`
	// ByBase64 has the bytes of a string that is not UTF-8.
	ByBase64 string  `json:"by_b64,omitempty" table:"-"`
	Problem  *string `json:"problem" table:"-"`
}

// groupValue is any JSON value, and a text for the other formats.
type groupValue struct {
	jsonText
	text string
}

func (v groupValue) String() string { return v.text }

func newCountRow(q count.Query, r count.Row, format output.Format) countRow {
	row := countRow{By: groupValue{jsonText: jsonText(r.By)}, Count: r.Count, Bytes: r.Bytes,
		Sum: null.Unless(r.Sum, r.Sum != ""), Problem: null.Unless(r.Problem, r.Problem != "")}
	switch {
	case format == output.Table, format == output.CSV && r.Text != nil:
		row.By.text = q.Label(r)
	case format == output.CSV && string(r.By) != "null":
		row.By.text = string(r.By)
	}
	if format == output.CSV && utf8.Valid(r.Text) && row.By.text == string(r.By) {
		row.By.text = string(recordjson.AppendJSON(nil, r.By)) // CSV has no escapes of its own for control characters
	}
	if r.Partition != nil {
		row.Topic = &r.Partition.Topic
	}
	if !utf8.Valid(r.Text) {
		row.ByBase64 = base64.StdEncoding.EncodeToString(r.Text)
	}
	return row
}

type countOptions struct {
	scanFlags
	query count.Query
}

const countHelp = `
Without --by there is one row. With it, the largest group comes first, or hours and days in their
order. A record counts once for each different output of a jq expression, and 1 is not "1".
Bytes are those of keys and values, without compression. Sums are exact for numbers of any size.
If anything could not be read, decoded or summed, the exit code is 3.`

func newCountCommand(e *env) *cobra.Command {
	var o countOptions
	cmd := &cobra.Command{
		Use:   "count TOPIC...",
		Short: "Count records exactly, in all or by a field, key, partition or time",
		Long:  "Read and count the records that consume would print with the same flags.\n" + countHelp,
		Example: `  kwhere -b localhost:9092 count orders --by .value.state --sum .value.total
  kwhere -b localhost:9092 count orders --by key --top 10
  kwhere -b localhost:9092 count 'prod.*' --by hour --from -24h --grep timeout`,
		Args: topicArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return o.run(cmd.Context(), func() (*topicScan, error) { return o.openScan(cmd.Context(), e, args, kafka.ReadOptions{}) })
		},
	}
	o.addTo(cmd)
	return prints[countRow](e, cmd)
}

func (o *countOptions) addTo(cmd *cobra.Command) {
	o.scanFlags.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&o.query.By, "by", "", "count by this `jq` expression, or by topic, partition, key, hour or day")
	flags.StringVar(&o.query.Sum, "sum", "", "add up the numbers of this `jq` expression, as in .value.total")
	flags.IntVar(&o.query.Top, "top", 0, "only the `N` largest groups")
	flags.StringVar(&o.query.Order, "order", "count", "`measure` by which a group is large: count, bytes or sum")
}

func (o *countOptions) check() error {
	switch _, err := count.New(o.query, nil); {
	case o.query.Top < 1 && o.set.Changed("top"):
		return usageErrorf("--top must be 1 or more")
	case o.query.By == "" && (o.set.Changed("top") || o.set.Changed("by")):
		return usageErrorf("say what to count by, as in --by key or --by .value.state")
	case err != nil:
		return usageErrorf("--%w", err)
	}
	return nil
}

// collectOften keeps garbage from doubling the memory of a command that holds large buffers. That costs little,
// since the collector need not look into them.
func collectOften() (restore func()) {
	usual := debug.SetGCPercent(40)
	return func() { debug.SetGCPercent(usual) }
}

// run prints nothing if it was interrupted, or could read nothing at all: a count of 0 would pass for an answer.
func (o *countOptions) run(ctx context.Context, open func() (*topicScan, error)) error {
	if err := o.check(); err != nil {
		return err
	}
	defer collectOften()()
	t, err := open()
	if err != nil {
		return err
	}
	counter, err := count.New(o.query, t.decoder)
	if err != nil {
		return err
	}
	defer counter.Close()
	stop := t.showProgress(func() string { return "" })
	err = counter.Run(ctx, t.scan)
	stop()
	if err != nil {
		return err
	}
	found := counter.Total().Count > 0
	if verdict := t.scan.Coverage.Verdict(); found || verdict.Whole() || verdict.Offsets() > 0 {
		if err := o.print(ctx, t.env, counter); err != nil {
			return err
		}
	}
	for _, hint := range counter.Hints() {
		t.env.notef("%s", hint)
	}
	var problem error
	for _, err := range counter.Problems() {
		t.env.notef("%v", err)
		problem = partial(errors.New("not every record could be counted as asked"))
	}
	return cmp.Or(t.verdict(found, false), problem)
}

func (o *countOptions) print(ctx context.Context, e *env, counter *count.Counter) error {
	printer := newPrinter[countRow](e)
	for row, err := range counter.Rows(ctx) {
		if err == nil {
			err = printer.Print(newCountRow(o.query, row, e.format))
		}
		if err != nil {
			return err
		}
	}
	if err := printer.Flush(); err != nil {
		return err
	}
	if top := int64(o.query.Top); top > 0 && counter.Groups() > top {
		e.notef("these are the largest of %s, with %s in all", human.Plural(counter.Groups(), "group"),
			human.Plural(counter.Total().Count, "record"))
	}
	return nil
}
