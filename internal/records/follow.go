package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/internal/text/when"
	"kwhere/internal/wait"
	"kwhere/kafka"
)

const (
	// tailRows is how many arrivals are kept. The rest are paged back to like any others.
	tailRows = 300
	// publishEvery paces what a follower and a search hand to the screen.
	publishEvery = 100 * time.Millisecond
	// retryAfter is when a follower that lacks partitions, or has lost them, starts again.
	retryAfter = 3 * time.Second
)

// Tail is the newest records while they are followed. They are in the order of their arrival.
type Tail struct {
	Window
	// Arrived counts the records since following began.
	Arrived int64
	// Trouble says why nothing may be arriving.
	Trouble error
}

// Follow publishes the newest records until ctx ends, whatever happens to the cluster.
func (b Browser) Follow(ctx context.Context, publish func(Tail)) {
	var tail Tail
	var cutBack error // outlasts the rows that it took away
	for {
		w, _, err := b.Seek(ctx, when.Position{Kind: when.Latest})
		if ctx.Err() != nil {
			return
		}
		tail.Trouble = err
		if err == nil {
			tail.Window, tail.Unread = w, kafka.Partial(cutBack, w.Unread)
		}
		publish(tail)
		if err == nil {
			f := &follower{Browser: b, tail: tail, publish: publish}
			tail = f.run(ctx)
			cutBack = cmp.Or(f.cutBack, cutBack)
		}
		if tail.Trouble != nil && !wait.Sleep(ctx, retryAfter) {
			return
		}
	}
}

// follower reads at the brokers' pace and decodes at the screen's: only what is still among the newest.
type follower struct {
	Browser
	tail    Tail
	publish func(Tail)

	mu       sync.Mutex
	arrivals []*Record
	weight   int
	count    int64
	passed   boundary // above the arrivals that were dropped unseen
	trouble  error
	unread   error
	cutBack  error
	changed  bool
}

// run returns once a partition is lost, or when it is time to ask again for those that were missing.
func (f *follower) run(parent context.Context) Tail {
	ctx, stop := context.WithCancel(parent)
	defer stop()
	if f.tail.Bounds.Missing != nil {
		defer time.AfterFunc(retryAfter, stop).Stop()
	}
	f.passed = boundary{}
	scan := Scan{Source: f.Source, Options: f.options(), Bounds: Bounds{topics: f.tail.Bounds.topics, absent: f.tail.Bounds.absent}}
	scan.Options.Follow = true
	for which, next := range f.tail.high {
		scan.Bounds.Ranges = append(scan.Bounds.Ranges, kafka.Range{TopicPartition: which, From: next})
	}
	scan.Trouble = func(err error) { f.note(&f.trouble, err) }
	scan.Unread = func(err error) {
		if isGap(err) {
			f.note(&f.unread, err)
			return
		}
		if failure, ok := errors.AsType[*kafka.ReadError](err); ok {
			err = failure.Err
			if errors.Is(err, kafka.ErrCutBack) {
				f.note(&f.cutBack, fmt.Errorf("%s: %w", failure.TopicPartition, err))
			}
		}
		f.note(&f.trouble, err)
		stop()
	}
	repeatDuring(func() { _ = scan.Run(ctx, func() Sink { return f }) }, func() { f.advance(parent) })
	return f.tail
}

// repeatDuring calls report at intervals while work runs, and once after it.
func repeatDuring(work, report func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	ticker := time.NewTicker(publishEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			report()
		case <-done:
			report()
			return
		}
	}
}

func (f *follower) note(field *error, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	*field, f.changed = err, true
}

func (f *follower) Flush() error { return nil }

func (f *follower) Add(r *Record) error {
	kept := r.clone()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.arrivals, f.weight, f.count, f.changed = append(f.arrivals, kept), f.weight+kept.weight(), f.count+1, true
	for len(f.arrivals) > 1 && (len(f.arrivals) > tailRows || f.weight > pageWeight) {
		oldest := f.arrivals[0]
		f.passed[oldest.Batch.TopicPartition], f.weight = oldest.Offset+1, f.weight-oldest.weight()
		f.arrivals[0], f.arrivals = nil, f.arrivals[1:]
	}
	return nil
}

// advance publishes the records that have arrived since the last call.
func (f *follower) advance(ctx context.Context) {
	f.mu.Lock()
	t := f.tail
	arrivals, passed, changed := f.arrivals, f.passed, f.changed
	t.Arrived, t.Trouble, t.Unread = t.Arrived+f.count, f.trouble, cmp.Or(f.unread, t.Unread)
	f.arrivals, f.weight, f.count, f.passed, f.changed = nil, 0, 0, boundary{}, false
	f.mu.Unlock()
	if !changed || ctx.Err() != nil {
		return
	}

	t.low, t.high = maps.Clone(t.low), maps.Clone(t.high)
	if len(passed) > 0 { // the old rows no longer join up with the new
		maps.Copy(t.high, passed)
		t.Rows, t.low, t.Older = nil, maps.Clone(t.high), true
	}
	for _, r := range arrivals {
		if _, known := t.low[r.Batch.TopicPartition]; !known {
			t.low[r.Batch.TopicPartition] = r.Offset
		}
		t.high[r.Batch.TopicPartition] = r.Offset + 1
	}
	t.Rows = slices.Concat(t.Rows, f.decode(ctx, arrivals))
	updateOpenTransactions(t.Rows)
	t.trim(windowRows, true)
	f.tail = t
	f.publish(t)
}
