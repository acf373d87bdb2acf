package zkmeta

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

const (
	// maxReply holds the names of a few hundred thousand topics.
	maxReply = 64 << 20
	// The session timeout also sets how soon a silent server is given up: after
	// two thirds of it.
	minSessionTimeout = 3 * time.Second
	maxSessionTimeout = 18 * time.Second
)

// session is one ZooKeeper session on one connection. Once it has ended it is
// never used again.
type session struct {
	server  string
	config  Config
	conn    *zk.Conn
	ctx     context.Context
	end     context.CancelCauseFunc
	granted chan struct{}
	watches watches
}

// connect starts a session that ends with client at the latest. The attempt
// itself ends with attempt.
func (c *Client) connect(client, attempt context.Context, server string) (*session, error) {
	s := &session{server: server, config: c.config, granted: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(client)
	socket, err := c.config.dial(attempt, server)
	if err == nil {
		err = s.start(socket, &c.running)
	}
	if err == nil {
		err = s.awaitGrant(attempt)
	}
	if err != nil {
		if attempt.Err() != nil {
			err = context.Cause(attempt)
		}
		s.end(err)
		return nil, err
	}
	return s, nil
}

func (s *session) start(socket net.Conn, owner *sync.WaitGroup) error {
	hooks := &libraryHooks{session: s, socket: guard(socket)}
	conn, events, err := zk.Connect([]string{s.server}, min(max(s.config.Timeout, minSessionTimeout), maxSessionTimeout),
		zk.WithDialer(hooks.dial), zk.WithHostProvider(hooks), zk.WithEventCallback(hooks.event),
		zk.WithLogger(hooks), zk.WithLogInfo(false), zk.WithMaxBufferSize(maxReply))
	if err != nil {
		socket.Close()
		return err
	}
	s.conn = conn
	owner.Go(func() {
		<-s.ctx.Done()
		if conn.State() != zk.StateHasSession {
			socket.Close() // there is no session to close on the server
		}
		conn.Close()
		socket.Close()
		for range events { // closed when the library's goroutine returns
		}
	})
	return nil
}

func (s *session) awaitGrant(ctx context.Context) error {
	select {
	case <-s.granted:
	case <-s.ctx.Done():
		return context.Cause(s.ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
	if s.config.Digest == "" {
		return nil
	}
	_, err := s.request(ctx, func() (*znode, error) { return nil, s.conn.AddAuth("digest", []byte(s.config.Digest)) })
	if err != nil {
		return fmt.Errorf("digest authentication: %w", err)
	}
	return nil
}

// request gives a call of the zk library, which knows no contexts, a context
// and a timeout. An abandoned call returns when the session ends, if not sooner.
func (s *session) request(ctx context.Context, call func() (*znode, error)) (*znode, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	var node *znode
	answered := make(chan error, 1)
	go func() {
		var err error
		node, err = call()
		answered <- err
	}()
	timeout := time.NewTimer(s.config.Timeout)
	defer timeout.Stop()
	select {
	case err := <-answered:
		if !endsSession(err) {
			return node, err
		}
		s.end(errConnectionLost)
	case <-timeout.C:
		s.end(s.config.errSilent())
	case <-s.ctx.Done():
	case <-ctx.Done():
		return nil, fmt.Errorf("read from ZooKeeper at %s: %w", s.server, ctx.Err())
	}
	return nil, s.whyEnded()
}

var errConnectionLost = errors.New("the connection was lost")

func endsSession(err error) bool {
	var network net.Error
	return errors.Is(err, zk.ErrConnectionClosed) || errors.Is(err, zk.ErrClosing) || errors.Is(err, zk.ErrNoServer) ||
		errors.Is(err, zk.ErrSessionExpired) || errors.Is(err, zk.ErrSessionMoved) || errors.As(err, &network)
}

func (s *session) whyEnded() error {
	cause := context.Cause(s.ctx)
	if errors.Is(cause, context.Canceled) {
		return ErrClosed
	}
	return fmt.Errorf("%w: %s: %w", ErrUnreachable, s.server, cause)
}

// libraryHooks hands the zk library one connection and keeps it from making
// another. It is also the library's host provider and logger.
type libraryHooks struct {
	session *session
	socket  net.Conn // nil once handed over
}

func (h *libraryHooks) dial(_, _ string, _ time.Duration) (net.Conn, error) {
	socket := h.socket
	h.socket = nil
	if socket == nil {
		return nil, errConnectionLost
	}
	return socket, nil
}

func (h *libraryHooks) Init([]string) error { return nil }
func (h *libraryHooks) Len() int            { return 1 }
func (h *libraryHooks) Connected()          { close(h.session.granted) }

func (h *libraryHooks) Next() (server string, pauseFirst bool) {
	return h.session.server, h.socket == nil
}

// Printf ends the session: the library logs an error only when it gives up the
// connection, and tells the reason in no other way.
func (h *libraryHooks) Printf(_ string, args ...any) {
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			if h.session.wasGranted() {
				err = fmt.Errorf("%w (%w)", errConnectionLost, err)
			}
			h.session.end(err)
		}
	}
}

func (s *session) wasGranted() bool {
	select {
	case <-s.granted:
		return true
	default:
		return false
	}
}

func (h *libraryHooks) event(e zk.Event) {
	switch {
	case e.Type != zk.EventSession:
		h.session.watches.fire(e)
	case e.State == zk.StateDisconnected:
		h.session.end(errConnectionLost)
	}
}
