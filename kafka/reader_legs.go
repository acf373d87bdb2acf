package kafka

import (
	"context"
	"slices"
	"time"
)

// A fetch must say at which offset it starts, and only its reply tells where it ended. So that a long range does not cost
// a round trip for each reply, the reader guesses where the following replies will start, and sends for them at once.
// Each such fetch is a leg. Legs overlap a little, and are taken in order.
//
// A wrong guess costs only time. A leg is taken only if it joins on to what was yielded, and one that brings anything but
// batches is thrown away, so that every fault is met and explained by an ordinary fetch. Legs lie below the last stable
// offset and are read_committed: each reply then lists the aborted transactions that touch it, wherever they began.

const (
	// maxLegs bounds the connections that a reader adds.
	maxLegs = 8
	// fetchesAlone is how many ordinary fetches must bring data before a partition that has had a fault gets legs again.
	fetchesAlone = 16
	// The overlap of legs is in 256ths of their length.
	minOverlap, maxOverlap = 6, 128
)

// lookahead is a cursor's legs.
type lookahead struct {
	legs          []*leg // in the order of offsets
	overlap       int64  // grows whenever legs fail to join
	alone         int    // counts down from fetchesAlone
	fetchingBytes int    // the limit of the ordinary fetch that is under way, or 0
}

type leg struct {
	*fetch
	from, until int64
	// checked says that it was sent from the cursor's own position, so that the broker has checked the epoch.
	checked          bool
	arrived, dropped bool
}

// lanes counts the legs of all cursors, from their request until they are yielded.
type lanes struct{ used, allowed int }

// legArrived reports that the cursor can go on with its first leg.
func (c *cursor) legArrived() bool {
	return len(c.legs) > 0 && c.legs[0].arrived && !c.busy && !c.finished()
}

// widen sets the number of legs by a fetch that brought much. Two keep a broker that is near busy, and more only fill the time
// of a round trip. There are never more than the link carries in a third of the timeout.
func (l *readLoop) widen(f *fetch) {
	if len(f.buffer) >= f.limit/2 && !l.smallFetches {
		const bytesPerNanosecond = 1 // about what a reader takes in
		useful := 2 + l.roundTrip.Nanoseconds()*bytesPerNanosecond/int64(l.maxFetch)
		carried := int64(l.client.pool.Timeout()/3*time.Duration(l.lanes.used+1)/max(f.took, 1)) - 1
		l.lanes.allowed = int(min(useful, carried, maxLegs))
	}
}

// offsetsIn guesses how many offsets a reply of a size is sure to cover. Its first batch may start before them.
func (c *cursor) offsetsIn(bytes int) int64 {
	return (int64(bytes) - c.batchBytes) * (256 - max(c.overlap, minOverlap)) / 256 / c.bytesPerOffset
}

// sendLegs gives the free lanes to the first cursors that have far to go. A quota is no quicker for more connections.
func (l *readLoop) sendLegs(ctx context.Context) {
	if l.lanes.used >= l.lanes.allowed || l.options.Cache != nil || l.client.throttled() {
		return
	}
	room := l.options.Memory
	for _, limit := range l.fetching {
		room -= limit
	}
	most := min(l.lanes.allowed, room/l.maxFetch)
	for _, c := range l.cursors {
		if l.lanes.used >= most {
			return
		}
		for from, end := l.legsWanted(c); from < end && l.lanes.used < most; from = c.legs[len(c.legs)-1].until {
			c.legs = append(c.legs, l.sendLeg(ctx, c, from, min(from+max(c.offsetsIn(l.maxFetch), 1), end)))
		}
	}
}

// legsWanted returns the offsets past a cursor's fetches that are worth legs.
func (l *readLoop) legsWanted(c *cursor) (from, end int64) {
	locating := c.busy && c.fetchingBytes == 0
	if c.finished() || locating || c.alone > 0 || c.bytesPerOffset == 0 || c.batchBytes+c.bytesPerOffset > int64(l.maxFetch/2) {
		return 0, 0
	}
	from, end = c.next, min(c.to, c.stable)
	if len(c.legs) > 0 {
		return max(from, c.legs[len(c.legs)-1].until), end
	}
	from += max(c.offsetsIn(c.fetchingBytes), 0)
	if end-from < c.offsetsIn(l.maxFetch) {
		return 0, 0
	}
	return from, end
}

