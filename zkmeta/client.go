// Package zkmeta reads, watches and decodes the znodes in which Kafka, up to
// version 3.9, keeps its metadata. It never writes, and it masks secrets before
// they reach the caller.
package zkmeta

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kwhere/internal/wait"
)

// Errors that calls wrap. Test for them with errors.Is.
var (
	ErrUnreachable = errors.New("ZooKeeper is unreachable")
	ErrClosed      = errors.New("the ZooKeeper client is closed")
	ErrNotFound    = errors.New("not found in ZooKeeper")
	ErrDenied      = errors.New("ZooKeeper denies reading")
	ErrUndecodable = errors.New("cannot decode")
	ErrBadName     = errors.New("not a valid znode name")
)

const (
	defaultTimeout = 10 * time.Second
	minBackoff     = 100 * time.Millisecond
	maxBackoff     = 2 * time.Second
)

// Config says how to reach ZooKeeper. Only Connect is required.
type Config struct {
	// Connect is "host:port,host:port/chroot", as in zookeeper.connect.
	Connect string
	// Timeout bounds an attempt to connect, and each request. The default is 10 s.
	Timeout time.Duration
	// Digest is "user:password", for ZooKeeper's digest authentication.
	Digest string
	// TLS, if set, secures the connection. The server name defaults to each host's.
	TLS *tls.Config
	// Dial, if set, opens connections in place of a net.Dialer.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
}

// Client is a read-only connection to ZooKeeper, safe for concurrent use.
type Client struct {
	config    Config
	ensemble  Ensemble
	chroot    atomic.Pointer[string] // nil until Kafka has been found
	connState atomic.Pointer[connState]
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// connState is the state of the connection: up (session is set), failed (err is set), or being made (neither is).
type connState struct {
	session  *session
	err      error
	replaced chan struct{}
}

// Open checks config and returns at once. The client connects in the
// background, and reconnects until Close.
func Open(config Config) (*Client, error) {
	ensemble, err := ParseConnect(config.Connect)
	if err != nil {
		return nil, err
	}
	if config.Digest != "" && !strings.Contains(config.Digest, ":") {
		return nil, errors.New("the ZooKeeper digest must be user:password")
	}
	config.Timeout = cmp.Or(max(config.Timeout, 0), defaultTimeout)
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{config: config, ensemble: ensemble, stop: stop}
	c.connState.Store(&connState{replaced: make(chan struct{})})
	c.running.Go(func() { c.stayConnected(ctx) })
	return c, nil
}

// Close ends the session and waits for the client's goroutines. Calls in
// progress, and later ones, fail with ErrClosed.
func (c *Client) Close() {
	c.stop()
	c.running.Wait()
}

// stayConnected starts a new session for every connection, which costs a reader nothing. An expired session then needs
// no special handling. Nor does a rebuilt ensemble, which would refuse a client that has seen a later zxid.
func (c *Client) stayConnected(ctx context.Context) {
	defer c.publish(nil, ErrClosed)
	backoff := wait.Backoff{Min: minBackoff, Max: maxBackoff}
	for failures := 1; ; failures++ {
		if s, err := c.connectAny(ctx); err == nil {
			began := time.Now()
			c.publish(s, nil)
			<-s.ctx.Done()
			c.publish(nil, nil)
			if time.Since(began) > maxBackoff {
				failures = 1
			}
		} else if ctx.Err() == nil {
			c.publish(nil, err)
		}
		if !wait.Sleep(ctx, backoff.Delay(failures)) {
			return
		}
	}
}

func (c *Client) publish(s *session, err error) {
	close(c.connState.Swap(&connState{session: s, err: err, replaced: make(chan struct{})}).replaced)
}

// session waits for a first attempt to connect, but fails at once after one
// has failed: callers should not queue behind a ZooKeeper that is down.
func (c *Client) session(ctx context.Context) (*session, error) {
	for {
		l := c.connState.Load()
		if l.err != nil || l.session != nil && l.session.ctx.Err() == nil {
			return l.session, l.err
		}
		select {
		case <-l.replaced:
		case <-ctx.Done():
			return nil, fmt.Errorf("connect to ZooKeeper at %s: %w", c.ensemble, ctx.Err())
		}
	}
}
