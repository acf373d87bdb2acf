// Package wire sends Kafka requests to a chosen broker, over connections that
// kafka-go's Transport opens and pools.
//
// There are three ways in: [Do] for one kmsg request, [Pool.Client] for
// kafka-go's own calls, and [Pool.Borrow] for a connection to pipeline on. All
// three pass the same list of allowed requests, which is the whole of
// read-only mode. Sub-packages of kafka get a client's pool with [Of].
package wire

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/sasl"
)

// Config says how to reach brokers. Timeout must be positive.
type Config struct {
	ClientID string
	Timeout  time.Duration
	ReadOnly bool
	TLS      *tls.Config
	SASL     sasl.Mechanism
	Advice   Advice
	Dial     func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Advice is kafka.Advice: the program's own hints, which are added to errors.
type Advice struct{ Timeout, HostName, Login string }

// Pool holds the connections to one cluster. It is safe for concurrent use.
type Pool struct {
	config Config
	ctx    context.Context // ends at Close
	cancel context.CancelFunc

	becameReadOnly atomic.Bool

	throttles throttles

	mu        sync.Mutex
	endpoints map[string]*endpoint
}

// NewPool returns a pool that connects on first use.
func NewPool(config Config) *Pool {
	ctx, cancel := context.WithCancel(context.Background())
	return &Pool{config: config, ctx: ctx, cancel: cancel, endpoints: map[string]*endpoint{}}
}

// Close ends every connection, and with them the requests under way.
func (p *Pool) Close() {
	p.cancel()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.endpoints {
		e.reset()
	}
}

// ReadOnly reports whether changes are refused.
func (p *Pool) ReadOnly() bool { return p.config.ReadOnly || p.becameReadOnly.Load() }

// BecomeReadOnly refuses changes from now on.
func (p *Pool) BecomeReadOnly() { p.becameReadOnly.Store(true) }

// Timeout is the limit for one request.
func (p *Pool) Timeout() time.Duration { return p.config.Timeout }

// ClientID is the client id of every request.
func (p *Pool) ClientID() string { return p.config.ClientID }

func (p *Pool) endpoint(addr string) *endpoint {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.endpoints[addr]
	if e == nil {
		e = newEndpoint(p, addr, Socket{})
		p.endpoints[addr] = e
	}
	return e
}

// Handle is embedded in kafka.Client, so that its sub-packages can reach the
// pool without an exported method that everyone else could call too.
type Handle struct{ p *Pool }

// Handle returns the value to embed.
func (p *Pool) Handle() Handle { return Handle{p} }

func (h Handle) pool() *Pool { return h.p }

// Of returns the pool of a *kafka.Client.
func Of(client interface{ pool() *Pool }) *Pool { return client.pool() }
