package kafka

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"kwhere/kafka/record"
)

const (
	smallestFetch, largestFetch = 1 << 20, 4 << 20
	// relocateAfter bounds how long a recreated topic or a deposed leader goes unnoticed.
	relocateAfter = 5 * time.Second
)

// cursor is a partition's state. It belongs to the loop: a fetch works on a copy of its place.
type cursor struct {
	place
	passed    Range
	leader    int32 // or the replica that it prefers us to read from
	locatedAt time.Time
	busy      bool // being fetched or located
	dropped   bool
	servedAt  int // the turn in which it last got data

	trouble      error
	failures     int
	misses       int // lookups in a row that did not find it
	failingSince time.Time
	retryAt      time.Time
}

func newCursor(r Range) *cursor {
	from := max(r.From, 0)
	return &cursor{
		place:  place{TopicPartition: r.TopicPartition, next: from, to: r.To, anyStart: r.From < 0},
		passed: Range{r.TopicPartition, from, from},
	}
}

func (c *cursor) finished() bool { return c.dropped || c.next >= c.to }

// lane is a series of fetches. The isolation level belongs to a whole request, so a broker may have two.
type lane struct {
	broker    int32
	committed bool
}

// readLoop runs in the goroutine of the iteration. Requests run in goroutines
// of their own, and hand back a function that applies their result.
type readLoop struct {
	*Reader
	yield   func(*Batch, error) bool
	stopped bool

	requests  sync.WaitGroup
	results   chan func(context.Context)
	fetching  map[lane]bool
	spare     [][]byte
	inflaters inflaters
	turn      int
	dataAt    time.Time         // when a reply last had a batch
	topicIDs  map[string]string // as first seen
	highest   map[string]int32  // of each topic's partitions that have had a cursor
}

func newReadLoop(r *Reader, yield func(*Batch, error) bool) *readLoop {
	l := &readLoop{
		Reader: r, yield: yield, results: make(chan func(context.Context)),
		fetching: map[lane]bool{}, topicIDs: map[string]string{}, highest: map[string]int32{},
	}
	maps.Copy(l.topicIDs, r.options.TopicIDs)
	for _, c := range r.cursors {
		l.highest[c.Topic] = max(l.highest[c.Topic], c.Partition)
	}
	if r.options.InflateAhead {
		l.inflaters = make(inflaters, runsAhead)
	}
	return l
}

func (l *readLoop) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer l.requests.Wait()
	defer cancel()
	for !l.stopped {
		l.cursors = slices.DeleteFunc(l.cursors, (*cursor).finished)
		if len(l.cursors) == 0 {
			return
		}
		if apply := l.await(ctx, l.dispatch(ctx)); !l.interrupted(ctx) && apply != nil {
			apply(ctx)
		}
	}
}

func (l *readLoop) await(ctx context.Context, retryAt time.Time) func(context.Context) {
	select {
	case apply := <-l.results:
		return apply
	default:
	}
	if l.options.Waiting != nil {
		l.options.Waiting(l.trouble())
	}
	var retry <-chan time.Time
	if !retryAt.IsZero() {
		retry = time.After(time.Until(retryAt))
	}
	select {
	case apply := <-l.results:
		return apply
	case <-retry:
	case <-ctx.Done():
	}
	return nil
}

func (l *readLoop) emit(b *Batch, err error) {
	l.stopped = l.stopped || !l.yield(b, err)
}

func (l *readLoop) start(ctx context.Context, request func() (apply func(context.Context))) {
	l.requests.Go(func() {
		select {
		case l.results <- request():
		case <-ctx.Done():
		}
	})
}

