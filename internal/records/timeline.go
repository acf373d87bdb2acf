package records

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"kwhere/kafka"
)

// TimeSpan returns about when a source's records begin and end, at little cost. Both are zero if none has a timestamp.
// The error says what was left out.
func TimeSpan(ctx context.Context, source Source, bounds Bounds) (first, last time.Time, err error) {
	if s, ok := source.(brokers); ok {
		listed, err := s.list(ctx)
		if err != nil {
			return first, last, err
		}
		first, last, err = s.client.TimeSpan(ctx, listed.partitions)
		if !first.IsZero() || err != nil {
			return first, last, err
		}
		// A lookup by time can miss all of a log whose start was purged.
	}
	pager := Pager{Source: source, Options: kafka.ReadOptions{Uncommitted: true}}
	oldest, firstErr := pager.First(ctx, bounds.Ranges, 1)
	newest, lastErr := pager.Last(ctx, bounds.Ranges, 1)
	timed := slices.DeleteFunc(slices.Concat(oldest.Records, newest.Records), func(r *Record) bool { return r.Timestamp < 0 })
	if len(timed) > 0 {
		first, last = time.UnixMilli(slices.MinFunc(timed, byTime).Timestamp), time.UnixMilli(slices.MaxFunc(timed, byTime).Timestamp)
	}
	return first, last, cmp.Or(firstErr, lastErr, oldest.Unread, newest.Unread)
}

// OffsetsBetween returns how many offsets of the bounds lie before the first of some rising times, between each and the
// next, and after the last. A partition is split at its first record of that time or later. One that fails at any time is
// left out everywhere, and named in the error.
func OffsetsBetween(ctx context.Context, source Source, bounds Bounds, times []time.Time) ([]int64, error) {
	const lookupsAtOnce = 8
	found, failures := make([]kafka.Offsets, len(times)), make([]error, len(times))
	var lookups errgroup.Group
	lookups.SetLimit(lookupsAtOnce)
	for i, t := range times {
		lookups.Go(func() error {
			found[i], failures[i] = source.offsetsAt(ctx, t)
			return nil
		})
	}
	_ = lookups.Wait() // none fails
	counts, lost := make([]int64, len(times)+1), []error{bounds.Missing}
	for _, r := range bounds.withHeld() {
		failed := slices.IndexFunc(found, func(offsets kafka.Offsets) bool {
			_, known := offsets[r.TopicPartition]
			return !known
		})
		if failed >= 0 {
			cause := cmp.Or(failures[failed], errors.New("its leader did not answer"))
			lost = append(lost, &kafka.ReadError{Range: r, Err: cause})
			continue
		}
		for i, offsets := range found {
			split := min(max(offsets[r.TopicPartition], r.From), r.To)
			counts[i], r.From = counts[i]+split-r.From, split
		}
		counts[len(times)] += r.To - r.From
	}
	return counts, cmp.Or(ctx.Err(), kafka.Partial(lost...))
}
