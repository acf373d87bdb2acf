package kit

import (
	"context"

	"kwhere/internal/change"
	"kwhere/internal/topics"
)

// Moving proposes a plan whose moves go on after it is applied. follow gets them then, and must show them.
func Moving(makePlan func(context.Context) (*topics.MovePlan, error), follow func(*topics.Reassignment)) Proposal {
	var started *topics.Reassignment
	return Proposal{
		Plan: func(ctx context.Context) (*change.Plan, error) {
			plan, err := makePlan(ctx)
			if err != nil {
				return nil, err
			}
			started = plan.Reassignment
			return plan.Plan, nil
		},
		Applied: func() bool {
			follow(started)
			return true
		},
	}
}
