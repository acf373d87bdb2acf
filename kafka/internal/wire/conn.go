package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const maxReplySize = 256 << 20

// Conn is a borrowed connection. One goroutine may Send while another Receives.
type Conn struct {
	raw      *protocol.Conn
	endpoint *endpoint
	versions versions
	lastID   int32
	frame    []byte
	// longThrottled says that the broker will not read from the connection for a while.
	longThrottled atomic.Bool
}

// Pending is a request whose reply has not been read. Replies come in the order of their requests.
type Pending struct {
	id    int32
	reply kmsg.Response
}

// Version returns the version at which Send would write a kind of request.
func (c *Conn) Version(key kmsg.Key) (int16, error) {
	return c.versions.newestInCommon(c.endpoint.addr, key)
}

// Send writes req at the newest version that both sides know. It keeps no
// reference to req. A Produce request with acks=0 gets no reply to Receive.
func (c *Conn) Send(req kmsg.Request) (Pending, error) {
	pool := c.endpoint.pool
	if err := pool.permitRequest(req); err != nil {
		return Pending{}, err
	}
	version, err := c.Version(kmsg.Key(req.Key()))
	if err != nil {
		return Pending{}, err
	}
	req.SetVersion(version)
	c.lastID++
	c.frame = kmsg.NewRequestFormatter(kmsg.FormatterClientID(pool.config.ClientID)).AppendRequest(c.frame[:0], req, c.lastID)
	_, err = c.raw.Write(c.frame)
	return Pending{id: c.lastID, reply: req.ResponseKind()}, err
}

// Receive reads the reply to the oldest pending request. If buffer is not nil
// it is grown and reused, and the reply's byte slices point into it.
//
//	size i32 | correlation id i32 | tagged fields (flexible versions) | body
func (c *Conn) Receive(pending Pending, buffer *[]byte) (kmsg.Response, error) {
	var header [8]byte
	if _, err := io.ReadFull(c.raw, header[:]); err != nil {
		return nil, err
	}
	size := int(int32(binary.BigEndian.Uint32(header[:]))) - 4
	if size < 0 || size > maxReplySize || int32(binary.BigEndian.Uint32(header[4:])) != pending.id {
		return nil, fmt.Errorf("the reply has an impossible header (% x)", header)
	}
	if buffer == nil {
		buffer = new([]byte)
	}
	*buffer = slices.Grow((*buffer)[:0], size)[:size]
	if _, err := io.ReadFull(c.raw, *buffer); err != nil {
		return nil, err
	}

	reply, body := pending.reply, kbin.Reader{Src: *buffer}
	if reply.IsFlexible() && kmsg.Key(reply.Key()) != kmsg.ApiVersions {
		kmsg.SkipTags(&body)
	}
	if err := errors.Join(body.Complete(), reply.ReadFrom(body.Src)); err != nil {
		return nil, fmt.Errorf("the %s reply is malformed: %w", kmsg.NameForKey(reply.Key()), err)
	}
	if throttled, ok := reply.(kmsg.ThrottleResponse); ok {
		millis, _ := throttled.Throttle()
		c.noteThrottle(kmsg.Key(reply.Key()), millis)
	}
	return reply, nil
}

// SetReadDeadline bounds Receive.
func (c *Conn) SetReadDeadline(t time.Time) error { return c.raw.SetReadDeadline(t) }

// SetWriteDeadline bounds Send.
func (c *Conn) SetWriteDeadline(t time.Time) error { return c.raw.SetWriteDeadline(t) }
