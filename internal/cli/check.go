package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/checks"
	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/explain/evidence"
	"kwhere/internal/text/human"
	"kwhere/internal/text/suggest"
	"kwhere/internal/text/when"
)

type findingRow struct {
	Severity string      `json:"severity"`
	Kind     checks.Kind `json:"kind"`
	Subject  string      `json:"subject"`
	Detail   string      `json:"detail"`
	Hurts    string      `json:"hurts"`
	Next     *string     `json:"next"`
	// Groups are those that are hurt.
	Groups     []string           `json:"groups"`
	Partitions []findingPartition `json:"partitions"`
}

type findingPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
}

func (p findingPartition) String() string { return fmt.Sprint(p.Topic, "-", p.Partition) }

// findingLine is a row of the table, where who is hurt goes with the detail: a long column would push the next off the screen.
type findingLine struct {
	Severity string      `json:"severity"`
	Kind     checks.Kind `json:"kind"`
	Subject  string      `json:"subject"`
	Detail   string      `json:"detail"`
}

type checkOptions struct {
	checks.Options
	skip    []string
	failOn  string
	scanMiB uint16
}

func newCheckCommand(e *env) *cobra.Command {
	o := checkOptions{Options: checks.Defaults()}
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List what is wrong with the cluster now, worst first",
		Long: `List what is wrong with the cluster now, worst first: its quorum, brokers, partitions, groups,
transactions, connectors and settings. A healthy cluster gives an empty list. It changes nothing.

The exit code is 1 if there is an error, and otherwise 3 if something could not be checked.`,
		Example: `  kwhere -b localhost:9092 check
  kwhere -b localhost:9092 check --group billing --max-lag 10000 --max-behind 5m
  kwhere -c prod check --topic 'shop.*' --fail-on warning --skip unused -o json`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.validate(cmd); err != nil {
				return err
			}
			return o.run(cmd.Context(), e)
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&o.Topics, "topic", nil, "check only this `TOPIC` or pattern, and what reads it; repeatable")
	flags.StringArrayVar(&o.Groups, "group", nil, "check only this `GROUP`, and what blocks it; repeatable")
	flags.Int64Var(&o.MaxLag, "max-lag", 0, "a group's lag above `N` offsets is an error")
	flags.Var((*lengthOfTime)(&o.MaxBehind), "max-behind", "an unread record older than this `DURATION` is an error")
	flags.Var((*lengthOfTime)(&o.MaxTransaction), "max-transaction", "warn of a transaction that is open for longer than this `DURATION`")
	flags.IntVar(&o.MaxSkew, "max-skew", o.MaxSkew, "warn of a broker whose leaders or bytes a balance would change by more, in `PERCENT`")
	flags.IntVar(&o.MaxDisk, "max-disk", o.MaxDisk, "warn of a volume that is fuller, in `PERCENT`")
	flags.Var((*lengthOfTime)(&o.UnusedAfter), "unused-after",
		"a topic without a group is unused after this `DURATION` without a record; 0 lists empty ones too")
	flags.Var((*lengthOfTime)(&o.Wait), "wait", "watch commits that look stuck for this `DURATION`; 75s leaves no doubt")
	flags.Uint16Var(&o.scanMiB, "scan-mib", uint16(o.Scan>>20), "search at most this many `MiB` of each partition of __consumer_offsets")
	flags.StringSliceVar(&o.skip, "skip", nil, "do not check for these kinds, as `KIND,...`; repeatable")
	flags.StringVar(&o.failOn, "fail-on", checks.Error.String(), "the least `SEVERITY` that gives exit code 1: error, warning or note")
	return prints[findingRow](e, cmd)
}

var severities = []string{checks.Note.String(), checks.Warning.String(), checks.Error.String()}

func kindNames() []string { return strings.Split(checks.Gap{Kinds: checks.Kinds}.Names(), ",") }

