package audit

import (
	"context"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
)

// State is an audit as a screen follows it.
type State struct {
	Progress Progress
	// One of Result and Err is set once the audit has ended.
	Result *Result
	Err    error
}

// Result is a report, with the figures that are too slow to work out while drawing.
type Result struct {
	Report *Report
	// Estimates are those for [UsualSettings].
	Estimates []Estimate
	Skew      Skew
	ReadAt    time.Time
}

// Publish audits a topic, from a sample or from all records, and publishes its progress and its result.
func Publish(ctx context.Context, c *cluster.Cluster, topic string, all bool, feed *live.Feed[State]) {
	report, err := Run(ctx, c, topic, Options{All: all, Progress: func(p Progress) { feed.Publish(State{Progress: p}, nil) }})
	if err != nil {
		feed.Publish(State{Err: err}, nil)
		return
	}
	skew, _ := report.Skew()
	feed.Publish(State{Result: &Result{report, report.Estimates(UsualSettings()...), skew, time.Now()}}, nil)
}
