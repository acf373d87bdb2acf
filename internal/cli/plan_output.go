package cli

import (
	"errors"

	"kwhere/internal/change"
	"kwhere/internal/cli/output"
	"kwhere/internal/cli/output/null"
	"kwhere/internal/groups"
)

type stepRow struct {
	Change string `json:"change"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// commitRow names the old offset as owners does, so that --from-file reads both.
type commitRow struct {
	Group     string `json:"group" table:"-"`
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	Committed *int64 `json:"committed"`
	NewOffset *int64 `json:"new_offset"`
}

// stepPrinter prints a plan's steps as rows.
type stepPrinter func(*env, *change.Plan) error

// showPlan prints a plan's title, steps and warnings. If the steps cannot be printed, the change must not go ahead.
func (e *env) showPlan(plan *change.Plan, printSteps stepPrinter, mustConfirm bool) error {
	e.notef("%s on cluster %s", plan.Title, plan.Cluster)
	if err := printSteps(e, plan); err != nil {
		// Not wrapped: a closed output would count as success.
		return errors.New(err.Error() + ", so nothing was changed")
	}
	if mustConfirm && output.IsTerminal(e.In) && !output.IsTerminal(e.Out) {
		// Whoever is asked must see the steps, wherever the output went.
		_ = printSteps(&env{Streams: Streams{Out: e.Err}, format: output.Table}, plan)
	}
	for _, warning := range plan.Warnings {
		e.notef("%s", warning)
	}
	return nil
}

func printStepRows(e *env, plan *change.Plan) error {
	if len(plan.Steps) == 0 {
		return nil
	}
	rows := make([]stepRow, len(plan.Steps))
	for i, step := range plan.Steps {
		rows[i] = stepRow{step.Subject, step.Before, step.After}
	}
	return printRows(e, rows)
}

func printCommitRows(e *env, commits []groups.Commit) error {
	if len(commits) == 0 {
		return nil
	}
	rows := make([]commitRow, len(commits))
	for i, c := range commits {
		rows[i] = commitRow{
			c.Group, c.Topic, c.Partition, null.Unless(c.Old, c.Old != groups.NoCommit), null.Unless(c.New, c.New != groups.NoCommit),
		}
	}
	return printRows(e, rows)
}
