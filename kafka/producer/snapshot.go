package producer

import (
	"cmp"
	"slices"
	"time"

	"kwhere/kafka"
)

// maxBatchesShown keeps a snapshot cheap when a partition has thousands queued.
const maxBatchesShown = 32

// Snapshot is the producer at one moment. It shares nothing with the producer.
type Snapshot struct {
	At     time.Time
	Config Config
	Held   bool
	// Partitions has every partition of every topic that was looked up, in order.
	Partitions []Partition
	// Brokers are sorted by id.
	Brokers []Broker
	Memory  Memory
	Totals  Totals
}

// Partition is one partition's queue.
type Partition struct {
	kafka.TopicPartition
	// Leader is [kafka.NoBroker] if there is none.
	Leader int32
	// Batches are those that have not ended, oldest first. Of a long queue it
	// has only the first ones and the last, and Omitted counts those between.
	Batches []Batch
	Omitted int
	Totals  Totals
}

// Batch is a batch that has not ended.
type Batch struct {
	// Bytes is an estimate while a compressed batch is open.
	Bytes, Limit int
	Records      int
	// OneOff says that its buffer is larger than batch.size, and will not be reused.
	OneOff bool
	State  State
	// Err is the failure behind the state, if there is one.
	Err error
	// Reason is why it left, or wants to.
	Reason   Reason
	Attempts int
	// MaybeWritten says that it would be [StatusUnknown], not [StatusFailed], if it ended now.
	MaybeWritten bool
	// Wait is the time left while it is [StateLingering], [StateBackingOff] or [StateThrottled].
	Wait      time.Duration
	ExpiresIn time.Duration
}

// Broker is the connection to one broker.
type Broker struct {
	kafka.Broker
	Connected bool
	// InFlight counts unanswered requests.
	InFlight int
	// Err is why the last connection ended or could not be made, until there is a new one.
	Err error
}

// Memory is the use of buffer.memory, in bytes. Pooled, OneOff and Free add up to Total.
type Memory struct {
	Total int
	// Pooled is in batches with a buffer of batch.size, and OneOff in larger ones.
	Pooled, OneOff int
	Free           int
	// Reusable is the part of Free that lies in buffers kept for reuse.
	Reusable int
	// BlockedSends counts the calls of Send that wait for memory.
	BlockedSends int
}

// Snapshot returns the state now. Its cost grows with the partitions, not with the records.
func (p *Producer) Snapshot() Snapshot {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.acc.snapshot(time.Now())
}

func (a *accumulator) snapshot(now time.Time) Snapshot {
	s := Snapshot{At: now, Config: a.config, Held: a.held, Totals: a.totals, Memory: Memory{
		Total: a.pool.total, Pooled: a.pool.pooled, OneOff: a.pool.oneOff, Free: a.pool.available(),
		Reusable: len(a.pool.idle) * a.pool.batchSize, BlockedSends: a.blocked,
	}}
	for _, name := range a.knownTopics() {
		t := a.topics[name]
		for i, q := range t.queues {
			if i < t.layout.Partitions || len(q.batches) > 0 {
				s.Partitions = append(s.Partitions, a.describeQueue(q, now))
			}
		}
	}
	for _, n := range a.nodeList {
		s.Brokers = append(s.Brokers, Broker{Broker: n.broker, Connected: n.connected, InFlight: len(n.requests), Err: n.link.err})
	}
	slices.SortFunc(s.Brokers, func(a, b Broker) int { return cmp.Compare(a.ID, b.ID) })
	return s
}

func (a *accumulator) describeQueue(q *queue, now time.Time) Partition {
	p := Partition{TopicPartition: q.TopicPartition, Leader: q.leader, Totals: q.totals}
	if tail := q.tail(); tail != nil {
		shown := min(len(q.batches), maxBatchesShown)
		p.Batches, p.Omitted = make([]Batch, 0, shown), len(q.batches)-shown
		for _, b := range q.batches[:shown-1] {
			p.Batches = append(p.Batches, a.describe(b, now))
		}
		p.Batches = append(p.Batches, a.describe(tail, now))
	}
	return p
}

func (a *accumulator) describe(b *batch, now time.Time) Batch {
	shown := Batch{
		Bytes: b.size(), Limit: b.limit, Records: b.records, OneOff: b.limit > a.config.BatchSize,
		Reason: a.drainReason(b, now), Attempts: b.attempts, MaybeWritten: b.maybeWritten || b.inFlight,
		ExpiresIn: max(a.expiry(b).Sub(now), 0),
	}
	shown.State, shown.Err = a.state(b, now)
	switch shown.State {
	case StateLingering:
		shown.Wait = a.linger(b.queue) - now.Sub(b.created)
	case StateBackingOff:
		shown.Wait = b.retryAt.Sub(now)
	case StateThrottled:
		shown.Wait = a.nodes[b.queue.leader].throttledUntil.Sub(now)
	}
	return shown
}
