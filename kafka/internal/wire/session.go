package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrAuthentication says that a broker does not accept our credentials, or that we could get none.
var ErrAuthentication = errors.New("authentication failed")

// minRenewalInterval keeps to the broker's rule of one renewal a second at most.
const minRenewalInterval = 1100 * time.Millisecond

// renewalVersions are those of every broker that lets sessions expire. They serve where a broker's own
// are not at hand, since an expired session may not even ask for them.
var renewalVersions = versions{kmsg.SASLHandshake: {1, 1}, kmsg.SASLAuthenticate: {1, 1}}

// session is one connection's authentication. The SASL exchange is ours because the Transport's
// drops how long a session lasts, and which mechanisms a broker offers.
//
// It poses as the connection's local address, which is all that the Transport lets through.
type session struct {
	net.Addr
	renewAt time.Time // zero for never
	// greeting is the connection's first reply, which lists the broker's versions. kafka-go asks for it, and keeps it to itself.
	greeting []byte
}

// authenticate logs in on a new connection.
func (e *endpoint) authenticate(ctx context.Context, conn net.Conn) error {
	keep := context.AfterFunc(ctx, func() { conn.Close() })
	c := &Conn{raw: protocol.NewConn(conn, e.pool.config.ClientID), endpoint: e}
	offered, err := c.askVersions()
	if err == nil {
		c.versions = offered
		err = c.logIn(ctx, c.roundTrip)
	}
	if !keep() {
		return ctx.Err()
	}
	return err
}

// awaitCredentials gives a slow source of tokens its time before a request's own time starts,
// or the broker would be blamed for it.
func (p *Pool) awaitCredentials(ctx context.Context) error {
	source, slow := p.config.SASL.(interface{ Prepare(context.Context) error })
	if !slow {
		return nil
	}
	if err := source.Prepare(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrAuthentication, err)
	}
	return nil
}

// Renew logs in again if the session is near its end; a broker hangs up on any other request that
// comes after that. Whoever keeps a connection calls it before each Send. roundTrip must Send a
// request and return its reply, which comes after those that are pending.
func (c *Conn) Renew(ctx context.Context, roundTrip func(kmsg.Request) (kmsg.Response, error)) error {
	if !c.Expires() || time.Now().Before(c.session().renewAt) {
		return nil
	}
	return c.logIn(ctx, roundTrip)
}

// Expires reports whether the session has an end.
func (c *Conn) Expires() bool { return !c.session().renewAt.IsZero() }

func (c *Conn) session() *session { return c.raw.LocalAddr().(*session) }

func (c *Conn) roundTrip(req kmsg.Request) (kmsg.Response, error) {
	pending, err := c.Send(req)
	if err != nil {
		return nil, err
	}
	return c.Receive(pending, nil)
}

func (c *Conn) logIn(ctx context.Context, roundTrip func(kmsg.Request) (kmsg.Response, error)) error {
	mechanism := c.endpoint.pool.config.SASL
	host, _, _ := net.SplitHostPort(c.endpoint.addr)
	conversation, message, err := mechanism.Start(sasl.WithMetadata(ctx, &sasl.Metadata{Host: host}))
	if err != nil {
		return fmt.Errorf("%w: %w", ErrAuthentication, err)
	}
	if err := handshakeSASL(mechanism, roundTrip); err != nil {
		return err
	}
	for done := false; !done; {
		req := kmsg.NewPtrSASLAuthenticateRequest()
		req.SASLAuthBytes = message
		sent := time.Now()
		received, err := roundTrip(req)
		if errors.Is(err, io.EOF) { // how some servers say no
			return fmt.Errorf("%w with %s: the broker hung up on the credentials", ErrAuthentication, mechanism.Name())
		} else if err != nil {
			return err
		}
		reply := received.(*kmsg.SASLAuthenticateResponse)
		if reply.ErrorCode != 0 {
			return rejection(mechanism, reply, c.endpoint.pool.config.Advice.Login)
		}
		done, message, err = conversation.Next(ctx, reply.SASLAuthBytes)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrAuthentication, err)
		}
		c.session().renewAt = renewal(sent, reply.SessionLifetimeMillis)
	}
	return nil
}

// renewal leaves half of the session for requests that wait their turn at the broker.
// It goes by the wall clock, which also runs while a laptop sleeps.
func renewal(start time.Time, lifetimeMillis int64) time.Time {
	const maxLifetime = 24 * time.Hour
	if lifetimeMillis <= 0 {
		return time.Time{}
	}
	lifetime := time.Duration(min(lifetimeMillis, maxLifetime.Milliseconds())) * time.Millisecond
	return start.Round(0).Add(max(lifetime/2, minRenewalInterval))
}

// handshakeSASL names the mechanism. No credential is sent unless the broker agrees to it.
func handshakeSASL(mechanism sasl.Mechanism, roundTrip func(kmsg.Request) (kmsg.Response, error)) error {
	req := kmsg.NewPtrSASLHandshakeRequest()
	req.Mechanism = mechanism.Name()
	received, err := roundTrip(req)
	if err != nil {
		return err
	}
	switch reply := received.(*kmsg.SASLHandshakeResponse); reply.ErrorCode {
	case 0:
		return nil
	case kerr.UnsupportedSaslMechanism.Code:
		return fmt.Errorf("%w: the listener does not offer %s: set sasl.mechanism to %s",
			ErrAuthentication, req.Mechanism, strings.Join(reply.SupportedMechanisms, " or "))
	case kerr.IllegalSaslState.Code:
		return fmt.Errorf("%w: the listener does not use SASL: set security.protocol to PLAINTEXT or SSL, or use another port",
			ErrAuthentication)
	default:
		return fmt.Errorf("%w: %w", ErrAuthentication, kerr.ErrorForCode(reply.ErrorCode))
	}
}

func rejection(mechanism sasl.Mechanism, reply *kmsg.SASLAuthenticateResponse, advice string) error {
	why := kerr.TypedErrorForCode(reply.ErrorCode).Message
	if reply.ErrorMessage != nil {
		why = strings.TrimPrefix(*reply.ErrorMessage, "Authentication failed: ")
	}
	if advice != "" {
		why += "; " + advice
	}
	return fmt.Errorf("%w with %s: %s", ErrAuthentication, mechanism.Name(), why)
}
