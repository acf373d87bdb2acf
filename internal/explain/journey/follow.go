package journey

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/explain/trace"
	"kwhere/internal/live"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

// Follower keeps the journey of one record up to date.
type Follower struct {
	*Walker
	// From has only its topic until the record with Key has been found.
	From Origin
	// Key, if set, starts the journey at the newest record with that key, or at the next one to be written.
	Key *trace.Key

	running sync.Mutex
	// missed says why a newer record may have the key.
	missed error
}

// Follow publishes the journey until ctx ends: step by step at first, and then whole, again and again.
// A journey has no steps while its start is being looked for. Follow may be called again with the same feed.
func (f *Follower) Follow(ctx context.Context, feed *live.Feed[Journey]) {
	f.running.Lock()
	defer f.running.Unlock()
	for ctx.Err() == nil {
		began, first := time.Now(), !feed.Latest().Value.Finished
		j, err := f.walk(ctx, func(soFar Journey) {
			if first {
				feed.Publish(soFar, nil)
			}
		})
		switch {
		case err != nil && ctx.Err() == nil:
			feed.Fail(err)
		case err == nil && (j.Finished || first):
			feed.Publish(j, nil)
		}
		if first { // it has read the most, and may have waited for its key
			began = time.Now()
		}
		wait.Sleep(ctx, pause(j, time.Since(began)))
	}
}

func (f *Follower) walk(ctx context.Context, progress func(Journey)) (Journey, error) {
	if f.Key != nil {
		seen, err := f.findKey(ctx, progress)
		if err != nil {
			return Journey{}, err
		}
		f.From.Partition, f.From.Offset, f.Key = seen.Partition, seen.Offset, nil
	}
	j, err := f.Walk(ctx, f.From, progress)
	j.Err = kafka.Partial(f.missed, j.Err)
	return j, err
}

func (f *Follower) findKey(ctx context.Context, progress func(Journey)) (trace.Sighting, error) {
	c, key := f.sites[0].Cluster, evidence.Typed(f.Key.Text, f.Key.Bytes)
	topic, _, err := c.LiveTopic(ctx, f.From.Topic)
	if err != nil {
		return trace.Sighting{}, err
	}
	ends, _ := c.Kafka.EndOffsets(ctx, topic.Partitions) // the search names the partitions that fail
	search, err := trace.FindKey(ctx, c, topic.Name, *f.Key, func(soFar trace.Search) {
		progress(Journey{Doing: "the newest record with the key " + key + ": " + evidence.Percent(soFar.Fraction())})
	})
	if err != nil || ctx.Err() != nil {
		return trace.Sighting{}, cmp.Or(err, ctx.Err())
	}
	f.missed = search.Err
	if newest, found := search.Newest(); found {
		return newest, nil
	}
	progress(Journey{Awaiting: search.NotFound(topic.Name, key), Coverage: Coverage{Err: search.Err}})
	return trace.Await(ctx, c.Kafka, ends, *f.Key)
}

// pause keeps a journey from taking more than a fifth of the brokers' time, and slows down once the record has come to rest.
func pause(j Journey, took time.Duration) time.Duration {
	const moving, resting = 500 * time.Millisecond, 3 * time.Second
	if len(j.Steps) == 0 {
		return resting
	}
	if slices.ContainsFunc(j.Steps, func(s Step) bool { return s.Outcome == Waiting || time.Since(s.At) < j.Within }) {
		return max(moving, 4*took)
	}
	return max(resting, 4*took)
}

// FollowFlow publishes a flow until ctx ends: as it grows, and then with fresh lags. It may be called again with the same feed.
func (w *Walker) FollowFlow(ctx context.Context, topic string, feed *live.Feed[Flow]) {
	const every, retry = 2 * time.Second, 3 * time.Second
	for ctx.Err() == nil && !feed.Latest().Value.Finished {
		f, err := w.Flow(ctx, topic, func(soFar Flow) { feed.Publish(soFar, nil) })
		if err == nil {
			feed.Publish(f, nil)
		} else if ctx.Err() == nil {
			feed.Fail(err)
			wait.Sleep(ctx, retry)
		}
	}
	c, took := w.sites[0].Cluster, time.Duration(0)
	feed.Poll(ctx, func(Flow) time.Duration { return max(every, 9*took) }, func(ctx context.Context, f Flow) (Flow, error) {
		began := time.Now()
		groups, groupsErr := c.Groups(ctx)
		f, err := f.withLags(ctx, c, groups)
		took = time.Since(began)
		return f, kafka.Partial(groupsErr, err)
	})
}
