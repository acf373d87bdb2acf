package sim

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxRequestBytes is Kafka's socket.request.max.bytes.
const maxRequestBytes = 100 << 20

// conn stands between a client and kfake. It reads requests a frame at a time,
// and relies on kfake writing each response in one call.
//
//	request:  size i32, key i16, version i16, correlation i32, client id, [tags], body
//	response: size i32, correlation i32, [tags], body
type conn struct {
	net.Conn
	listener *listener
	unread   []byte

	mu      sync.Mutex
	pending map[int32]exchange // by correlation id
}

func (c *conn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		frame, err := readFrame(c.Conn)
		if err != nil {
			return 0, err
		}
		c.unread, err = c.inspect(frame)
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func readFrame(r io.Reader) ([]byte, error) {
	var prefix [4]byte
	if _, err := io.ReadFull(r, prefix[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(prefix[:])
	if size > maxRequestBytes {
		return nil, fmt.Errorf("a request of %d bytes is too large", size)
	}
	frame := make([]byte, 4+size)
	copy(frame, prefix[:])
	_, err := io.ReadFull(r, frame[4:])
	return frame, err
}

// inspect remembers a request whose answer needs amending, and returns the
// frame that kfake is to see.
func (c *conn) inspect(frame []byte) ([]byte, error) {
	r := kbin.Reader{Src: frame[4:]}
	key, version, correlation, clientID := r.Int16(), r.Int16(), r.Int32(), r.NullableString()
	req := kmsg.RequestForKey(key)
	if req == nil || !r.Ok() {
		return nil, fmt.Errorf("not a Kafka request (key %d)", key) // kfake would panic
	}
	amend := amenders[kmsg.Key(key)]
	if amend == nil && kmsg.Key(key) != kmsg.Fetch {
		return frame, nil
	}
	req.SetVersion(version)
	if req.IsFlexible() {
		kmsg.SkipTags(&r)
	}
	header := frame[:len(frame)-len(r.Src)]
	if err := req.ReadFrom(r.Src); err != nil {
		return nil, err
	}
	x := exchange{broker: c.listener.broker, request: req, amend: amend}
	if clientID != nil {
		x.clientID = *clientID
	}
	var standIn kmsg.Request
	if fetch, ok := req.(*kmsg.FetchRequest); ok { // it never waits for the cluster's lock
		standIn = withoutLimit(fetch)
		if standIn == nil {
			return frame, nil
		}
	} else {
		c.listener.cluster.followTransactions(x)
		standIn = c.listener.cluster.divert(x)
	}
	if standIn != nil {
		x.diverted = true
		frame = sized(standIn.AppendTo(slices.Clone(header)))
	}
	if produce, ok := req.(*kmsg.ProduceRequest); !ok || produce.Acks != 0 {
		c.mu.Lock()
		c.pending[correlation] = x
		c.mu.Unlock()
	}
	return frame, nil
}

func (c *conn) Write(frame []byte) (int, error) {
	if _, err := c.Conn.Write(c.amended(frame)); err != nil {
		return 0, err
	}
	return len(frame), nil
}

// amended leaves alone what it cannot parse: a test may have injected it.
func (c *conn) amended(frame []byte) []byte {
	correlation := int32(binary.BigEndian.Uint32(frame[4:]))
	c.mu.Lock()
	x, ok := c.pending[correlation]
	delete(c.pending, correlation)
	c.mu.Unlock()
	if !ok {
		return frame
	}
	resp := x.request.ResponseKind()
	header := 8
	if resp.IsFlexible() && resp.Key() != kmsg.ApiVersions.Int16() {
		header++
	}
	if len(frame) < header || resp.ReadFrom(frame[header:]) != nil {
		return frame
	}
	cluster := c.listener.cluster
	if fetch, ok := x.request.(*kmsg.FetchRequest); ok {
		cutToLimit(resp.(*kmsg.FetchResponse), fetch.MaxBytes)
	} else if cluster.locked(func() error { x.amend(cluster, x, resp); return nil }) != nil {
		return frame
	}
	return sized(resp.AppendTo(slices.Clone(frame[:header])))
}

func sized(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	return frame
}

func (c *conn) Close() error {
	c.listener.forget(c)
	return c.Conn.Close()
}

// RemoteAddr is what kfake reports as a group member's host.
func (c *conn) RemoteAddr() net.Addr { return javaLoopback{} }

// clientHost is the loopback address as a Java broker prints it.
const clientHost = "/127.0.0.1"

type javaLoopback struct{}

func (javaLoopback) Network() string { return "tcp" }
func (javaLoopback) String() string  { return clientHost }
