package wire

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/apiversions"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// endpoint is one address, with a Transport of its own: when one connection
// breaks, its idle siblings are most likely dead too and can go with it.
type endpoint struct {
	pool      *Pool
	addr      string
	transport *kafkago.Transport
	versions  atomic.Pointer[versions]
	liveness  liveness
	lookups   lookups
}

func newEndpoint(pool *Pool, addr string, socket Socket) *endpoint {
	e := &endpoint{pool: pool, addr: addr}
	e.transport = &kafkago.Transport{
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return e.connect(ctx, network, socket)
		},
		DialTimeout: pool.config.Timeout,
		ClientID:    pool.config.ClientID,
		Context:     pool.ctx,
		// The Transport keeps a metadata cache that we never read. Empty, not nil, asks for no topics.
		MetadataTopics: []string{},
		// It refreshes at a random time within this, without renewing the connection's session first.
		MetadataTTL: 24 * time.Hour,
	}
	return e
}

// reset forgets the connections, and the versions: the broker may come back as another release.
func (e *endpoint) reset() {
	e.versions.Store(nil)
	e.transport.CloseIdleConnections()
}

// rawExchange is a kafka-go message whose whole exchange is a function of ours. The
// RawExchanger hook that allows this is documented for SASL only, which is why
// kafka-go's version is pinned.
type rawExchange func(*protocol.Conn) error

// ApiKey is none of Kafka's.
func (rawExchange) ApiKey() protocol.ApiKey { return -1 } //nolint:revive // kafka-go's name

func (rawExchange) Required(map[protocol.ApiKey]int16) bool { return true }

func (l rawExchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	return l, l(conn.(*protocol.Conn)) // after an error the Transport closes the connection
}

// withConn calls use with an authenticated connection that nothing else is using. When ctx ends, the connection is
// closed. use has always returned by the time that withConn does.
func (e *endpoint) withConn(ctx context.Context, use func(*Conn) error) error {
	if e.pool.ctx.Err() != nil {
		return net.ErrClosed
	}
	var running sync.Mutex
	_, err := e.transport.RoundTrip(ctx, kafkago.TCP(e.addr), rawExchange(func(raw *protocol.Conn) error {
		running.Lock()
		defer running.Unlock()
		if err := ctx.Err(); err != nil {
			return err
		}
		keep := context.AfterFunc(ctx, func() { _ = raw.Close() })
		err := e.lend(ctx, raw, use)
		if !keep() {
			return ctx.Err()
		}
		return err
	}))
	running.Lock()
	defer running.Unlock()
	if e.pool.ctx.Err() != nil {
		e.reset() // Close may have come before this call made its pool
	}
	if errors.Is(err, errThrottled) {
		return nil
	}
	return err
}

// lend renews the connection's session and learns the broker's versions, where needed, and then calls use.
func (e *endpoint) lend(ctx context.Context, raw *protocol.Conn, use func(*Conn) error) error {
	conn := &Conn{raw: raw, endpoint: e, versions: renewalVersions}
	if err := conn.Renew(ctx, conn.roundTrip); err != nil {
		return err
	}
	known := e.versions.Load()
	if known == nil {
		offered, err := conn.session().offered()
		if err != nil {
			return err
		}
		known = &offered
		e.versions.Store(known)
	}
	conn.versions = *known
	conn.longThrottled.Store(false) // use waits out a throttle of the setup
	err := use(conn)
	if err == nil && conn.longThrottled.Load() {
		return errThrottled
	}
	return err
}

// noteGreeting keeps what is read from a connection, up to the end of its first reply.
func (s *session) noteGreeting(read []byte) {
	if len(s.greeting) < 4 || len(s.greeting) < 4+int(binary.BigEndian.Uint32(s.greeting)) {
		s.greeting = append(s.greeting, read...)
	}
}

// offered reads the greeting, which kafka-go has accepted as a reply to ApiVersions v0.
func (s *session) offered() (versions, error) {
	const sizeAndCorrelationID = 8
	var reply kmsg.ApiVersionsResponse
	if err := reply.ReadFrom(s.greeting[min(sizeAndCorrelationID, len(s.greeting)):]); err != nil {
		return nil, fmt.Errorf("the ApiVersions reply is malformed: %w", err)
	}
	offered := versions{}
	for _, key := range reply.ApiKeys {
		offered[kmsg.Key(key.ApiKey)] = [2]int16{key.MinVersion, key.MaxVersion}
	}
	return offered, nil
}

func (c *Conn) askVersions() (versions, error) {
	message, err := c.kafkaGoRoundTrip(new(apiversions.Request))
	if err != nil {
		return nil, err
	}
	reply := message.(*apiversions.Response)
	if reply.ErrorCode != 0 {
		return nil, kafkago.Error(reply.ErrorCode)
	}
	offered := versions{}
	for _, key := range reply.ApiKeys {
		offered[kmsg.Key(key.ApiKey)] = [2]int16{key.MinVersion, key.MaxVersion}
	}
	return offered, nil
}
