package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/brokers"
	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
)

func brokerChangeCommands(e *env) []*cobra.Command {
	return []*cobra.Command{newDrainCommand(e), newBalanceCommand(e), newElectAllCommand(e), newMovesCommand(e)}
}

// clusterMoveFlags are the flags of the commands that move replicas of many topics.
type clusterMoveFlags struct {
	moveFlags
	options brokers.Options
}

func addTopicsFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "topic", nil, "only these topics, as `T,...`; repeatable")
}

// checkTopicsFlag refuses an empty name, as from an unset variable, which must not mean every topic.
func checkTopicsFlag(cmd *cobra.Command, names []string) error {
	if cmd.Flags().Changed("topic") && (len(names) == 0 || slices.Contains(names, "")) {
		return usageErrorf("--topic is empty")
	}
	return nil
}

func (o *clusterMoveFlags) register(cmd *cobra.Command, throttle string) {
	addTopicsFlag(cmd, &o.options.Topics)
	o.moveFlags.register(cmd, throttle)
	cmd.MarkFlagsMutuallyExclusive("cancel", "throttle")
}

func (o *clusterMoveFlags) parse(cmd *cobra.Command) (err error) {
	if firstEmpty(cmd, "throttle") != "" {
		return usageErrorf("--throttle is empty")
	}
	o.options.Throttle, err = o.rate()
	o.options.Topics = slices.Compact(slices.Sorted(slices.Values(o.options.Topics)))
	return cmp.Or(err, checkTopicsFlag(cmd, o.options.Topics))
}

// run starts moves and waits for them. With --cancel it stops those of a drain or, without one, all.
func (o *clusterMoveFlags) run(ctx context.Context, e *env, plan movePlanner, drain *brokers.Draining) error {
	if !o.cancel {
		return o.start(ctx, e, plan, !o.detach)
	}
	return e.change(ctx, o.confirmFlags, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
		if drain != nil {
			return brokers.CancelDrain(ctx, c, *drain)
		}
		return topics.FollowAll(c, o.options.Topics...).Cancel(ctx, nil)
	}, printStepRows)
}

const resumeHelp = `kwhere waits for the moves and then clears their throttle. If it is interrupted they go on,
and the same command or 'kwhere brokers moves --watch' finishes the job.`

func newDrainCommand(e *env) *cobra.Command {
	var o clusterMoveFlags
	var d brokers.Draining
	cmd := &cobra.Command{
		Use:   "drain ID...",
		Short: "Move every replica off a broker, which may be down",
		Long: `Move every replica off a broker, which may be down.

No partition loses a replica or a rack. The exit code is 3 if a replica is left, or may be.

` + resumeHelp,
		Example: `  kwhere -b localhost:9092 brokers drain 3 --dry-run
  kwhere -b localhost:9092 brokers drain 3 --throttle 20MB
  kwhere -b localhost:9092 brokers drain 3 --cancel`,
		Args: func(_ *cobra.Command, args []string) error {
			d.Brokers = nil
			for _, arg := range args {
				id, err := strconv.ParseUint(arg, 10, 31)
				if err != nil {
					return fmt.Errorf("%q is not a broker's id: 'kwhere brokers' lists them", arg)
				}
				d.Brokers = append(d.Brokers, int32(id))
			}
			if len(args) == 0 {
				return errors.New("ID is missing")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.parse(cmd); err != nil {
				return err
			}
			d.Options = o.options
			return o.run(cmd.Context(), e, func(ctx context.Context, c *cluster.Cluster) (*topics.MovePlan, error) {
				return brokers.Drain(ctx, c, d)
			}, &d)
		},
	}
	cmd.Flags().Int32SliceVar(&o.options.Exclude, "exclude", nil, "put no replica on these brokers, as `ID,...`")
	cmd.Flags().BoolVar(&d.Partly, "partly", false, "move the other replicas even if some have nowhere to go")
	o.register(cmd, brokers.DefaultThrottle)
	return prints[stepRow](e, cmd)
}

func newBalanceCommand(e *env) *cobra.Command {
	var o clusterMoveFlags
	cmd := &cobra.Command{
		Use:   "balance",
		Short: "Even out the brokers' replicas and disks, and spread partitions over the racks",
		Long: `Even out the brokers' replicas and disks, and spread partitions over the racks.

No partition loses a replica or a rack. The exit code is 3 if something had to be left out.

` + resumeHelp,
		Example: `  kwhere -b localhost:9092 brokers balance --dry-run
  kwhere -b localhost:9092 brokers balance --topic orders,payments --throttle 20MB`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.parse(cmd); err != nil {
				return err
			}
			return o.run(cmd.Context(), e, func(ctx context.Context, c *cluster.Cluster) (*topics.MovePlan, error) {
				return brokers.Balance(ctx, c, o.options)
			}, nil)
		},
	}
	cmd.Flags().Int32SliceVar(&o.options.Exclude, "exclude", nil, "move nothing to or from these brokers, as `ID,...`")
	o.register(cmd, brokers.DefaultThrottle)
	return prints[stepRow](e, cmd)
}

func newMovesCommand(e *env) *cobra.Command {
	var o clusterMoveFlags
	cmd := &cobra.Command{
		Use:   "moves",
		Short: "List, watch, throttle or cancel the moves of all topics",
		Example: `  kwhere -b localhost:9092 brokers moves
  kwhere -b localhost:9092 brokers moves --watch
  kwhere -b localhost:9092 brokers moves --throttle 200MB
  kwhere -b localhost:9092 brokers moves --cancel`,
		Args: noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.parse(cmd); err != nil {
				return err
			}
			if o.cancel || o.throttle != "" {
				return o.run(cmd.Context(), e, func(ctx context.Context, c *cluster.Cluster) (*topics.MovePlan, error) {
					return brokers.Throttle(ctx, c, o.options)
				}, nil)
			}
			c, err := e.cluster(cmd.Context())
			if err != nil {
				return err
			}
			return o.show(cmd.Context(), e, topics.FollowAll(c, o.options.Topics...), "")
		},
	}
	o.register(cmd, "")
	prints[stepRow](e, cmd)
	return prints[replicaMoveRow](e, cmd)
}

func newElectAllCommand(e *env) *cobra.Command {
	var names []string
	var election topics.Election
	cmd := withPlan(e, &cobra.Command{
		Use:   "elect",
		Short: "Hand the partitions of all topics to their preferred leaders",
		Example: `  kwhere -b localhost:9092 brokers elect
  kwhere -b localhost:9092 brokers elect --topic orders,payments`,
		Args: noArgs,
	}, func(ctx context.Context, c *cluster.Cluster, _ []string) (_ *change.Plan, err error) {
		election, err = brokers.Elect(ctx, c, names)
		return election.Plan, err
	})
	addTopicsFlag(cmd, &names)
	apply := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkTopicsFlag(cmd, names); err != nil {
			return err
		}
		if err := apply(cmd, args); err != nil || len(election.Left) == 0 {
			return err
		}
		if dryRun, _ := cmd.Flags().GetBool("dry-run"); dryRun {
			return nil
		}
		return partial(errors.New(strings.Join(election.Left, "; ")))
	}
	return cmd
}
