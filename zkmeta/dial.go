package zkmeta

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"kwhere/internal/config/tlscheck"
	"kwhere/internal/wait"
)

// headStart is how long a server has before the next one is tried as well.
const headStart = 250 * time.Millisecond

// connectAny returns a session with the first server that grants one. The
// session lasts no longer than ctx.
func (c *Client) connectAny(ctx context.Context) (*session, error) {
	attempts, cancel := context.WithTimeoutCause(ctx, c.config.Timeout, c.config.errSilent())
	defer cancel()
	servers := c.ensemble.Servers
	stagger := min(headStart, c.config.Timeout/time.Duration(2*len(servers)))
	winner := make(chan *session, 1)
	failures := make([]string, len(servers))
	finished := make(chan struct{}, len(servers))
	for turn, i := range rand.Perm(len(servers)) {
		c.running.Go(func() {
			defer func() { finished <- struct{}{} }()
			wait.Sleep(attempts, time.Duration(turn)*stagger)
			s, err := c.connect(ctx, attempts, servers[i])
			if err != nil {
				failures[i] = servers[i] + ": " + err.Error()
				return
			}
			select {
			case winner <- s:
				cancel()
			default:
				s.end(ErrClosed)
			}
		})
	}
	for range servers {
		<-finished
	}
	select {
	case s := <-winner:
		return s, nil
	default:
		return nil, fmt.Errorf("%w: %s", ErrUnreachable, strings.Join(failures, "; "))
	}
}

func (c Config) errSilent() error { return fmt.Errorf("no answer within %s", c.Timeout) }

// dial opens the connection, with TLS if that is asked for.
func (c Config) dial(ctx context.Context, server string) (net.Conn, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	socket, err := c.Dial(ctx, "tcp", server)
	if op := new(net.OpError); errors.As(err, &op) {
		return nil, op.Err // the caller names the address
	}
	if err != nil || c.TLS == nil {
		return socket, err
	}
	secured := tls.Client(socket, tlscheck.For(c.TLS, server))
	if err := secured.HandshakeContext(ctx); err != nil {
		socket.Close()
		if invalid := new(tls.CertificateVerificationError); errors.As(err, &invalid) {
			return nil, err
		}
		return nil, fmt.Errorf("TLS handshake: %w; check that this is the secureClientPort", err)
	}
	return secured, nil
}
