package sim

import (
	"fmt"
	"net"
	"sync"
)

// listener is one broker's port. kfake abandons a broker at its first failed Accept, so this type hides that the socket is
// closed and opened again.
type listener struct {
	cluster  *Cluster
	broker   int32
	addr     net.Addr
	accepted chan net.Conn
	closed   chan struct{}
	once     sync.Once

	mu     sync.Mutex
	socket net.Listener // nil while the broker is stopped
	conns  map[*conn]bool
}

func listen(c *Cluster, broker int32) (*listener, error) {
	socket, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	l := &listener{
		cluster: c, broker: broker, addr: socket.Addr(), socket: socket,
		accepted: make(chan net.Conn), closed: make(chan struct{}), conns: map[*conn]bool{},
	}
	go l.serve(socket)
	return l, nil
}

// serve ends when its socket is closed.
func (l *listener) serve(socket net.Listener) {
	for {
		raw, err := socket.Accept()
		if err != nil {
			return
		}
		cn := &conn{Conn: raw, listener: l, pending: map[int32]exchange{}}
		if !l.track(socket, cn) {
			raw.Close()
			return
		}
		select {
		case l.accepted <- cn:
		case <-l.closed:
		}
	}
}

func (l *listener) track(socket net.Listener, cn *conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket != socket {
		return false
	}
	l.conns[cn] = true
	return true
}

func (l *listener) forget(cn *conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, cn)
}

func (l *listener) stop() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket != nil {
		l.socket.Close()
		l.socket = nil
	}
	for cn := range l.conns {
		cn.Conn.Close()
	}
}

func (l *listener) resume() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.socket != nil {
		return nil
	}
	socket, err := net.Listen("tcp", l.addr.String())
	if err != nil {
		return fmt.Errorf("restart broker %d: %w", l.broker, err)
	}
	l.socket = socket
	go l.serve(socket)
	return nil
}

func (l *listener) Accept() (net.Conn, error) {
	select {
	case cn := <-l.accepted:
		return cn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *listener) Addr() net.Addr { return l.addr }

func (l *listener) Close() error {
	l.once.Do(func() { close(l.closed) })
	l.stop()
	return nil
}
