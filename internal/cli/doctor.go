package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/explain/doctor"
	"kwhere/internal/text/safetext"
)

type checkRow struct {
	Check doctor.Stage `json:"check"`
	OK    *bool        `json:"ok"`
	// Detail is the verdict, the evidence and the next step in one.
	Detail   string   `json:"detail"`
	Status   string   `json:"status"`
	Verdict  string   `json:"verdict"`
	Evidence []string `json:"evidence"`
	Next     *string  `json:"next"`
}

func newDoctorCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor [TOPIC]",
		Short: "Find out why a cluster or a topic cannot be used",
		Long: `Find out why a cluster or a topic cannot be used.

It checks names, TCP, TLS, SASL, each broker's advertised address, the controller and ZooKeeper,
then the leaders and in-sync replicas of every topic, or those of one topic with its permissions,
and why that topic's records are still there or went early.
It changes nothing, and ends within five seconds, or within --timeout if that is given.
The exit code is 1 if any check fails, and 3 if one could not be finished.`,
		Example: "  kwhere -b localhost:9092 doctor\n  kwhere -F client.properties doctor orders",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var options doctor.Options
			if len(args) > 0 {
				options.Topic = args[0]
				if options.Topic == "" {
					return usageErrorf("TOPIC is empty: leave it out to check only the cluster")
				}
			}
			if cmd.Flags().Changed("timeout") {
				options.Limit = e.flags.Timeout
			}
			return diagnose(cmd.Context(), e, options)
		},
	}
	return prints[checkRow](e, cmd)
}

// diagnose prints each check as it ends. It exits 1 if any check failed, and otherwise 3 if any could not finish.
func diagnose(ctx context.Context, e *env, options doctor.Options) error {
	settings, err := e.settings(ctx)
	if err != nil {
		return err
	}
	if !settings.HasCluster() {
		return errNoCluster
	}
	show := checkPrinter(e)
	var checks []doctor.Check
	var printErr error
	doctor.Run(ctx, settings, options, func(check doctor.Check) {
		checks = append(checks, check)
		if printErr == nil && ctx.Err() == nil {
			printErr = show(check)
		}
	})
	if ctx.Err() == nil && doctor.Worst(checks) == doctor.Failed {
		return errors.New("checks: " + doctor.Summary(checks))
	}
	if ctx.Err() == nil && printErr == nil && slices.ContainsFunc(checks, doctor.Check.Incomplete) {
		return partial(errors.New("not every check could be finished: " + doctor.Summary(checks)))
	}
	return cmp.Or(ctx.Err(), printErr)
}

// checkPrinter returns a function that shows a check at once.
func checkPrinter(e *env) func(doctor.Check) error {
	if e.format == output.Table {
		const minWidth, maxWidth = 50, 120
		width := min(max(cmp.Or(output.TerminalWidth(e.Out), maxWidth), minWidth), maxWidth)
		return func(check doctor.Check) error {
			_, err := io.WriteString(e.Out, checkLines(check, width))
			return output.WriteError(err)
		}
	}
	p := newPrinter[checkRow](e)
	return func(c doctor.Check) error {
		return cmp.Or(p.Print(checkRow{
			Check: c.Stage, OK: null.Unless(c.Status != doctor.Failed, c.Status != doctor.Unknown), Detail: c.String(),
			Status: c.Status.String(), Verdict: c.Verdict, Evidence: nonNil(c.Evidence), Next: null.IfEmpty(c.Next),
		}), p.Flush())
	}
}

// checkLines has columns of fixed widths, since the rows come one by one.
func checkLines(check doctor.Check, width int) string {
	label := fmt.Sprintf("%s %-7s  %-*s  ", check.Status.Mark(), check.Status, doctor.StageWidth, check.Stage)
	indent := ansi.StringWidth(label)
	paragraphs := append([]string{check.Verdict}, check.Evidence...)
	if check.Next != "" {
		paragraphs = append(paragraphs, "→ "+check.Next)
	}
	var lines strings.Builder
	for _, paragraph := range paragraphs {
		for line := range strings.SplitSeq(output.WrapAtSpaces(safetext.Line(paragraph), width-indent), "\n") {
			fmt.Fprintf(&lines, "%*s%s\n", indent, label, line)
			label = ""
		}
	}
	return lines.String()
}
