package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"kwhere/internal/cli/output/null"
	"kwhere/internal/diff"
	"kwhere/internal/disk"
	"kwhere/internal/keyhistory"
	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/kafka"
)

type versionRow struct {
	Topic       *string    `json:"topic" table:"-"`
	Partition   *int32     `json:"partition"`
	Offset      int64      `json:"offset"`
	Timestamp   *int64     `json:"timestamp" table:"time"`
	Transaction *string    `json:"transaction" table:"-"`
	Event       string     `json:"event"`
	Summary     string     `json:"summary"`
	Changes     changeRows `json:"changes" table:"-"`
	Value       jsonText   `json:"value" table:"-"`
}

// addSomeTo gives a command only some of the flags of a scan. The others keep their defaults.
func (f *scanFlags) addSomeTo(cmd *cobra.Command, names ...string) {
	all := new(cobra.Command)
	f.addTo(all)
	for _, name := range names {
		cmd.Flags().AddFlag(all.Flags().Lookup(name))
	}
}

func newHistoryCommand(e *env) *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "history TOPIC --key K",
		Short: "Print every version of a key, and what changed in each",
		Long: `Print every committed version of a key, tombstones too, and what changed in each.
All partitions are read, since producers may route a key in different ways.
Versions that retention or compaction has removed are not known. If anything could not be read, the exit code is 3.`,
		Example: `  kwhere -b localhost:9092 history orders --key order-42
  kwhere -b localhost:9092 history orders --key 42 --key-format long --from -2h -o json`,
		Args: exactArgs("TOPIC"),
		RunE: func(cmd *cobra.Command, args []string) error { return runHistory(cmd.Context(), e, &f, args[0]) },
	}
	f.addSomeTo(cmd, "key", "key-format", "value-format", "partition", "from", "to")
	_ = cmd.MarkFlagRequired("key") // it has just been added
	return prints[versionRow](e, cmd)
}

func runHistory(ctx context.Context, e *env, f *scanFlags, topic string) error {
	if topic == "" || records.IsPattern(topic) {
		return usageErrorf("history takes the name of one topic; 'kwhere consume --key' searches several")
	}
	t, err := f.openScan(ctx, e, []string{topic}, kafka.ReadOptions{})
	if err != nil {
		return err
	}
	return t.printHistory(ctx)
}

func newLogHistory(e *env) *cobra.Command {
	var f scanFlags
	cmd := &cobra.Command{
		Use:   "history PATH --key K",
		Short: "Print every version of a key in one partition's files",
		Long: `Print every version of a key in one partition's files, tombstones too, and what changed in each.
Aborted records are left out. Other partitions may have the key too.`,
		Example: "  kwhere log history /var/lib/kafka/orders-0 --key order-42",
		Args:    exactArgs("PATH"),
		RunE:    withLog(e, func(ctx context.Context, l *disk.Log) error { return runLogHistory(ctx, e, &f, l) }),
	}
	f.addSomeTo(cmd, "key", "key-format", "value-format", "from", "to")
	_ = cmd.MarkFlagRequired("key") // it has just been added
	return prints[versionRow](e, cmd)
}

func runLogHistory(ctx context.Context, e *env, f *scanFlags, l *disk.Log) error {
	from, to, err := e.span(f.from, f.to)
	if err != nil {
		return err
	}
	decoding, err := f.open(ctx, e)
	if err != nil {
		return err
	}
	absent, err := l.Absent(ctx)
	if err != nil {
		return err
	}
	t := &topicScan{decoding: decoding, topics: []string{l.Topic}}
	t.scan = &records.Scan{Source: records.Disk(l.Log, absent...), Filter: decoding.filter}
	if _, err := lookUpBounds(ctx, e, t.scan, records.Span{From: from, To: to}); err != nil {
		return err
	}
	t.reportTo(e)
	return t.printHistory(ctx)
}

func (t *topicScan) printHistory(ctx context.Context) error {
	collector := keyhistory.NewCollector(ctx, records.Browser{Decoder: t.decoder})
	stop := t.showProgress(func() string { return "" })
	err := t.scan.Run(ctx, func() records.Sink { return collector })
	stop()
	if err != nil {
		return err
	}
	history, out := collector.History(), newPrinter[versionRow](t.env)
	var undecoded error
	noted := false
	for _, v := range history.Versions {
		undecoded = cmp.Or(undecoded, t.env.noteUndecoded(v.Row, &noted))
		err := out.Print(versionRow{
			Topic: null.IfEmpty(v.Batch.Topic), Partition: null.IfNegative(v.Batch.Partition), Offset: v.Offset,
			Timestamp: null.IfNoTimestamp(v.Timestamp), Transaction: null.IfEmpty(string(v.Batch.Outcome)),
			Event: string(v.Event), Summary: v.Summary, Changes: newChangeRows(slices.Collect(v.Changes())),
			Value: diff.AsJSON(v.DecodedValue),
		})
		if err != nil {
			return err
		}
	}
	if err := out.FlushRows(); err != nil {
		return err
	}
	if spread := history.Spread(); spread != "" {
		t.env.notef("%s", spread)
	}
	found := len(history.Versions) > 0
	if err := t.verdict(found, false); err != nil || !found {
		return err
	}
	if err := history.Truncated(); err != nil {
		return partial(errors.New(err.Error() + "; --to shows those"))
	}
	t.env.notef("%s in %s of %s; retention or compaction may have removed others", human.Plural(len(history.Versions), "version"),
		human.Plural(t.scan.Coverage.Verdict().Offsets(), "offset"), human.Plural(len(t.scan.Bounds.Ranges), "partition"))
	return undecoded
}
