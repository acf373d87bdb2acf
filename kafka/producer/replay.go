package producer

import (
	"math"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/record"
)

// Arrival is a record's time, place and size.
type Arrival struct {
	At        time.Time
	Partition int32
	// Leader groups partitions: when one batch leaves for a broker, the others for it go along.
	Leader int32
	// ValueBytes should include the headers. Null counts as 0.
	KeyBytes, ValueBytes int
}

// ReplayOptions are the settings to try. Zero is a value here, not a default.
type ReplayOptions struct {
	BatchSize int           // batch.size
	Linger    time.Duration // linger.ms
}

// ReplayResult is what [Replay] found.
type ReplayResult struct {
	// Batches are in the order in which they left. They have no topic and no offsets.
	Batches []BatchResult
	// MeanDelay and MaxDelay are how long records waited for their batch to leave.
	MeanDelay, MaxDelay time.Duration
	// Oversized counts the records that need a buffer larger than batch.size.
	Oversized int
}

// Replay returns how one producer with those settings would have
// batched the arrivals, which may come in any order. It runs the producer's own
// accumulator without compression, against brokers that answer at once.
func Replay(arrivals []Arrival, options ReplayOptions) ReplayResult {
	arrivals = slices.Clone(arrivals)
	slices.SortStableFunc(arrivals, func(a, b Arrival) int { return a.At.Compare(b.At) })
	config := DefaultConfig()
	config.BatchSize, config.Linger, config.BufferMemory = max(options.BatchSize, 0), max(options.Linger, 0), math.MaxInt
	config.Idempotence = IdempotenceOff
	r := replay{acc: newAccumulator(config, true, 0), queues: map[int32]*queue{}}
	for _, arrival := range arrivals {
		for !r.next.IsZero() && r.next.Before(arrival.At) {
			r.run(r.next)
		}
		r.add(arrival)
	}
	for !r.next.IsZero() {
		r.run(r.next)
	}
	r.MeanDelay = time.Duration(r.delay / float64(max(len(arrivals), 1)))
	return r.ReplayResult
}

type replay struct {
	ReplayResult
	acc    *accumulator
	queues map[int32]*queue
	zeros  []byte
	next   time.Time
	delay  float64
}

func (r *replay) add(arrival Arrival) {
	q := r.queues[arrival.Partition]
	if q == nil {
		q = &queue{TopicPartition: kafka.TopicPartition{Partition: arrival.Partition}, topic: new(topic), leader: max(arrival.Leader, 0)}
		r.queues[arrival.Partition] = q
		r.acc.node(q.leader).connected = true
	}
	key, value := max(arrival.KeyBytes, 0), max(arrival.ValueBytes, 0)
	r.zeros = slices.Grow(r.zeros, max(key, value))
	stored := record.Record{Timestamp: arrival.At.UnixMilli(), Key: r.zeros[:key], Value: r.zeros[:value]}
	if record.UpperBound(&stored) > r.acc.config.BatchSize {
		r.Oversized++
	}
	if r.acc.add(&placement{queue: q, fits: q.tail().fits(&stored)}, &stored, 0, arrival.At) {
		r.run(arrival.At)
	}
}

// run sends all that can go at that moment.
func (r *replay) run(now time.Time) {
	todo := r.acc.step(now)
	for ; len(todo.requests) > 0; todo = r.acc.step(now) {
		for _, req := range todo.requests {
			req.node.writing = false
			r.acc.completeRequest(req, func(*batch) attemptResult { return attemptResult{offset: NoOffset} }, now)
		}
	}
	for _, b := range r.acc.unreported {
		r.Batches = append(r.Batches, b.result)
		r.MaxDelay = max(r.MaxDelay, now.Sub(b.created))
		for _, note := range b.infos {
			r.delay += float64(now.Sub(b.created) - note.after)
		}
	}
	r.acc.release(len(r.acc.unreported))
	r.next = todo.next
}
