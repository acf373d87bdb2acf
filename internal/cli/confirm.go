package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"kwhere/internal/change"
	"kwhere/internal/cli/output"
	"kwhere/internal/cluster"
	"kwhere/internal/text/safetext"
	"kwhere/kafka"
)

// confirmFlags holds the flags that every changing command has.
type confirmFlags struct{ dryRun, yes bool }

func (c *confirmFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
}

var errReadOnly = fmt.Errorf("%w, so nothing was changed; --dry-run shows what would be", kafka.ErrReadOnly)

type planner func(context.Context, *cluster.Cluster) (*change.Plan, error)

// change shows a plan, gets the user's consent where that is needed, and applies it.
func (e *env) change(ctx context.Context, given confirmFlags, makePlan planner, printSteps stepPrinter) error {
	c, err := e.cluster(ctx)
	if ctx.Err() != nil {
		return change.ErrInterrupted
	}
	if err != nil {
		return err
	}
	if c.Kafka.ReadOnly() && !given.dryRun {
		return errReadOnly
	}
	plan, err := makePlan(ctx, c)
	if ctx.Err() != nil { // even a plan that was made may lack its warnings
		return change.ErrInterrupted
	}
	if c.Kafka.ReadOnly() && !given.dryRun { // the brokers' addresses have shown which cluster this is
		return errReadOnly
	}
	if err != nil {
		return asUsage(err)
	}
	mustConfirm := plan.Destructive && !given.dryRun && !given.yes
	if err := e.showPlan(plan, printSteps, mustConfirm); err != nil {
		return err
	}
	if given.dryRun {
		e.notef("%s", strings.TrimSpace(plan.Needless+" This was a dry run: nothing was changed."))
		return nil
	}
	if mustConfirm {
		if err := e.confirm(ctx, plan); err != nil {
			return err
		}
	}
	return e.reportOutcome(plan.Apply(ctx))
}

// reportOutcome notes what a change came to. An error becomes plain text: of an
// interruption the user must learn more than that it was one.
func (e *env) reportOutcome(result string, err error) error {
	if err != nil {
		return errors.New(err.Error())
	}
	e.notef("%s", result)
	return nil
}

func asUsage(err error) error {
	if _, wrong := errors.AsType[change.InputError](err); wrong {
		return usageErrorf("%w", err)
	}
	return err
}

func (e *env) confirm(ctx context.Context, plan *change.Plan) error {
	if !output.IsTerminal(e.In) {
		return usageErrorf("nothing was changed: there is no terminal to ask on, so add --yes")
	}
	question := fmt.Sprintf("Go ahead on cluster %s? [y/N] ", plan.Cluster)
	if plan.TypedName != "" {
		question = fmt.Sprintf("To go ahead on cluster %s, type %s: ", plan.Cluster, plan.TypedName)
	}
	fmt.Fprint(e.Err, safetext.Line(question))

	answers := make(chan string, 1)
	go func() { // reading a terminal cannot be cancelled, so after an interruption this ends with the process
		line, _ := bufio.NewReader(e.In).ReadString('\n')
		answers <- strings.TrimSpace(line)
	}()
	select {
	case <-ctx.Done():
		fmt.Fprintln(e.Err)
	case answer := <-answers:
		if plan.TypedName == "" && (strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")) {
			return nil
		}
		if plan.TypedName != "" && answer == strings.TrimSpace(plan.TypedName) {
			return nil
		}
	}
	return errors.New("not confirmed: nothing was changed")
}

// withPlan completes a command whose whole work is one plan.
func withPlan(e *env, cmd *cobra.Command, makePlan func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error)) *cobra.Command {
	var given confirmFlags
	given.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return e.change(cmd.Context(), given, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
			return makePlan(ctx, c, args)
		}, printStepRows)
	}
	return prints[stepRow](e, cmd)
}
