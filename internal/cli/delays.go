package cli

import (
	"sync"
	"time"

	"kwhere/kafka"
)

const (
	delayPoll = 100 * time.Millisecond
	// brokerIDWait is how long a note waits for the id of a broker that throttles before it has told who it is.
	brokerIDWait = 1500 * time.Millisecond
	// delayForgotten is how long a delay must be over before it is news again.
	delayForgotten = time.Minute
	// maxDelayNotes keeps a large cluster from filling the terminal with a note for each broker.
	maxDelayNotes = 3
)

// delayNotes tells of each broker that keeps the command waiting, so that a wait never looks like a hang.
type delayNotes struct {
	client *kafka.Client
	note   func(kafka.Delay)
	seen   map[delayKey]*delaySighting
}

type delayKey struct {
	addr  string
	cause kafka.DelayCause
}

type delaySighting struct {
	first, last time.Time
	told        bool
}

// watchDelays notes delays on standard error until stop is called.
func (e *env) watchDelays(client *kafka.Client) (stop func()) {
	notes := &delayNotes{client: client, seen: map[delayKey]*delaySighting{}, note: func(delay kafka.Delay) {
		out := e
		if console := e.console.Load(); console != nil {
			out = &env{Streams: console.streams()}
		}
		out.notef("%s", delay)
	}}
	done := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		for {
			select {
			case <-time.After(delayPoll):
				notes.look(brokerIDWait)
			case <-done:
				notes.look(0)
				return
			}
		}
	})
	return func() {
		close(done)
		running.Wait()
	}
}

func (n *delayNotes) look(idWait time.Duration) {
	now, told := time.Now(), 0
	for key, sighting := range n.seen {
		if now.Sub(sighting.last) > delayForgotten {
			delete(n.seen, key)
		} else if sighting.told {
			told++
		}
	}
	for _, delay := range n.client.Delays() {
		key := delayKey{delay.Addr, delay.Cause}
		if n.seen[key] == nil {
			n.seen[key] = &delaySighting{first: now}
		}
		sighting := n.seen[key]
		sighting.last = now
		if !sighting.told && told < maxDelayNotes && (delay.Broker != kafka.NoBroker || now.Sub(sighting.first) >= idWait) {
			n.note(delay)
			sighting.told = true
			told++
		}
	}
}

// newConsole returns a console whose progress line starts with whatever holds the command up.
func (e *env) newConsole() *console {
	c := newConsole(e.Streams)
	if e.opened != nil {
		c.delays = e.opened.Kafka.Delays
	}
	e.console.Store(c)
	return c
}
