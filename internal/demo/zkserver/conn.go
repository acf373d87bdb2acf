package zkserver

import (
	"bufio"
	"encoding/binary"
	"io"
	"net"
)

const (
	maxRequest = 1 << 20
	// maxUnsent is how far a client may fall behind before it is dropped.
	maxUnsent = 64 << 20
)

// conn is one client. The server's lock guards every field that changes.
type conn struct {
	server       *Server
	socket       net.Conn
	session      int64
	digest       string
	dataWatches  map[string]bool
	childWatches map[string]bool
	// Replies and notifications share one queue, since a client must never
	// see a change before the notification of it.
	unsent packet
	queued chan struct{}
}

func newConn(s *Server, socket net.Conn) *conn {
	return &conn{
		server:       s,
		socket:       socket,
		dataWatches:  map[string]bool{},
		childWatches: map[string]bool{},
		queued:       make(chan struct{}, 1),
	}
}

func (c *conn) readLoop() {
	in := bufio.NewReader(c.socket)
	for {
		request, ok := readRequest(in)
		if !ok || !c.serve(request) {
			break
		}
	}
	c.server.mu.Lock()
	defer c.server.mu.Unlock()
	delete(c.server.conns, c)
	close(c.queued)
}

func readRequest(in io.Reader) (*reader, bool) {
	var size uint32
	if err := binary.Read(in, binary.BigEndian, &size); err != nil || size > maxRequest {
		return nil, false
	}
	body := make([]byte, size)
	_, err := io.ReadFull(in, body)
	return &reader{rest: body}, err == nil
}

// serve answers one request and reports whether the connection goes on.
func (c *conn) serve(request *reader) bool {
	s := c.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.frozen && !s.closed {
		s.thawed.Wait()
	}
	if _, connected := s.conns[c]; !connected {
		return false
	}
	if c.session == 0 {
		return c.connect(request)
	}
	return c.answer(request) && !request.short
}

func (c *conn) send(p packet) {
	if len(c.unsent) > maxUnsent {
		c.socket.Close()
		return
	}
	c.unsent = c.unsent.buffer(p)
	select {
	case c.queued <- struct{}{}:
	default:
	}
}

func (c *conn) writeLoop() {
	defer c.socket.Close()
	for range c.queued {
		c.server.mu.Lock()
		out := c.unsent
		c.unsent = nil
		c.server.mu.Unlock()
		if _, err := c.socket.Write(out); err != nil {
			return
		}
	}
}
