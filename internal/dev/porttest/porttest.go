// Package porttest gives tests an address that refuses connections.
package porttest

import (
	"net"
	"testing"
)

// Closed returns a loopback address that it opened and closed. Until the test ends, a connection
// that outlives the listener keeps the system from handing the port to another one.
func Closed(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	keep := func(conn net.Conn, err error) {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
	}
	keep(net.Dial("tcp", listener.Addr().String()))
	keep(listener.Accept())
	return listener.Addr().String()
}
