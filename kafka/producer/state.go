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
	StateReady        State = iota // about to leave
	StateLingering                 // open, and waiting to fill
	StateInFlight                  // sent, and not yet answered
	StateBehind                    // an earlier batch of its partition goes first
	StateHeld                      // see [Producer.Hold]
	StateNoLeader                  // the partition is offline or gone
	StateNoProducerID              // idempotence waits for its id
	StateBackingOff                // an attempt failed, and the next is not due yet
	StateConnecting                // there is no connection to the leader
	StateThrottled                 // the broker's quota asks for a pause
	StateWindowFull                // max.in.flight.requests.per.connection are unanswered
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
	state := StateInFlight
	if !b.inFlight {
		state = a.queueState(b, now)
	}
	if state == StateReady {
		switch {
		case a.drainReason(b, now) == 0:
			state = StateLingering
		case b != q.next():
			state = StateBehind
		default:
			state = a.nodeState(a.nodes[q.leader], now)
		}
	}
	switch state {
	case StateNoLeader:
		return state, cmp.Or(q.missing, a.metadata.err, b.err)
	case StateNoProducerID:
		return state, a.initProducerID.err
	case StateConnecting:
		return state, cmp.Or(a.nodes[q.leader].link.err, b.err)
	}
	return state, b.err
}

// queueState returns what keeps b back on its partition's side, or StateReady.
func (a *accumulator) queueState(b *batch, now time.Time) State {
	q, idempotent := b.queue, a.config.Idempotent()
	switch {
	case a.held && b.id > a.flushUpTo:
		return StateHeld
	case q.leader == kafka.NoBroker:
		return StateNoLeader
	case idempotent && !a.producerID.valid:
		return StateNoProducerID
	case b.retryAt.After(now):
		return StateBackingOff
	case q.inFlight > 0 && (q.sentTo != q.leader || idempotent && !q.sequence.mayPipeline(b)):
		return StateBehind
	}
	return StateReady
}

// nodeState returns what keeps a request from leaving for n, or StateReady.
func (a *accumulator) nodeState(n *node, now time.Time) State {
	switch {
	case !n.connected:
		return StateConnecting
	case n.throttledUntil.After(now):
		return StateThrottled
	case n.writing || len(n.requests) >= a.config.MaxInFlight:
		return StateWindowFull
	}
	return StateReady
}
