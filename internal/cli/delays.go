package cli

import (
	"sync"
	"sync/atomic"
	"time"

	"kwhere/kafka"
)

const (
	delayPoll = 100 * time.Millisecond
	// brokerIDWait is how long a note waits for the id of a broker that throttles before its id is known.
	brokerIDWait = 1500 * time.Millisecond
	// delayExpiry is how long a delay must be over before it is noted again.
	delayExpiry = time.Minute
	// maxDelayNotes keeps a large cluster from filling the terminal with a note for each broker.
	maxDelayNotes = 3
)

// delayNotes reports each broker that keeps the command waiting, so that a wait never looks like a hang.
type delayNotes struct {
	client  *kafka.Client
	streams Streams
	// console is set once a command draws a progress line, which notes must keep clear of.
	console atomic.Pointer[console]
	seen    map[delayKey]*delayState

	done    chan struct{}
	running sync.WaitGroup
}

type delayKey struct {
	addr  string
	cause kafka.DelayCause
}

type delayState struct {
	first, last time.Time
	noted       bool
}

// watchDelays notes delays on standard error until stop is called.
func watchDelays(client *kafka.Client, streams Streams) *delayNotes {
	n := &delayNotes{client: client, streams: streams, seen: map[delayKey]*delayState{}, done: make(chan struct{})}
	n.running.Go(func() {
		for {
			select {
			case <-time.After(delayPoll):
				n.poll(brokerIDWait)
			case <-n.done:
				n.poll(0)
				return
			}
		}
	})
	return n
}

func (n *delayNotes) stop() {
	close(n.done)
	n.running.Wait()
}

func (n *delayNotes) note(delay kafka.Delay) {
	out := env{Streams: n.streams}
	if console := n.console.Load(); console != nil {
		out.Streams = console.streams()
	}
	out.notef("%s", delay)
}

// poll notes each current delay once, up to maxDelayNotes at a time. It gives a broker whose id is not known yet idWait to
// identify itself.
func (n *delayNotes) poll(idWait time.Duration) {
	now, noted := time.Now(), 0
	for key, state := range n.seen {
		if now.Sub(state.last) > delayExpiry {
			delete(n.seen, key)
		} else if state.noted {
			noted++
		}
	}
	for _, delay := range n.client.Delays() {
		key := delayKey{delay.Addr, delay.Cause}
		if n.seen[key] == nil {
			n.seen[key] = &delayState{first: now}
		}
		state := n.seen[key]
		state.last = now
		if !state.noted && noted < maxDelayNotes && (delay.Broker != kafka.NoBroker || now.Sub(state.first) >= idWait) {
			n.note(delay)
			state.noted = true
			noted++
		}
	}
}

// newConsole returns a console whose progress line starts with whatever holds the command up.
func (e *env) newConsole() *console {
	c := newConsole(e.Streams)
	if e.delays != nil {
		c.delays = e.delays.client.Delays
		e.delays.console.Store(c)
	}
	return c
}
