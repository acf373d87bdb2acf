package producer

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"kwhere/kafka/internal/routing"
	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// accumulator is all of the producer's state and logic. It has no clock, lock or network: its owner passes in the time
// and the events, and executes the plan that step returns.
type accumulator struct {
	config      Config
	keepResults bool
	seeds       *rand.PCG
	pool        pool
	spareInfos  sync.Pool // of *[]recordInfo
	topics      map[string]*topic
	active      []*queue // those with batches
	nodes       map[int32]*node
	nodeList    []*node
	producerID  producerID
	lastBatch   uint64
	totals      Totals

	held          bool
	flushUpTo     uint64 // batches up to this id neither linger nor are held
	blocked       int    // sends that wait for memory
	metadataStale bool   // an attempt failed in a way that new metadata may cure

	metadata, initProducerID retryTask

	unreported []*batch // ended, and still holding their memory
}

func newAccumulator(config Config, keepResults bool, seed uint64) *accumulator {
	return &accumulator{
		config:      config,
		keepResults: keepResults,
		seeds:       rand.NewPCG(seed, seed),
		pool:        newPool(config),
		topics:      map[string]*topic{},
		nodes:       map[int32]*node{},
	}
}

// configure needs every batch to have been released.
func (a *accumulator) configure(config Config) {
	for _, t := range a.topics {
		if config.Partitioner != a.config.Partitioner {
			t.router = routing.NewRouter(config.Partitioner, a.seeds.Uint64())
		}
		if config.Compression != a.config.Compression {
			t.ratio = 1
		}
	}
	a.config, a.pool = config, newPool(config)
}

// placement is where a record would go. Working it out changes nothing.
type placement struct {
	choice     partitioner.Choice
	queue      *queue
	fits       bool           // in the queue's last batch
	overflowed *batch         // an open batch that it was tried in first
	router     routing.Router // as it would be afterwards
}

// place chooses r's partition, and checks whether r fits in its open batch. A sticky partitioner may move on to another
// partition when its batch is full, and r is then routed again.
func (a *accumulator) place(t *topic, partition *int32, r *record.Record) placement {
	p := placement{router: t.router}
	choose := func() {
		switch {
		case partition != nil:
			p.choice = partitioner.Choice{Partition: *partition, Kind: a.config.Partitioner, Rule: partitioner.Explicit}
		case a.config.IgnoreKeys:
			p.choice = p.router.Next(nil, t.layout)
		default:
			p.choice = p.router.Next(r.Key, t.layout)
		}
		p.queue = t.queues[p.choice.Partition]
		p.fits = p.queue.tail().fits(r)
	}
	choose()
	sticky := p.choice.Rule == partitioner.Sticky
	if sticky && p.router.Added(0, a.config.BatchSize, p.queue.tail().open()) {
		choose()
	}
	if !p.fits {
		p.overflowed = p.queue.tail()
		if p.router.NewBatch(p.choice.Partition, t.layout) && sticky {
			choose()
		}
	}
	return p
}

// bufferSize is how much memory a new batch for r in q takes from the pool.
//
// With MaxBatchSize, a batch gets about twice the size of the previous one, up to its share. If the pool ran out, every batch
// would be sent as soon as it was opened, with a single record. For the same reason, a topic with very many partitions
// starts below batch.size, so that a batch for each takes half of the pool.
func (a *accumulator) bufferSize(q *queue, r *record.Record) int {
	size := a.config.BatchSize
	if a.config.MaxBatchSize > size {
		size = min(size, a.config.BufferMemory/2/len(q.topic.queues))
		grown := max(size, 1)
		for grown < q.filled*3/2 { // by doubling, since buffers of a few sizes can be reused
			grown *= 2
		}
		size = max(size, min(grown, a.share(), a.config.MaxBatchSize, a.config.MaxRequestSize))
	}
	return max(size, record.UpperBound(r))
}

// share is the batch size at which each busy partition can have one batch filling, one queued and the rest in flight.
func (a *accumulator) share() int {
	return a.config.BufferMemory / (min(a.config.MaxInFlight, maxIdempotentInFlight) + 2) / max(len(a.active), 1)
}

// crowded reports that batches may grow, and that so many partitions are busy that their share is below batch.size.
func (a *accumulator) crowded() bool {
	return a.config.MaxBatchSize > a.config.BatchSize && a.share() < a.config.BatchSize
}

// add appends r where p says. If r needs a new batch, the pool must have bufferSize bytes available. It reports whether
// the sender should make a new plan.
func (a *accumulator) add(p *placement, r *record.Record, tag uint64, now time.Time) bool {
	q, before := p.queue, 0
	if p.overflowed != nil {
		p.overflowed.closed = true
	}
	if p.fits {
		before = q.tail().size()
	} else {
		a.openBatch(q, a.pool.take(a.bufferSize(q, r)), now)
	}
	b := q.tail()
	b.add(r)
	q.filled = b.size()
	if a.keepResults {
		b.infos = append(b.infos, recordInfo{})
		info := &b.infos[len(b.infos)-1] // filled in place: copying a literal stalls the processor
		info.tag, info.after, info.choice = tag, now.Sub(b.created), p.choice
	}
	a.totals.Queued++
	q.totals.Queued++
	if !p.fits && q.totals.Accepted() == 1 {
		q.topic.noteFirstUse()
	}
	if p.choice.Rule == partitioner.Sticky {
		p.router.Added(b.size()-before, a.config.BatchSize, b.open())
	}
	q.topic.router = p.router
	if p.overflowed != nil && p.overflowed.queue != q { // a sticky partitioner has moved on
		return true
	}
	if p.overflowed != nil || b.full() {
		return !a.awaitsWindow(q, now)
	}
	return !p.fits && !a.awaitsWindow(q, now) && !a.keepsFilling(q)
}

// awaitsWindow reports that nothing of q can leave before a request to its leader has been written or answered, each of
// which leads to a new plan. A plan looks at every busy partition, so one for each new batch would cost more than sending.
func (a *accumulator) awaitsWindow(q *queue, now time.Time) bool {
	n := a.nodes[q.leader]
	return n != nil && a.nodeState(n, now) == StateWindowFull
}

func (a *accumulator) openBatch(q *queue, memory lease, now time.Time) {
	a.lastBatch++
	b := &batch{id: a.lastBatch, queue: q, created: now, lease: memory, limit: memory.size, ratio: q.topic.ratio}
	b.start(a.config.Compression, memory.buffer)
	if infos, ok := a.spareInfos.Get().(*[]recordInfo); ok {
		b.infos = *infos
	}
	if tail := q.tail(); tail != nil {
		tail.closed = true
		b.infos = slices.Grow(b.infos, len(tail.infos))
	}
	q.batches = append(q.batches, b)
	if !q.listed {
		q.listed = true
		a.active = append(a.active, q)
	}
}

// release returns the memory of the first n unreported batches.
func (a *accumulator) release(n int) {
	for _, b := range a.unreported[:n] {
		a.pool.give(b.lease)
		if b.infos != nil && b.reason != ReasonSplit { // the pieces of a batch share theirs
			a.spareInfos.Put(new(b.infos[:0]))
		}
	}
	a.unreported = slices.Delete(a.unreported, 0, n)
}

// reported reports whether every batch up to that id has ended and been released.
func (a *accumulator) reported(upTo uint64) bool {
	return !slices.ContainsFunc(a.unreported, func(b *batch) bool { return b.id <= upTo }) &&
		!slices.ContainsFunc(a.active, func(q *queue) bool { return len(q.batches) > 0 && q.batches[0].id <= upTo })
}
