package doctor

import (
	"context"
	"slices"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/live"
)

// Round is the checks of one diagnosis, in reading order.
type Round struct {
	Checks []Check
	// Complete says that the diagnosis has ended, and Repeating that the next one is under way.
	Complete, Repeating bool
}

// Repeat diagnoses again and again until ctx ends. It publishes the first round
// as it grows, and later ones only when they are complete, so that a screen does not flicker.
func Repeat(ctx context.Context, settings config.Settings, options Options, feed *live.Feed[Round]) {
	feed.Poll(ctx, delayAfter, func(ctx context.Context, last Round) (Round, error) {
		if last.Complete {
			feed.Publish(Round{Checks: last.Checks, Complete: true, Repeating: true}, nil)
		}
		var checks []Check
		Run(ctx, settings, options, func(check Check) {
			checks = append(slices.Clip(checks), check) // a copy, since the old slice may be published
			slices.SortStableFunc(checks, Compare)
			if !last.Complete && ctx.Err() == nil {
				feed.Publish(Round{Checks: checks}, nil)
			}
		})
		return Round{Checks: checks, Complete: true}, nil
	})
}

// delayAfter is long for a healthy or a large cluster, since each round logs in to every broker.
func delayAfter(last Round) time.Duration {
	forSize := time.Duration(len(last.Checks)) * 100 * time.Millisecond
	switch {
	case !last.Complete || last.Repeating:
		return 0 // the last round was interrupted
	case Worst(last.Checks) == Failed:
		return 3*time.Second + forSize
	}
	return 15*time.Second + forSize
}
