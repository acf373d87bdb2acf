package trace

import (
	"context"
	"errors"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/live"
	"kwhere/kafka"
)

// SearchState is a search as a screen follows it.
type SearchState struct {
	Search
	// Ended says that the search has returned: finished, stopped or failed.
	Ended bool
	// Failure is why the search could not begin.
	Failure error
}

// PublishSearch runs [FindKey], and publishes its progress and its result.
func PublishSearch(ctx context.Context, c *cluster.Cluster, topic string, key Key, feed *live.Feed[SearchState]) {
	search, err := FindKey(ctx, c, topic, key, func(soFar Search) { feed.Publish(SearchState{Search: soFar}, nil) })
	if errors.Is(err, context.Canceled) {
		err = nil // the search is unfinished, which says as much
	}
	feed.Publish(SearchState{Search: search, Ended: true, Failure: err}, nil)
}

// Newest returns the newest record that the search has seen so far.
func (s Search) Newest() (_ Sighting, found bool) {
	if len(s.Sightings) == 0 {
		return Sighting{}, false
	}
	return s.Sightings[0], true
}

// Tracer returns a tracer for the record that was seen, which notices if another takes its offset.
func (s Sighting) Tracer(c *cluster.Cluster, topic string) *Tracer {
	tracer := NewTracer(c, kafka.TopicPartition{Topic: topic, Partition: s.Partition}, s.Offset)
	tracer.ExpectKey([]byte(s.Key))
	return tracer
}

// Follow publishes a trace each second until ctx ends. It may then be called again with the same feed.
func (tr *Tracer) Follow(ctx context.Context, feed *live.Feed[Trace]) {
	feed.Poll(ctx, live.Every[Trace](time.Second), func(ctx context.Context, _ Trace) (Trace, error) { return tr.Trace(ctx) })
}
