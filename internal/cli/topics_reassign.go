package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
)

type reassignOptions struct {
	moveFlags
	placement topics.Placement
	file      string
}

func newReassignCommand(e *env) *cobra.Command {
	var o reassignOptions
	cmd := &cobra.Command{
		Use:   "reassign (NAME | --from-file F)",
		Short: "Move a topic's replicas, or list, watch or cancel its moves",
		Long: `Move a topic's replicas, or list, watch or cancel its moves.

With --throttle, kwhere waits for the moves and then clears the throttle. If it is
interrupted they go on, and the same command or --watch finishes the job.

--from-file takes the JSON of kafka-reassign-partitions.sh: all its topics, or only NAME.`,
		Example: `  kwhere -b localhost:9092 topics reassign orders --to 1,2 --replicas 2 --throttle 10MB
  kwhere -b localhost:9092 topics reassign orders --partition 0 --to 3,1
  kwhere -b localhost:9092 topics reassign orders --watch
  kwhere -b localhost:9092 topics reassign orders --cancel`,
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case firstEmpty(cmd, "from-file") != "":
				return errors.New("--from-file is empty")
			case slices.Contains(args, ""): // as from an unset variable, which must not mean every topic
				return errors.New("NAME is empty")
			case o.file != "" && len(args) == 0:
				return nil
			}
			return exactArgs("NAME")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return o.run(cmd.Context(), e, strings.Join(args, "")) },
	}
	flags := cmd.Flags()
	flags.Int32SliceVar(&o.placement.Brokers, "to", nil,
		"spread the replicas over these brokers, as `ID,...`; with --partition, its exact replicas, preferred leader first")
	addPartitionsFlag(cmd, &o.placement.Partitions)
	flags.IntVar(&o.placement.Replicas, "replicas", 0, "change the `number` of replicas of each partition")
	flags.StringVar(&o.file, "from-file", "", "move replicas as this `file` of kafka-reassign-partitions.sh says; - is standard input")
	o.register(cmd, "")
	cmd.MarkFlagsMutuallyExclusive("cancel", "to", "from-file")
	cmd.MarkFlagsMutuallyExclusive("from-file", "partition")
	cmd.MarkFlagsMutuallyExclusive("from-file", "replicas")
	prints[stepRow](e, cmd)
	return prints[replicaMoveRow](e, cmd)
}

// run picks the action from the flags: start moves, cancel them, wait for them, or by default list them.
func (o reassignOptions) run(ctx context.Context, e *env, topic string) (err error) {
	o.placement.Throttle, err = o.rate()
	if err != nil {
		return err
	}
	switch {
	case len(o.placement.Brokers) > 0 || o.file != "":
		return o.start(ctx, e, func(ctx context.Context, c *cluster.Cluster) (*topics.MovePlan, error) {
			return o.plan(ctx, e, c, topic)
		}, o.watch || o.placement.Throttle > 0 && !o.detach)
	case o.placement.Throttle > 0 || o.placement.Replicas != 0 || o.detach || len(o.placement.Partitions) > 0 && !o.cancel:
		return usageErrorf("--to is missing")
	case o.cancel:
		return e.change(ctx, o.confirmFlags, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
			return topics.Cancel(ctx, c, topic, o.placement.Partitions)
		}, printStepRows)
	}
	c, err := e.cluster(ctx)
	if err != nil {
		return err
	}
	return o.show(ctx, e, topics.Follow(c, topic), "; --to starts a move")
}

func (o reassignOptions) plan(ctx context.Context, e *env, c *cluster.Cluster, topic string) (*topics.MovePlan, error) {
	if o.file == "" {
		return topics.Reassign(ctx, c, topic, o.placement)
	}
	assignment, err := readAssignment(ctx, e, o.file)
	if err != nil {
		return nil, usageErrorf("--from-file %s: %w", o.file, err)
	}
	return topics.Assign(ctx, c, assignment, topic, o.placement.Throttle)
}

func readAssignment(ctx context.Context, e *env, path string) (topics.Assignment, error) {
	text, err := e.readFileOrInput(ctx, path)
	if err != nil {
		return nil, err
	}
	return topics.ParseAssignment(text)
}
