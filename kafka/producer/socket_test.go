//go:build unix

package producer

import (
	"context"
	"net"
	"slices"
	"sync"
	"syscall"
	"testing"

	"kwhere/kafka"
)

// hasBuffers asks the system. Linux reports twice what was set.
func hasBuffers(conn net.Conn, send, receive int) (has bool) {
	raw, _ := conn.(*net.TCPConn).SyscallConn()
	_ = raw.Control(func(fd uintptr) { // a closed connection has none
		gotSend, _ := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_SNDBUF)
		gotReceive, _ := syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVBUF)
		has = (gotSend == send || gotSend == 2*send) && (gotReceive == receive || gotReceive == 2*receive)
	})
	return has
}

func TestSocketBuffersAreSetAndChanged(t *testing.T) {
	r := newRig(t, 1, "")
	var mu sync.Mutex
	var conns []net.Conn
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, addr)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			conns = append(conns, conn)
		}
		return conn, err
	}
	client := kafka.NewClient(kafka.Config{Brokers: r.cluster.ListenAddrs(), Dial: dial})
	t.Cleanup(client.Close)
	var err error
	r.Producer, err = New(client, configWith(t, "send.buffer.bytes=70000 receive.buffer.bytes=90000"), Hooks{})
	r.must(err)
	t.Cleanup(r.Abort)
	expect := func(send, receive int) {
		t.Helper()
		r.send(1)
		r.must(r.Flush(r.ctx))
		mu.Lock()
		defer mu.Unlock()
		if !slices.ContainsFunc(conns, func(conn net.Conn) bool { return hasBuffers(conn, send, receive) }) {
			t.Errorf("no connection has buffers of %d and %d bytes", send, receive)
		}
	}
	expect(70000, 90000)
	r.must(r.Reconfigure(r.ctx, configWith(t, "send.buffer.bytes=100000 receive.buffer.bytes=80000")))
	expect(100000, 80000)
}