func (o *checkOptions) validate(cmd *cobra.Command) error {
	switch given := cmd.Flags().Changed; {
	// An unset variable in a script must not turn the check of one topic into that of all.
	case given("topic") && len(o.Topics) == 0, slices.Contains(o.Topics, ""), slices.Contains(o.Groups, ""):
		return usageErrorf("--topic or --group is empty: leave it out to check the whole cluster")
	case o.MaxLag < 0 || o.MaxSkew < 0:
		return usageErrorf("--max-lag and --max-skew cannot be negative")
	case o.MaxDisk < 0 || o.MaxDisk > 100:
		return usageErrorf("--max-disk is a percentage, from 0 to 100")
	case o.scanMiB == 0:
		return usageErrorf("--scan-mib must be at least 1")
	case !slices.Contains(severities, o.failOn):
		return usageErrorf("--fail-on is error, warning or note, not %q", o.failOn)
	case !given("max-lag"):
		o.MaxLag = checks.NoLimit
	}
	o.Scan = int64(o.scanMiB) << 20
	for _, name := range o.skip {
		if !slices.Contains(kindNames(), name) {
			return usageErrorf("--skip: no kind is named %q%s\nThe kinds are %s.",
				name, suggest.Question(name, kindNames()), evidence.And(kindNames()))
		}
		o.Skip = append(o.Skip, checks.Kind(name))
	}
	return nil
}

func (o *checkOptions) run(ctx context.Context, e *env) error {
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	told := false
	report, err := checks.New(c, o.Options).Run(ctx, func(r checks.Report) {
		if len(r.Watching) > 0 && !told {
			told = true
			e.notef("watching %s for up to %s, to tell whether it is stuck (--skip stuck spares the wait)",
				evidence.Named("group", r.Watching, 3), human.Duration(o.Wait))
		}
	})
	if err != nil {
		return err
	}
	// A reader that has gone, such as head, must not turn a failed check into a passed one.
	if err := printFindings(e, report); err != nil && !errors.Is(err, output.ErrClosed) {
		return err
	}
	for _, gap := range report.Gaps {
		e.notef("not checked in full (%s): %v", gap.Names(), gap.Err)
	}
	switch {
	case len(report.Findings) > 0 && int(report.Findings[0].Severity) >= slices.Index(severities, o.failOn):
		return errors.New(report.Summary())
	case len(report.Gaps) > 0:
		return partial(errors.New("not everything could be checked: --skip leaves out the kinds that you cannot check"))
	case e.format != output.Table:
	case len(report.Findings) == 0:
		e.notef("nothing is wrong")
	default:
		e.notef("%s", report.Summary())
	}
	return nil
}

func printFindings(e *env, report checks.Report) error {
	if e.format == output.Table {
		return printFindingsTable(e, report)
	}
	rows := make([]findingRow, len(report.Findings))
	for i, f := range report.Findings {
		rows[i] = findingRow{f.Severity.String(), f.Kind, f.Subject, f.Detail, f.Who(), null.IfEmpty(f.Next),
			nonNil(f.Groups), []findingPartition{}}
		for _, p := range f.Partitions {
			rows[i].Partitions = append(rows[i].Partitions, findingPartition(p))
		}
	}
	return printRows(e, rows)
}

func printFindingsTable(e *env, report checks.Report) error {
	folded := report.Folded()
	if len(folded) == 0 {
		return nil
	}
	lines := make([]findingLine, len(folded))
	for i, f := range folded {
		lines[i] = findingLine{f.Severity.String(), f.Kind, f.Subject, f.Detail + ". Hurts " + f.Who() + "."}
		if f.Next != "" {
			lines[i].Detail += " Next: " + f.Next + "."
		}
	}
	err := printRows(e, lines)
	if len(folded) < len(report.Findings) {
		e.notef("topics with the same finding share a row: -o json and -o csv list each")
	}
	return err
}

// lengthOfTime is a flag's duration, which may be in days and weeks too.
type lengthOfTime time.Duration

func (*lengthOfTime) Type() string { return "duration" }

func (l *lengthOfTime) String() string {
	if *l < 0 {
		return ""
	}
	return strings.ReplaceAll(human.Duration(time.Duration(*l)), " ", "")
}

func (l *lengthOfTime) Set(text string) error {
	if text == "0" {
		*l = 0
		return nil
	}
	now := time.Now()
	then, err := when.ParseTime(text+" ago", now, time.UTC)
	if err != nil || strings.HasPrefix(text, "-") {
		return errors.New("write a length of time with its unit, such as 90s, 5m, 2h or 7d")
	}
	*l = lengthOfTime(now.Sub(then))
	return nil
}
