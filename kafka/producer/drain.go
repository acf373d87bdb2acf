package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/record"
)

// slowAfter is how long a broker may keep batches waiting before the producer asks, at that
// pace, whether it still leads them. A frozen broker closes no connection, so nothing else would tell.
const slowAfter = time.Second

var errNoZstd = errors.New("zstd needs Kafka 2.1 or later: choose another compression.type")

// node is the accumulator's view of one broker and the connection to it.
type node struct {
	broker         kafka.Broker
	unlisted       bool // the metadata no longer lists it
	link           retryTask
	connected      bool
	lacksZstd      bool // it would reject zstd with only UNKNOWN_SERVER_ERROR
	writing        bool
	requests       []*request // unanswered, oldest first
	throttledUntil time.Time  // the broker's quota asks for silence until then
	rotation       int

	// These last for one step: the batches that could be sent, and whether one of them has a reason to be.
	candidates    []*batch
	hasReadyBatch bool
	connectEarly  bool // batches wait for the producer id, which takes as many round trips as a connection
}

// request is one Produce request, with at most one batch for each partition.
type request struct {
	node    *node
	batches []*batch
	acks    Acks
	timeout time.Duration
	made    time.Time
	begun   bool // some of it may have left
}

// plan is the work that the network should do now.
type plan struct {
	requests        []*request
	connect         []*node
	overdue         []*node // their oldest request has timed out
	replacedLeaders []*node // they are slow, and others have taken over what they hold
	needsMetadata   bool
	slow            bool      // batches wait for a broker that may no longer lead them
	producerIDFrom  []*node   // brokers to ask, if a producer id is needed
	next            time.Time // when to plan again even if nothing happens; zero for never
}

func (p *plan) wakeAt(t time.Time) {
	if p.next.IsZero() || t.Before(p.next) {
		p.next = t
	}
}

func (a *accumulator) node(id int32) *node {
	if a.nodes[id] == nil {
		a.nodes[id] = &node{broker: kafka.Broker{ID: id}}
		a.nodeList = append(a.nodeList, a.nodes[id])
	}
	return a.nodes[id]
}

// step expires what is too old, and drains what can go.
func (a *accumulator) step(now time.Time) (todo plan) {
	a.active = slices.DeleteFunc(a.active, func(q *queue) bool {
		a.expire(q, now)
		a.restartSequence(q, now)
		q.listed = len(q.batches) > 0
		return !q.listed
	})
	for _, q := range a.active {
		a.planQueue(q, &todo, now)
	}
	for _, n := range a.nodeList {
		if (n.hasReadyBatch || n.connectEarly) && !n.connected {
			todo.connect = append(todo.connect, n)
			todo.slow = todo.slow || n.link.running
		} else if n.hasReadyBatch && a.nodeState(n, now) == StateReady {
			todo.requests = append(todo.requests, a.drain(n, now))
		}
		clear(n.candidates)
		n.candidates, n.hasReadyBatch, n.connectEarly = n.candidates[:0], false, false
		todo.checkInFlight(n, now)
	}
	return todo
}

// checkInFlight decides what to do about n's oldest unanswered request: wait, check whether n is still the leader, or
// close the connection because the request has timed out or n has been replaced.
func (p *plan) checkInFlight(n *node, now time.Time) {
	if n.throttledUntil.After(now) {
		p.wakeAt(n.throttledUntil)
	}
	if !n.connected || len(n.requests) == 0 {
		return
	}
	oldest := n.requests[0]
	switch waited := now.Sub(oldest.made); {
	case waited >= oldest.timeout:
		p.overdue = append(p.overdue, n)
	case waited < slowAfter:
		p.wakeAt(oldest.made.Add(min(slowAfter, oldest.timeout)))
	case n.replaced():
		p.replacedLeaders = append(p.replacedLeaders, n)
	default:
		p.slow = true
		p.wakeAt(oldest.made.Add(oldest.timeout))
	}
}

