package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"

	"kwhere/internal/config/tlscheck"
)

// Socket holds buffer sizes in bytes. Zero or less leaves the system's default.
type Socket struct {
	SendBuffer, ReceiveBuffer int
}

// NotKafkaError holds the first bytes of a reply that no broker would send.
type NotKafkaError struct {
	Greeting []byte
}

func (e *NotKafkaError) Error() string {
	const tlsAlert, tlsMajorVersion = 0x15, 0x03
	if e.Greeting[0] == tlsAlert && e.Greeting[1] == tlsMajorVersion {
		return "the port expects TLS: set security.protocol to SSL or SASL_SSL"
	}
	return fmt.Sprintf("the server is not a Kafka broker (its reply starts with %q): check the port", e.Greeting)
}

// connect returns a connection that is secured and authenticated.
func (e *endpoint) connect(ctx context.Context, network string, socket Socket) (net.Conn, error) {
	conn, err := e.pool.dial(ctx, network, e.addr, socket)
	if err != nil {
		return nil, err
	}
	conn.liveness = &e.liveness
	if e.pool.config.SASL == nil {
		return conn, nil
	}
	if err := e.authenticate(ctx, conn); err != nil {
		_ = conn.Close() // the login's error says more
		return nil, err
	}
	return conn, nil
}

// dial adds TLS itself, rather than leaving it to the Transport, so that the first reply of an HTTPS server is checked
// like any other.
func (p *Pool) dial(ctx context.Context, network, addr string, socket Socket) (*checkedConn, error) {
	if err := p.ctx.Err(); err != nil {
		return nil, net.ErrClosed
	}
	dial := p.config.Dial
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	conn, err := dial(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	raw := conn
	err = socket.apply(raw)
	if err == nil && p.config.TLS != nil {
		conn, err = p.handshake(ctx, raw, addr)
	}
	if err != nil {
		raw.Close()
		return nil, err
	}
	release := context.AfterFunc(p.ctx, func() { raw.Close() })
	return &checkedConn{Conn: conn, session: session{Addr: conn.LocalAddr()}, release: release}, nil
}

func (s Socket) apply(conn net.Conn) error {
	tcp, ok := conn.(*net.TCPConn)
	if !ok {
		return nil
	}
	var sendErr, receiveErr error
	if s.SendBuffer > 0 {
		sendErr = tcp.SetWriteBuffer(s.SendBuffer)
	}
	if s.ReceiveBuffer > 0 {
		receiveErr = tcp.SetReadBuffer(s.ReceiveBuffer)
	}
	return errors.Join(sendErr, receiveErr)
}

func (p *Pool) handshake(ctx context.Context, conn net.Conn, addr string) (net.Conn, error) {
	secured := tls.Client(conn, tlscheck.For(p.config.TLS, addr))
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, fmt.Errorf("TLS handshake: %w%s", err, p.handshakeAdvice(err))
	}
	return secured, nil
}

func (p *Pool) handshakeAdvice(err error) string {
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)):
		return "; set ssl.truststore.location to that authority's certificate"
	case errors.As(err, new(x509.HostnameError)):
		return "; use a name that it has" + inParentheses(p.config.Advice.HostName)
	case isBroken(err), errors.As(err, new(tls.RecordHeaderError)):
		return "; if the port has no TLS, set security.protocol to PLAINTEXT or SASL_PLAINTEXT"
	}
	return ""
}

func inParentheses(advice string) string {
	if advice == "" {
		return ""
	}
	return " (" + advice + ")"
}

// checkedConn looks at the size of the first reply, which is to ApiVersions
// and small. kafka-go would trust it, and allocate gigabytes for "HTTP".
type checkedConn struct {
	net.Conn
	release  func() bool
	checked  bool
	refusal  error // repeated, since kafka-go reads on after an error
	session  session
	liveness *liveness // records every read, unless nil
}

func (c *checkedConn) LocalAddr() net.Addr { return &c.session }

func (c *checkedConn) Read(b []byte) (n int, err error) {
	if c.checked {
		n, err = c.Conn.Read(b)
	} else {
		n, err = c.readFirstReply(b)
	}
	c.session.noteGreeting(b[:n])
	if n > 0 && c.liveness != nil {
		c.liveness.noteRead()
	}
	return n, err
}

func (c *checkedConn) readFirstReply(b []byte) (int, error) {
	const sizeField, maxFirstReply = 4, 64 << 10
	if c.refusal != nil {
		return 0, c.refusal
	}
	n, err := io.ReadAtLeast(c.Conn, b, sizeField)
	if err != nil {
		return 0, err
	}
	if binary.BigEndian.Uint32(b) > maxFirstReply {
		c.refusal = &NotKafkaError{Greeting: append([]byte(nil), b[:min(n, 12)]...)}
		return 0, c.refusal
	}
	c.checked = true
	return n, nil
}

func (c *checkedConn) Close() error {
	c.release()
	return c.Conn.Close()
}
