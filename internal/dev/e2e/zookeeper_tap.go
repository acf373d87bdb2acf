package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"kwhere/zkmeta"
)

// openZnodes returns a client, and fails the test if it ever sends anything but a read.
func openZnodes(t *testing.T, connect string) (*zkmeta.Client, *znodeTap) {
	t.Helper()
	tap := &znodeTap{t: t}
	client, err := zkmeta.Open(zkmeta.Config{Connect: connect, Timeout: maxWait, Dial: tap.dial})
	must(t, err)
	t.Cleanup(client.Close)
	return client, tap
}

// znodeWriter returns a plain ZooKeeper client, and the chroot for its paths.
func znodeWriter(t *testing.T, connect string) (*zk.Conn, string) {
	t.Helper()
	hosts, chroot, _ := strings.Cut(connect, "/")
	conn, _, err := zk.Connect([]string{hosts}, maxWait, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn, "/" + chroot
}

// znodeTap listens in on a client's connections.
type znodeTap struct {
	t      *testing.T
	latest atomic.Pointer[tappedZnodeConn]
}

func (tap *znodeTap) dial(ctx context.Context, network, addr string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, addr)
	if err != nil {
		return nil, err
	}
	tapped := &tappedZnodeConn{Conn: conn, t: tap.t}
	tap.latest.Store(tapped)
	return tapped, nil
}

// The reply to a connect request: length, version, timeout, and then the session's id and password.
const sessionStart, sessionEnd = 12, 40

type tappedZnodeConn struct {
	net.Conn
	t        *testing.T
	mu       sync.Mutex
	greeting []byte
}

func (c *tappedZnodeConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.greeting = append(c.greeting, p[:min(n, sessionEnd-len(c.greeting))]...)
	return n, err
}

// Write gets one whole request: length, xid, operation and body.
func (c *tappedZnodeConn) Write(p []byte) (int, error) {
	const connect, exists, getData, ping, getChildren, closeSession = 0, 3, 4, 11, 12, -11
	op := int32(binary.BigEndian.Uint32(p[8:]))
	if !slices.Contains([]int32{connect, exists, getData, ping, getChildren, closeSession}, op) {
		c.t.Errorf("operation %d was sent to ZooKeeper", op)
	}
	return c.Conn.Write(p)
}

// expireSession joins the client's session from a second connection and closes it, as ZooKeeper's FAQ advises.
func (tap *znodeTap) expireSession(t *testing.T) {
	t.Helper()
	tapped := tap.latest.Load()
	tapped.mu.Lock()
	session := slices.Clone(tapped.greeting[sessionStart:])
	tapped.mu.Unlock()

	conn, err := net.Dial("tcp", tapped.RemoteAddr().String())
	must(t, err)
	defer conn.Close()
	must(t, conn.SetDeadline(time.Now().Add(maxWait)))
	exchange := func(words []int32, rest []byte) []byte {
		must(t, binary.Write(conn, binary.BigEndian, slices.Insert(words, 0, int32(4*len(words)+len(rest)))))
		_, err := conn.Write(rest)
		must(t, err)
		var size uint32
		must(t, binary.Read(conn, binary.BigEndian, &size))
		reply := make([]byte, size)
		_, err = io.ReadFull(conn, reply)
		must(t, err)
		return reply
	}
	const timeoutMillis, xid, closeSession = 10_000, 1, -11
	if reply := exchange([]int32{0, 0, 0, timeoutMillis}, session); !bytes.Contains(reply, session) {
		t.Fatalf("ZooKeeper did not hand over the session: %x", reply)
	}
	exchange([]int32{xid, closeSession}, nil)
}

// znodeWatch keeps what a watch has delivered.
type znodeWatch[T any] struct {
	mu          sync.Mutex
	value       T
	err         error
	unreachable bool
}

func watchZnodes[T any](t *testing.T, watch func(context.Context, func(T, error))) *znodeWatch[T] {
	w := &znodeWatch[T]{err: errors.New("nothing was delivered")}
	var running sync.WaitGroup
	running.Go(func() {
		watch(t.Context(), func(value T, err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.value, w.err = value, err
			w.unreachable = w.unreachable || errors.Is(err, zkmeta.ErrUnreachable)
		})
	})
	t.Cleanup(running.Wait)
	return w
}

func (w *znodeWatch[T]) until(t *testing.T, what string, accept func(T) bool) (value T) {
	t.Helper()
	eventually(t, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		value = w.value
		if w.err != nil || !accept(value) {
			return fmt.Errorf("waiting for %s: %+v, %w", what, value, w.err)
		}
		return nil
	})
	return value
}

func (w *znodeWatch[T]) untilUnreachable(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.unreachable {
			return errors.New("the watch has not reported the lost session")
		}
		return nil
	})
}