// replaced reports that n has left the cluster, and that a batch in flight to it has a new leader. A broker that is
// still in the cluster keeps its connection: closing it would leave the outcome of all its batches unknown.
func (n *node) replaced() bool {
	return n.unlisted && slices.ContainsFunc(n.requests, func(req *request) bool {
		return slices.ContainsFunc(req.batches, func(b *batch) bool {
			return b.queue.leader != n.broker.ID && b.queue.leader != kafka.NoBroker
		})
	})
}

func (a *accumulator) expiry(b *batch) time.Time { return b.created.Add(a.config.deliveryTimeout()) }

func (a *accumulator) expire(q *queue, now time.Time) {
	for len(q.batches) > 0 && !now.Before(a.expiry(q.batches[0])) {
		a.abandonStuck(q.batches[0], fmt.Errorf("%w (%s)", ErrExpired, a.config.deliveryTimeout()), now)
	}
}

// planQueue makes q's next batch a candidate for its leader's next request, or adds what it waits for to the plan.
func (a *accumulator) planQueue(q *queue, todo *plan, now time.Time) {
	todo.wakeAt(a.expiry(q.batches[0]))
	b := q.next()
	if b == nil {
		return
	}
	switch a.queueState(b, now) {
	case StateNoLeader:
		todo.needsMetadata = true
	case StateNoProducerID:
		todo.producerIDFrom = append(todo.producerIDFrom, a.nodes[q.leader])
		a.nodes[q.leader].connectEarly = true
	case StateBackingOff:
		todo.wakeAt(b.retryAt)
	case StateReady:
		n := a.nodes[q.leader]
		if n.connected && n.lacksZstd && a.config.Compression == record.Zstd {
			a.abandonWaiting(q, &kafka.BrokerError{Broker: n.broker, Err: errNoZstd}, now)
			return
		}
		ready := a.drainReason(b, now) != 0
		if ready || !a.keepsFilling(q) {
			n.candidates = append(n.candidates, b)
		}
		if ready {
			n.hasReadyBatch = true
		} else {
			todo.wakeAt(b.created.Add(a.linger(q)))
		}
	}
}

// keepsFilling reports that q's open batch should wait for more records, since its broker has work to do anyway.
// A batch holds its whole lease however little it has. In a crowded pool, sending it early would leave no memory for
// the next to fill up in, and batches would stay at a record or two from then on.
func (a *accumulator) keepsFilling(q *queue) bool {
	n := a.nodes[q.leader]
	return n != nil && len(n.requests) > 0 && a.crowded()
}

// linger is linger.ms, or for a batch that keeps filling, long enough to do that and too short to risk its expiry.
func (a *accumulator) linger(q *queue) time.Duration {
	if a.keepsFilling(q) {
		return max(a.config.Linger, a.config.RequestTimeout/100)
	}
	return a.config.Linger
}

// drainReason returns why b should be sent now, or 0 while it lingers.
func (a *accumulator) drainReason(b *batch, now time.Time) Reason {
	switch {
	case b.reason != 0:
		return b.reason
	case b.full():
		return ReasonFull
	case now.Sub(b.created) >= a.linger(b.queue):
		return ReasonLinger
	case b.id <= a.flushUpTo:
		return ReasonFlush
	case a.blocked > 0 && !a.keepsFilling(b.queue):
		return ReasonMemory
	}
	return 0
}

// drain takes n's candidates, lingering or not, up to max.request.size. The
// start rotates, so that no partition starves.
func (a *accumulator) drain(n *node, now time.Time) *request {
	req := &request{node: n, acks: a.config.Acks, timeout: a.config.RequestTimeout, made: now}
	size := 0
	for range n.candidates {
		b := n.candidates[n.rotation%len(n.candidates)]
		size += b.size()
		if size > a.config.MaxRequestSize && len(req.batches) > 0 {
			break
		}
		n.rotation++
		b.reason = a.drainReason(b, now)
		if b.reason == 0 {
			b.reason = ReasonAlong
		}
		if a.config.Idempotent() {
			b.queue.sequence.stamp(b, a.producerID)
		}
		b.closed, b.inFlight = true, true
		b.attempts++
		b.queue.inFlight++
		b.queue.sentTo = n.broker.ID
		req.batches = append(req.batches, b)
	}
	n.requests, n.writing = append(n.requests, req), true
	return req
}
