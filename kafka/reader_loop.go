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
	minFetchBytes, maxFetchBytes = 1 << 20, 4 << 20
	// relocateAfter bounds how long a recreated topic or a leader change goes unnoticed.
	relocateAfter = 5 * time.Second
)

// cursor is a partition's state. Only the loop touches it: a fetch works on a copy of its position.
type cursor struct {
	fetchPosition
	passed     Range
	leader     int32 // or the replica that it prefers us to read from
	locatedAt  time.Time
	busy       bool // being fetched or located
	dropped    bool
	servedTurn int // the turn in which it last got data
	lookahead

	lastErr      error
	failures     int
	misses       int // lookups in a row that did not find it
	failingSince time.Time
	retryAt      time.Time
}

func newCursor(r Range) *cursor {
	from := max(r.From, 0)
	return &cursor{
		fetchPosition: fetchPosition{TopicPartition: r.TopicPartition, next: from, to: r.To, fromLogStart: r.From < 0},
		passed:        Range{r.TopicPartition, from, from},
	}
}

func (c *cursor) finished() bool { return c.dropped || c.next >= c.to }

// fetchTarget is a broker and an isolation level. Each has one fetch in flight at most. The isolation level applies to
// a whole request, so one broker may be two targets.
type fetchTarget struct {
	broker    int32
	committed bool
}

// readLoop runs in the goroutine of the iteration. Requests run in goroutines
// of their own, and hand back a function that applies their result.
type readLoop struct {
	*Reader
	yield   func(*Batch, error) bool
	stopped bool

	requests     sync.WaitGroup
	results      chan func(context.Context)
	fetching     map[fetchTarget]int // the limit of the reply
	lanes        lanes
	roundTrip    time.Duration // of the last lookup of leaders
	spareBuffers [][]byte
	inflaters    inflaters
	turn         int
	dataAt       time.Time         // when a reply last had a batch
	topicIDs     map[string]string // as first seen
	highest      map[string]int32  // of each topic's partitions that have had a cursor
}

func newReadLoop(r *Reader, yield func(*Batch, error) bool) *readLoop {
	l := &readLoop{
		Reader: r, yield: yield, results: make(chan func(context.Context)),
		fetching: map[fetchTarget]int{}, topicIDs: map[string]string{}, highest: map[string]int32{},
	}
	maps.Copy(l.topicIDs, r.options.TopicIDs)
	for _, c := range r.cursors {
		l.highest[c.Topic] = max(l.highest[c.Topic], c.Partition)
	}
	r.options.Cache.begin(r.cursors)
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
		l.deliverCached(ctx)
		l.dropFinished()
		if len(l.cursors) == 0 || l.stopped {
			return
		}
		if apply := l.await(ctx, l.dispatch(ctx)); !l.interrupted(ctx) && apply != nil {
			apply(ctx)
		}
	}
}

func (l *readLoop) dropFinished() {
	l.cursors = slices.DeleteFunc(l.cursors, func(c *cursor) bool {
		if c.finished() {
			l.dropLegs(c, len(c.legs))
		}
		return c.finished()
	})
}

// await returns the result of the next request to finish, or a leg whose turn has come. It returns nil when a retry is
// due or ctx ends.
func (l *readLoop) await(ctx context.Context, retryAt time.Time) func(context.Context) {
	select {
	case apply := <-l.results:
		return apply
	default:
	}
	if i := slices.IndexFunc(l.cursors, (*cursor).legArrived); i >= 0 {
		return func(ctx context.Context) { l.takeLeg(ctx, l.cursors[i]) }
	}
	if l.options.Waiting != nil {
		l.options.Waiting(l.retryCause())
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
	var unlocated []*cursor
	ready := map[fetchTarget][]*cursor{}
	for _, c := range l.cursors {
		switch {
		case c.busy || c.finished():
		case l.options.Cache.has(c):
			retryAt = now
		case c.retryAt.After(now):
			if retryAt.IsZero() || c.retryAt.Before(retryAt) {
				retryAt = c.retryAt
			}
		case now.Sub(c.locatedAt) > relocateAfter:
			unlocated = append(unlocated, c)
		case len(c.legs) > 0:
		default:
			target := fetchTarget{c.leader, !l.options.Uncommitted || c.next < c.stable}
			if l.fetching[target] == 0 {
				ready[target] = append(ready[target], c)
			}
		}
	}
	if len(unlocated) > 0 {
		l.locate(ctx, unlocated)
	}
	// There is one reply a broker, and the one being yielded.
	room := l.options.Memory - l.lanes.used*l.maxFetch
	limit := min(max(room/(len(l.fetching)+len(ready)+1), minFetchBytes), l.maxFetch)
	for target, cursors := range ready {
		l.fetch(ctx, target, cursors, limit)
	}
	l.sendLegs(ctx)
	return retryAt
}

func (l *readLoop) fetch(ctx context.Context, target fetchTarget, cursors []*cursor, limit int) {
	// A broker fills its reply in the order asked, so those left out last time go first.
	slices.SortStableFunc(cursors, func(a, b *cursor) int { return cmp.Compare(a.servedTurn, b.servedTurn) })
	f := &fetch{
		client: l.client, fetchTarget: target, limit: limit, smallFetches: l.smallFetches,
		follow: l.options.Follow, uncommitted: l.options.Uncommitted, exact: l.options.Exact,
	}
	for _, c := range cursors {
		c.busy, c.fetchingBytes = true, limit
		f.chunks = append(f.chunks, chunk{fetchPosition: c.fetchPosition, from: c.next, until: l.options.Cache.missingUntil(c)})
	}
	f.buffer, l.fetching[target] = l.takeBuffer(), limit
	l.start(ctx, func() func(context.Context) {
		f.run(ctx)
		return func(ctx context.Context) { l.receive(ctx, f, cursors) }
	})
}

func (l *readLoop) takeBuffer() (buffer []byte) {
	if n := len(l.spareBuffers); n > 0 {
		buffer, l.spareBuffers = l.spareBuffers[n-1], l.spareBuffers[:n-1]
	}
	return buffer
}

// receive applies a finished fetch to its cursors. It sends the next fetches before it yields the batches, so that the
// network and the caller work at the same time.
func (l *readLoop) receive(ctx context.Context, f *fetch, cursors []*cursor) {
	delete(l.fetching, f.fetchTarget)
	l.turn++
	for i, c := range cursors {
		got := &f.chunks[i]
		c.fetchPosition, c.busy = got.fetchPosition, got.err != nil
		c.fetchingBytes = 0
		if got.replica != nil { // no success yet: that replica may be the one that fails
			c.leader = *got.replica
		} else if got.err == nil || len(got.batches) > 0 {
			c.lastErr, c.failures = nil, 0
		}
		if len(got.batches) > 0 {
			c.servedTurn, l.dataAt = l.turn, time.Now()
			c.alone = max(c.alone-1, 0)
			l.options.Cache.keep(got)
		}
	}
	if !l.smallFetches { // small fetches seldom need a second
		l.dispatch(ctx)
	}
	for i, c := range cursors {
		l.deliver(ctx, c, &f.chunks[i])
	}
	l.widen(f) // only now, so that a reader which wants just the first records costs no more
	l.spareBuffers = append(l.spareBuffers, f.buffer)
}

// deliver yields a chunk's batches and errors, and records how far the partition has been passed.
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