func (l *readLoop) sendLeg(ctx context.Context, c *cursor, from, until int64) *leg {
	position := c.fetchPosition
	position.next = from
	position.batchBytes *= 2 // a short leg may start and end within a batch
	g := &leg{from: from, until: until, checked: from == c.next && !c.busy, fetch: &fetch{
		client: l.client, fetchTarget: fetchTarget{c.leader, true}, limit: l.maxFetch, exact: true, unexplained: true,
		chunks: []chunk{{fetchPosition: position, from: from, until: until}}, buffer: l.takeBuffer(),
	}}
	if until-from >= c.offsetsIn(g.limit) {
		g.chunks[0].until = NoEnd // the rest of the reply is the overlap
	}
	l.lanes.used++
	l.start(ctx, func() func(context.Context) {
		g.run(ctx)
		return func(context.Context) {
			g.arrived = true
			if g.dropped {
				l.release(g)
			}
		}
	})
	return g
}

func (l *readLoop) release(g *leg) {
	l.lanes.used--
	l.spareBuffers = append(l.spareBuffers, g.buffer)
}

// dropLegs drops a cursor's first n legs. One that is under way keeps its lane until it arrives.
func (l *readLoop) dropLegs(c *cursor, n int) {
	for _, g := range c.legs[:n] {
		g.dropped = true
		if g.arrived {
			l.release(g)
		}
	}
	c.legs = slices.Delete(c.legs, 0, n)
}

// goAlone leaves a cursor to ordinary fetches for a while.
func (l *readLoop) goAlone(c *cursor) {
	l.dropLegs(c, len(c.legs))
	c.alone = fetchesAlone
}

// takeLeg yields a cursor's first leg, or sends for what lies before it.
func (l *readLoop) takeLeg(ctx context.Context, c *cursor) {
	g := c.legs[0]
	got := &g.chunks[0]
	if len(got.batches) == 0 || got.err != nil || got.skipped != nil {
		l.goAlone(c)
		return
	}
	first := slices.IndexFunc(got.batches, func(b Batch) bool { return b.LastOffset >= c.next })
	if first < 0 {
		l.dropLegs(c, 1)
		return
	}
	next := &got.batches[first]
	joins := g.from <= c.next || 0 <= next.BaseOffset && next.BaseOffset <= c.next
	// Two batches of one epoch are from one leader's log. Otherwise only the broker can tell that the logs have not diverged.
	sameLog := g.checked && g.from == c.next || c.marked() && c.mark.exact && c.mark.epoch == next.LeaderEpoch
	if !joins || !sameLog {
		l.bridge(ctx, c, g, joins)
		return
	}

	got.from, got.batches = c.next, got.batches[first:]
	got.batches[0].from = c.next
	c.next, c.mark, c.sizes, c.stable = got.next, got.mark, got.sizes, max(c.stable, got.stable)
	c.overlap, c.legs, l.dataAt = max(c.overlap-1, 0), slices.Delete(c.legs, 0, 1), time.Now()
	l.widen(g.fetch)
	l.deliver(ctx, c, got)
	l.release(g)
}

// bridge sends a leg from the cursor's own position, ahead of one that cannot be taken yet. It may exceed the lanes.
func (l *readLoop) bridge(ctx context.Context, c *cursor, to *leg, joins bool) {
	until := max(to.from, c.next+1)
	if !joins {
		c.overlap = min(2*max(c.overlap, minOverlap), maxOverlap)
	}
	if until-c.next > 2*c.offsetsIn(l.maxFetch) { // the records have grown, and all the guesses are far out
		l.dropLegs(c, len(c.legs))
		return
	}
	c.legs = slices.Insert(c.legs, 0, l.sendLeg(ctx, c, c.next, until))
}