// dispatch sends every request that can be sent, and returns when the next retry is due.
func (l *readLoop) dispatch(ctx context.Context) (retryAt time.Time) {
	now := time.Now()
	var lost []*cursor
	ready := map[lane][]*cursor{}
	for _, c := range l.cursors {
		switch {
		case c.busy || c.finished():
		case c.retryAt.After(now):
			if retryAt.IsZero() || c.retryAt.Before(retryAt) {
				retryAt = c.retryAt
			}
		case now.Sub(c.locatedAt) > relocateAfter:
			lost = append(lost, c)
		default:
			via := lane{c.leader, !l.options.Uncommitted || c.next < c.stable}
			if !l.fetching[via] {
				ready[via] = append(ready[via], c)
			}
		}
	}
	if len(lost) > 0 {
		l.locate(ctx, lost)
	}
	// There is one reply a broker, and the one being yielded.
	limit := min(max(l.options.Memory/(len(l.fetching)+len(ready)+1), smallestFetch), largestFetch)
	for via, cursors := range ready {
		l.fetch(ctx, via, cursors, limit)
	}
	return retryAt
}

func (l *readLoop) fetch(ctx context.Context, via lane, cursors []*cursor, limit int) {
	// A broker fills its reply in the order asked, so those left out last time go first.
	slices.SortStableFunc(cursors, func(a, b *cursor) int { return cmp.Compare(a.servedAt, b.servedAt) })
	f := &fetch{client: l.client, lane: via, limit: limit, follow: l.options.Follow, uncommitted: l.options.Uncommitted, sparing: l.sparing}
	f.exact = l.options.Exact
	for _, c := range cursors {
		c.busy = true
		f.chunks = append(f.chunks, chunk{place: c.place, from: c.next})
	}
	if n := len(l.spare); n > 0 {
		f.buffer, l.spare = l.spare[n-1], l.spare[:n-1]
	}
	l.fetching[via] = true
	l.start(ctx, func() func(context.Context) {
		f.run(ctx)
		return func(ctx context.Context) { l.receive(ctx, f, cursors) }
	})
}

func (l *readLoop) receive(ctx context.Context, f *fetch, cursors []*cursor) {
	delete(l.fetching, f.lane)
	l.turn++
	for i, c := range cursors {
		got := &f.chunks[i]
		c.place, c.busy = got.place, got.err != nil
		if got.replica != nil { // no success yet: that replica may be the one that fails
			c.leader = *got.replica
		} else if got.err == nil || len(got.batches) > 0 {
			c.trouble, c.failures = nil, 0
		}
		if len(got.batches) > 0 {
			c.servedAt, l.dataAt = l.turn, time.Now()
		}
	}
	if !l.sparing { // which mostly needs no second fetch
		l.dispatch(ctx)
	}
	for i, c := range cursors {
		l.deliver(ctx, c, &f.chunks[i])
	}
	l.spare = append(l.spare, f.buffer)
}

func (l *readLoop) deliver(ctx context.Context, c *cursor, got *chunk) {
	passed := got.from
	pass := func(to int64) {
		if l.stopped || c.dropped { // perhaps in the middle of a batch
			return
		}
		to = max(min(to, got.to), passed)
		l.offsets.Add(to - passed)
		passed, c.passed.To = to, to
	}
	for b := range l.inflaters.ahead(got.batches) {
		if l.interrupted(ctx) || c.dropped {
			return
		}
		b.cursor = c
		if l.wants(b) {
			l.emit(b, nil)
		}
		pass(b.LastOffset + 1)
		l.bytes.Add(int64(b.Size))
	}
	if got.skipped != nil && !c.dropped {
		l.emit(nil, got.skipped)
	}
	pass(got.next)
	if got.err != nil {
		c.busy = false
		l.fail(c, got.err)
	}
}

// interrupted reports whether the iteration is over, and ends it if ctx has ended.
func (l *readLoop) interrupted(ctx context.Context) bool {
	if err := ctx.Err(); err != nil {
		l.emit(nil, err)
		l.stopped = true
	}
	return l.stopped
}

func (l *readLoop) wants(b *Batch) bool {
	if b.Control {
		return l.options.Markers
	}
	return b.Outcome != record.Aborted || l.options.Uncommitted
}
