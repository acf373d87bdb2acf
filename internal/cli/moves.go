package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/cluster"
	"kwhere/internal/topics"
)

type replicaMoveRow struct {
	Topic       string  `json:"topic"`
	Partition   int32   `json:"partition"`
	From        []int32 `json:"from"`
	To          []int32 `json:"to"`
	CopiedBytes *int64  `json:"copied_bytes" table:"bytes"`
	TotalBytes  *int64  `json:"total_bytes" table:"bytes"`
}

// moveFlags are the flags of every command that moves replicas.
type moveFlags struct {
	confirmFlags
	throttle              string
	watch, detach, cancel bool
}

func (o *moveFlags) register(cmd *cobra.Command, throttle string) {
	flags := cmd.Flags()
	flags.StringVar(&o.throttle, "throttle", throttle, "limit each broker's copying to this `rate` a second, such as 10MB, or none")
	flags.BoolVarP(&o.watch, "watch", "w", false, "wait until nothing moves, then clear the throttle")
	flags.BoolVar(&o.detach, "detach", false, "do not wait, even with a throttle")
	flags.BoolVar(&o.cancel, "cancel", false, "return the moving partitions to their old replicas, and clear their throttle")
	o.confirmFlags.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("cancel", "watch", "detach")
}

func (o *moveFlags) rate() (int64, error) {
	rate, err := topics.ParseRate(o.throttle)
	if err != nil {
		return 0, usageErrorf("--throttle: %w", err)
	}
	return rate, nil
}

type movePlanner func(context.Context, *cluster.Cluster) (*topics.MovePlan, error)

// start applies a plan, and then waits for its moves or reports their progress once.
func (o *moveFlags) start(ctx context.Context, e *env, makePlan movePlanner, wait bool) error {
	var moving *topics.Reassignment
	err := e.change(ctx, o.confirmFlags, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
		plan, err := makePlan(ctx, c)
		if err != nil {
			return nil, err
		}
		moving = plan.Reassignment
		return plan.Plan, nil
	}, printStepRows)
	switch {
	case err != nil || o.dryRun:
		return err
	case wait:
		return awaitMoves(ctx, e, moving)
	}
	progress, err := moving.Progress(ctx)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("interrupted, but the moves go on; %s", moving.Hint())
	case err != nil:
		return fmt.Errorf("the brokers accepted the moves, but they could not be read back: %w", err)
	case len(progress.Copies) == 0:
		return e.reportMoves(moving.Finish(ctx))
	}
	e.notef("%s; %s", progress, moving.Hint())
	return nil
}

// show lists the moves or, with --watch, waits for them. advice follows the news that nothing is moving.
func (o *moveFlags) show(ctx context.Context, e *env, moving *topics.Reassignment, advice string) error {
	if o.watch && !o.dryRun {
		return awaitMoves(ctx, e, moving)
	}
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
		e.notef("no partition of %s is moving%s", moving.Scope(), advice)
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
	return e.reportMoves(moving.Await(ctx, func(progress topics.Progress, err error) {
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

// reportMoves is [env.reportOutcome] for moves that have ended, and may have fallen short.
func (e *env) reportMoves(result string, err error) error {
	if _, incomplete := errors.AsType[topics.IncompleteError](err); err != nil && !incomplete {
		return e.reportOutcome(result, err)
	}
	if result != "" {
		e.notef("%s", result)
	}
	return partial(err)
}
