package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/groups"
	"kwhere/internal/text/textfile"
	"kwhere/internal/text/when"
)

func newResetCommand(e *env) *cobra.Command {
	var target groups.Target
	var to, file string
	cmd := &cobra.Command{
		Use:   "reset GROUP (--topic T (--to X | --shift N) | --from-file F)",
		Short: "Move the commits of a group whose consumers are stopped",
		Long: `Move the commits of a group whose consumers are stopped, or the start offsets of such a share group.

The output holds the old offsets as "committed". Keep it, and --from-file puts them back.`,
		Example: `  kwhere -b localhost:9092 groups reset nightly-export --topic sensors --to -15m -o json > old.json
  kwhere -b localhost:9092 groups reset nightly-export --from-file old.json`,
		Args: exactArgs("GROUP"),
	}
	flags := cmd.Flags()
	flags.StringVar(&target.Topic, "topic", "", "the `topic` in which to move")
	addPartitionsFlag(cmd, &target.Partitions)
	flags.StringVar(&to, "to", "", "a `position`: earliest, latest, an offset, a date or -15m")
	flags.Int64Var(&target.Shift, "shift", 0, "move each commit by this `number` of offsets; negative goes back")
	flags.StringVar(&file, "from-file", "",
		"restore the `file` that owners, an earlier reset or kafka-consumer-groups.sh printed; - is standard input")
	flags.BoolVar(&target.Share, "share", false, "if the group does not exist, create it as a share group")
	cmd.MarkFlagsOneRequired("to", "shift", "from-file")
	cmd.MarkFlagsMutuallyExclusive("to", "shift", "from-file")
	cmd.MarkFlagsMutuallyExclusive("from-file", "topic")
	cmd.MarkFlagsMutuallyExclusive("from-file", "partition")
	return withCommitPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*groups.Plan, error) {
		switch {
		case flags.Changed("from-file"):
			saved, err := readSaved(ctx, e, file, args[0])
			if err != nil {
				return nil, usageErrorf("--from-file %s: %w", file, err)
			}
			saved.Share = target.Share
			return groups.Restore(ctx, c, args[0], saved)
		case target.Topic == "":
			return nil, usageErrorf("--topic is missing")
		case flags.Changed("to"):
			position, err := when.Parse(to, time.Now(), time.Local)
			if err != nil {
				return nil, usageErrorf("--to: %w", err)
			}
			target.To = &position
		}
		return groups.Reset(ctx, c, args[0], target)
	})
}

// readFileOrInput reads the text of a --from-file, for which - is standard input.
func (e *env) readFileOrInput(ctx context.Context, path string) ([]byte, error) {
	if path == "-" {
		return readAllLines(&stdinReader{ctx: ctx, in: e.In})
	}
	return textfile.Read(path)
}

func readSaved(ctx context.Context, e *env, path, group string) (groups.Saved, error) {
	text, err := e.readFileOrInput(ctx, path)
	if err != nil {
		return groups.Saved{}, err
	}
	return groups.ParseSaved(text, group)
}

func newDeleteGroupCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "delete GROUP",
		Short:   "Delete a group whose consumers are stopped, and print the commits that it had",
		Example: "  kwhere -b localhost:9092 groups delete nightly-export -o json > old.json",
		Args:    exactArgs("GROUP"),
	}
	return withCommitPlan(e, cmd, func(ctx context.Context, c *cluster.Cluster, args []string) (*groups.Plan, error) {
		return groups.Delete(ctx, c, args[0])
	})
}

type commitPlanner func(ctx context.Context, c *cluster.Cluster, args []string) (*groups.Plan, error)

// withCommitPlan is [withPlan] for a plan whose steps are printed as offsets, which --from-file reads back.
func withCommitPlan(e *env, cmd *cobra.Command, makePlan commitPlanner) *cobra.Command {
	var given confirmFlags
	given.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var commits []groups.Commit
		return e.change(cmd.Context(), given, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
			plan, err := makePlan(ctx, c, args)
			if err != nil {
				return nil, err
			}
			commits = plan.Commits
			return plan.Plan, nil
		}, func(e *env, _ *change.Plan) error { return printCommitRows(e, commits) })
	}
	return prints[commitRow](e, cmd)
}
