package producer

import (
	"cmp"
	"time"

	"kwhere/kafka"
)

// State is what a batch is doing, or what keeps it from leaving.
type State uint8

// The states.
const (
	Ready        State = iota // about to leave
	Lingering                 // open, and waiting to fill
	InFlight                  // sent, and not yet answered
	Behind                    // an earlier batch of its partition goes first
	Held                      // see [Producer.Hold]
	NoLeader                  // the partition is offline or gone
	NoProducerID              // idempotence waits for its id
	BackingOff                // an attempt failed, and the next is not due yet
	Connecting                // there is no connection to the leader
	Throttled                 // the broker's quota asks for a pause
	WindowFull                // max.in.flight.requests.per.connection are unanswered
)

func (s State) String() string {
	return [...]string{
		"ready", "lingering", "in flight", "behind an earlier one", "held", "without a leader", "waiting for a producer id",
		"waiting to retry", "waiting for a connection", "throttled", "waiting for a request slot",
	}[s]
}

// state returns b's state, and the error behind it if there is one.
func (a *accumulator) state(b *batch, now time.Time) (State, error) {
	q := b.queue
	state := InFlight
	if !b.inFlight {
		state = a.queueState(b, now)
	}
	if state == Ready {
		switch {
		case a.urge(b, now) == 0:
			state = Lingering
		case b != q.next():
			state = Behind
		default:
			state = a.nodeState(a.nodes[q.leader], now)
		}
	}
	switch state {
	case NoLeader:
		return state, cmp.Or(q.missing, a.metadata.err, b.err)
	case NoProducerID:
		return state, a.naming.err
	case Connecting:
		return state, cmp.Or(a.nodes[q.leader].link.err, b.err)
	}
	return state, b.err
}

// queueState returns what keeps b back on its partition's side, or Ready.
func (a *accumulator) queueState(b *batch, now time.Time) State {
	q, idempotent := b.queue, a.config.Idempotent()
	switch {
	case a.held && b.id > a.flushUpTo:
		return Held
	case q.leader == kafka.NoBroker:
		return NoLeader
	case idempotent && !a.identity.valid:
		return NoProducerID
	case b.retryAt.After(now):
		return BackingOff
	case q.inFlight > 0 && (q.sentTo != q.leader || idempotent && !q.sequence.mayPipeline(b)):
		return Behind
	}
	return Ready
}

// nodeState returns what keeps a request from leaving for n, or Ready.
func (a *accumulator) nodeState(n *node, now time.Time) State {
	switch {
	case !n.connected:
		return Connecting
	case n.throttled.After(now):
		return Throttled
	case n.writing || len(n.requests) >= a.config.MaxInFlight:
		return WindowFull
	}
	return Ready
}
