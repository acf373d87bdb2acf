// Package producer writes records to Kafka the way the Java client does, and lets a program watch it happen.
//
// [Producer.Send] routes a record and copies it into its partition's last batch. Batches take their memory from a pool.
// A sender drains them by broker, with several requests in flight on each connection, and retries in order. Every
// accepted record ends exactly once, with a [Status] given to [Hooks]: [StatusAcked], [StatusSent], or else
// [StatusFailed] or [StatusUnknown] with [Result.Err]. [Config.Set] takes the Java client's settings by name.
//
// [Producer.Snapshot] shows the queues, and [Replay] simulates the batching without a cluster. The producer never
// creates a topic.
package producer

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
	"kwhere/kafka/internal/wire"
)

// Producer is safe for concurrent use. It must be closed, before its client.
type Producer struct {
	client *kafka.Client
	hooks  Hooks

	ctx      context.Context // ends when sending stops
	stop     context.CancelFunc
	network  sync.WaitGroup
	wake     chan struct{} // asks for a new plan
	ended    chan struct{} // says that there are results; closed after the last
	finished chan struct{} // closed once they are all reported
	stopping sync.Once

	mu       sync.Mutex
	acc      *accumulator
	links    map[*node]*link
	waiters  []*int        // sends that wait for memory, first come first served
	changed  chan struct{} // see await
	flushes  int
	changing bool // Reconfigure is flushing
	closed   bool
}

// New starts a producer, which connects on first use. It fails if the settings
// are not valid, and with [kafka.ErrReadOnly] on a read-only client.
func New(client *kafka.Client, config Config, hooks Hooks) (*Producer, error) {
	if err := config.Validate(); err != nil {
		return nil, err
	}
	if err := wire.Of(client).Permit(kmsg.Produce); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &Producer{
		client: client, hooks: hooks, ctx: ctx, stop: stop,
		wake: make(chan struct{}, 1), ended: make(chan struct{}, 1), finished: make(chan struct{}),
		acc:   newAccumulator(config, hooks.Record != nil, rand.Uint64()),
		links: map[*node]*link{},
	}
	p.network.Go(p.schedule)
	go p.report()
	return p, nil
}

// Hold stops batches from leaving until [Producer.Release]. They still fill
// and expire, and a flush still sends those that it finds.
func (p *Producer) Hold() { p.update(func() { p.acc.held = true }) }

// Release undoes [Producer.Hold].
func (p *Producer) Release() { p.update(func() { p.acc.held = false }) }

// Flush sends every batch now, and waits until each record accepted so far has
// ended and been reported. Its only error is ctx's: see the results for the rest.
func (p *Producer) Flush(ctx context.Context) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.flush(ctx)
}

func (p *Producer) flush(ctx context.Context) (err error) {
	upTo := p.acc.lastBatch
	p.acc.flushUpTo = upTo
	p.flushes++
	signal(p.wake)
	for err == nil && !p.acc.reported(upTo) {
		err = p.await(ctx)
	}
	p.flushes--
	if p.flushes == 0 {
		p.acc.flushUpTo = 0
	}
	return err
}

// Config returns the settings in effect.
func (p *Producer) Config() Config {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.acc.config
}

// Reconfigure flushes under the old settings and then takes the new ones.
// Sends wait meanwhile. After an error the old settings stay.
func (p *Producer) Reconfigure(ctx context.Context, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.changing {
		if err := p.await(ctx); err != nil {
			return err
		}
	}
	if p.closed {
		return ErrClosed
	}
	p.changing = true
	defer func() {
		p.changing = false
		p.broadcast()
	}()
	if err := p.flush(ctx); err != nil {
		return err
	}
	if old := p.acc.config; old.SendBuffer != config.SendBuffer || old.ReceiveBuffer != config.ReceiveBuffer {
		for n := range p.links {
			p.hangUp(n, errReconnect)
		}
	}
	p.acc.configure(config)
	signal(p.wake)
	return nil
}

// Close refuses further records, flushes, and stops. If ctx ends first, it
// goes on as [Producer.Abort] and returns ctx's error.
func (p *Producer) Close(ctx context.Context) error {
	p.update(p.markClosed)
	defer p.Abort()
	return p.Flush(ctx)
}

// Abort stops without a flush. Records that have not ended are reported as
// [StatusFailed], or as [StatusUnknown] if they may have been written, before it returns.
func (p *Producer) Abort() {
	p.stopping.Do(func() {
		p.update(p.markClosed)
		p.stop()
		p.network.Wait()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.acc.abandonAll(ErrClosed, time.Now())
		close(p.ended)
	})
	<-p.finished
}

func (p *Producer) markClosed() {
	p.closed = true
	p.broadcast()
}

// report hands ended batches to the hooks, and then frees their memory.
func (p *Producer) report() {
	defer close(p.finished)
	for open := true; open; {
		_, open = <-p.ended
		p.mu.Lock()
		batches := p.acc.unreported // only appended to, until release
		p.mu.Unlock()
		for _, b := range batches {
			p.hooks.report(b)
		}
		p.mu.Lock()
		p.acc.release(len(batches))
		p.broadcast()
		p.mu.Unlock()
	}
}

// update changes the state under the lock, and has the sender look again.
func (p *Producer) update(change func()) {
	p.mu.Lock()
	change()
	p.mu.Unlock()
	signal(p.wake)
}

// await gives up the lock until the next announce. It is a sync.Cond that heeds a context.
func (p *Producer) await(ctx context.Context) error {
	if p.changed == nil {
		p.changed = make(chan struct{})
	}
	changed := p.changed
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Producer) broadcast() {
	if p.changed != nil {
		close(p.changed)
		p.changed = nil
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
