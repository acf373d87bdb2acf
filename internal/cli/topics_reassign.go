package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
)

type reassignOptions struct {
	confirmFlags
	placement             topics.Placement
	throttle, file        string
	watch, detach, cancel bool
}

type replicaMoveRow struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	From        []int32 `json:"from"`
	To          []int32 `json:"to"`
	CopiedBytes *int64  `json:"copied_bytes" table:"bytes"`
	TotalBytes  *int64  `json:"total_bytes" table:"bytes"`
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
	flags.StringVar(&o.throttle, "throttle", "", "limit each broker's copying to this `rate` a second, such as 10MB")
	flags.BoolVarP(&o.watch, "watch", "w", false, "wait until nothing moves, then clear the topic's throttle")
	flags.BoolVar(&o.detach, "detach", false, "do not wait, even with --throttle")
	flags.BoolVar(&o.cancel, "cancel", false, "return the moving partitions to their old replicas, and clear their throttle")
	o.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("cancel", "to", "from-file")
	cmd.MarkFlagsMutuallyExclusive("from-file", "partition")
	cmd.MarkFlagsMutuallyExclusive("from-file", "replicas")
	cmd.MarkFlagsMutuallyExclusive("cancel", "watch", "detach")
	prints[stepRow](e, cmd)
	return prints[replicaMoveRow](e, cmd)
}

// run picks the action from the flags: start moves, cancel them, wait for them, or by default list them.
func (o reassignOptions) run(ctx context.Context, e *env, topic string) (err error) {
	o.placement.Throttle, err = topics.ParseRate(o.throttle)
	if err != nil {
		return usageErrorf("--throttle: %w", err)
	}
	switch {
	case len(o.placement.Brokers) > 0 || o.file != "":
		return o.start(ctx, e, topic)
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
	if o.watch && !o.dryRun {
		return awaitMoves(ctx, e, topics.Follow(c, topic))
	}
	return listMoves(ctx, e, topics.Follow(c, topic))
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

// start applies the plan, and then finishes the moves of each topic in it.
func (o reassignOptions) start(ctx context.Context, e *env, topic string) error {
	var started []*topics.Reassignment
	err := e.change(ctx, o.confirmFlags, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
		plan, err := o.plan(ctx, e, c, topic)
		if err != nil {
			return nil, err
		}
		started = plan.Reassignments
		return plan.Plan, nil
	}, printStepRows)
	if err != nil || o.dryRun {
		return err
	}
	var failures []error
	for _, moving := range started { // each must be finished, or its throttle would stay
		failures = append(failures, o.finish(ctx, e, moving))
	}
	return errors.Join(failures...)
}

func readAssignment(ctx context.Context, e *env, path string) (topics.Assignment, error) {
	text, err := e.readFileOrInput(ctx, path)
	if err != nil {
		return nil, err
	}
	return topics.ParseAssignment(text)
}

// finish waits for the moves if asked to, or if there is a throttle to clear. Otherwise it reports their progress once.
func (o reassignOptions) finish(ctx context.Context, e *env, moving *topics.Reassignment) error {
	if o.watch || o.placement.Throttle > 0 && !o.detach {
		return awaitMoves(ctx, e, moving)
	}
	progress, err := moving.Progress(ctx)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted, but the moves go on; %s", moving.Hint())
	case err != nil:
		return fmt.Errorf("the brokers accepted the moves, but they could not be read back: %w", err)
	case len(progress.Copies) == 0:
		return e.reportOutcome(moving.Finish(ctx))
	}
	e.notef("%s; %s", progress, moving.Hint())
	return nil
}

func listMoves(ctx context.Context, e *env, moving *topics.Reassignment) error {
	progress, err := moving.Progress(ctx)
	if err != nil {
		return err
	}
	switch {
	case len(progress.Copies) > 0:
		e.notef("%s", progress)
	case progress.Throttled:
		e.notef("nothing is moving, but a throttle is left; %s", moving.Hint())
	default:
		e.notef("no partition of topic %s is moving; --to starts a move", moving.Topic())
	}
	rows := make([]replicaMoveRow, len(progress.Copies))
	for i, c := range progress.Copies {
		sized := c.Total != cluster.Unknown
		rows[i] = replicaMoveRow{c.Topic, c.Partition, c.From(), c.To(), null.Unless(c.Copied, sized), null.Unless(c.Total, sized)}
	}
	return printRows(e, rows)
}

func awaitMoves(ctx context.Context, e *env, moving *topics.Reassignment) error {
	last := ""
	return e.reportOutcome(moving.Await(ctx, func(progress topics.Progress, err error) {
		status := progress.String()
		if err != nil {
			status = fmt.Sprintf("%v; still trying", err)
		}
		if status != last {
			e.notef("%s", status)
			last = status
		}
	}))
}
