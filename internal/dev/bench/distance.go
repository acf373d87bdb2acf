package main

import (
	"context"
	"fmt"
	"time"

	"kwhere/internal/dev/slowlink"
)

// farAway is a round trip to another continent.
const farAway = 100 * time.Millisecond

// across runs a trial through a link to the real broker, and counts what passes. flags lead kwhere to the broker, in place of -b.
func (fx *fixtures) across(ctx context.Context, delay time.Duration, try func(flags ...string) trial) (usage, slowlink.Counts, error) {
	c, err := fx.realCluster(ctx)
	if err != nil {
		return usage{}, slowlink.Counts{}, err
	}
	link := slowlink.New(delay)
	defer link.Close()
	front, err := link.Front(c.address)
	if err != nil {
		return usage{}, slowlink.Counts{}, err
	}
	used, err := try("-b", c.address, "--rewrite", c.address+"="+front)(ctx)
	return used, link.Take(), err
}

// inRoundTrips is for a target of at most so many round trips, from the start of the program to its end.
func inRoundTrips(work string, ours usage, counts slowlink.Counts, most int) result {
	return result{
		work: fmt.Sprintf("%s, at %s a round trip", work, seconds(farAway)), ours: ours.String(),
		outcome: fmt.Sprintf("%d round trips", counts.RoundTrips), target: fmt.Sprintf("%d round trips", most),
		met: counts.RoundTrips <= most,
	}
}
