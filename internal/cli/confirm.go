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

// confirmFlags are the flags of every command that changes the cluster.
type confirmFlags struct{ dryRun, yes bool }

func (c *confirmFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.dryRun, "dry-run", false, "show what would change, and change nothing")
	cmd.Flags().BoolVarP(&c.yes, "yes", "y", false, "do not ask first")
}

var errReadOnly = fmt.Errorf("%w, so nothing was changed; --dry-run shows what would be", kafka.ErrReadOnly)

type planner func(context.Context, *cluster.Cluster) (*change.Plan, error)

// change makes a plan, shows it, asks for confirmation if it is destructive, and applies it. Read-only mode is checked
// twice, since connecting may reveal that the brokers belong to a saved read-only cluster.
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
	if ctx.Err() != nil { // an interrupted plan may lack its warnings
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

// reportOutcome notes the result of a change. It flattens an error to its text, because finish would shorten a wrapped
// cancellation to "interrupted", and the user must learn what had been changed by then.
func (e *env) reportOutcome(result string, err error) error {
	if err != nil {
		return errors.New(err.Error())
	}
	e.notef("%s", result)
	return nil
}

// asUsage gives exit code 2 to a plan that failed because of what the user typed.
func asUsage(err error) error {
	if _, wrong := errors.AsType[change.InputError](err); wrong {
		return usageErrorf("%w", err)
	}
	return err
}

// confirm asks on the terminal for a yes or, if the plan has a TypedName, for that name. Anything else declines.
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

type argsPlanner func(ctx context.Context, c *cluster.Cluster, args []string) (*change.Plan, error)

// withPlan gives cmd the confirmation flags, and a RunE that makes and applies one plan.
func withPlan(e *env, cmd *cobra.Command, makePlan argsPlanner) *cobra.Command {
	var given confirmFlags
	given.register(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return e.change(cmd.Context(), given, func(ctx context.Context, c *cluster.Cluster) (*change.Plan, error) {
			return makePlan(ctx, c, args)
		}, printStepRows)
	}
	return prints[stepRow](e, cmd)
}
