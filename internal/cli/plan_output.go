package cli

import (
	"errors"

	"kwhere/internal/change"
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

func (e *env) showPlan(plan *change.Plan, asking bool) error {
	e.notef("%s on cluster %s", plan.Title, plan.Cluster)
	if err := printSteps(e, plan); err != nil {
		// Not wrapped: a closed output would count as success.
		return errors.New(err.Error() + ", so nothing was changed")
	}
	if asking && isTerminal(e.In) && !isTerminal(e.Out) {
		// Whoever is asked must see the steps, wherever the output went.
		_ = printSteps(&env{Streams: Streams{Out: e.Err}, format: tableFormat}, plan)
	}
	for _, warning := range plan.Warnings {
		e.notef("%s", warning)
	}
	return nil
}

func printSteps(e *env, plan *change.Plan) error {
	if len(plan.Steps) == 0 {
		return nil
	}
	if len(plan.Commits) > 0 {
		rows := make([]commitRow, len(plan.Commits))
		for i, c := range plan.Commits {
			rows[i] = commitRow{c.Group, c.Topic, c.Partition, known(c.Old, c.Old != change.NoCommit), known(c.New, c.New != change.NoCommit)}
		}
		return printRows(e, rows)
	}
	rows := make([]stepRow, len(plan.Steps))
	for i, step := range plan.Steps {
		rows[i] = stepRow{step.Subject, step.Before, step.After}
	}
	return printRows(e, rows)
}
