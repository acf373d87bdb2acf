package tunnel

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
)

func withRules(t *testing.T, rules ...string) *Tunnel {
	t.Helper()
	tunnel := new(Tunnel)
	for _, rule := range rules {
		if err := tunnel.AddRewrite(rule); err != nil {
			t.Fatalf("%s: %v", rule, err)
		}
	}
	return tunnel
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestRewriting(t *testing.T) {
	tunnel := withRules(t, "A.test:1=localhost:11", "b.test=[::1]", "c.test=localhost:33", "*.test=10.0.0.1")
	for from, to := range map[string]string{
		"a.TEST:1": "localhost:11", "a.test:2": "10.0.0.1:2", "b.test:2": "[::1]:2", "c.test:3": "localhost:33", "other:1": "other:1",
	} {
		if got := tunnel.Rewritten(from); got != to {
			t.Errorf("%s goes to %s, want %s", from, got, to)
		}
	}
	for near, original := range map[string]string{
		"localhost:11": "a.test:1", "[::1]:5": "b.test:5", "localhost:33": "c.test:33", "10.0.0.1:1": "10.0.0.1:1",
	} {
		if got := tunnel.Original(near); got != original {
			t.Errorf("%s stands for %s, want %s", near, got, original)
		}
	}
}

func TestBadRulesAndProxiesAreRefused(t *testing.T) {
	for _, rule := range []string{"", "a:1", "a:1=", "=b:1", "a:x=b:1", "a=b:0", "a=*", "a=b,c=d"} {
		if new(Tunnel).AddRewrite(rule) == nil {
			t.Errorf("the rule %q is accepted", rule)
		}
	}
	for _, proxy := range []string{"http://u:hunter2@a:1", "socks5://u:hunter2/x@a:1", "socks5://"} {
		if err := new(Tunnel).SetProxy(proxy); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", proxy, err)
		}
	}
}

func TestTheProxyGetsTheNameAndThePassword(t *testing.T) {
	listener, tunnel := listen(t), withRules(t, "a.invalid:1=b.invalid:2")
	if err := tunnel.SetProxy("socks5://me:p%2Fw@" + listener.Addr().String()); err != nil {
		t.Fatal(err)
	}
	heard := make(chan []byte)
	go func() {
		conn, _ := listener.Accept()
		defer conn.Close()
		_, _ = io.WriteString(conn, "\x05\x02"+"\x01\x00"+"\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00") // password, accepted, connected
		all, _ := io.ReadAll(conn)
		heard <- all
	}()
	conn, err := tunnel.Dial(t.Context(), "tcp", "a.invalid:1")
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(conn, "hello")
	conn.Close()
	if got := <-heard; !bytes.HasSuffix(got, []byte("\x02me\x03p/w"+"\x05\x01\x00\x03\x09b.invalid\x00\x02"+"hello")) {
		t.Errorf("the proxy heard %q", got)
	}
}

func TestAFailureNamesTheWay(t *testing.T) {
	listener := listen(t)
	closed := listener.Addr().String()
	listener.Close()
	tunnel := withRules(t, "a.invalid="+closed)
	_, err := tunnel.Dial(t.Context(), "tcp", "a.invalid:1")
	if op, ok := errors.AsType[*net.OpError](err); !ok || op.Op != "dial" || !strings.Contains(op.Err.Error(), "rewritten to "+closed) {
		t.Errorf("got %v", err)
	}
	_ = tunnel.SetProxy(closed)
	if _, err := tunnel.Dial(t.Context(), "tcp", closed); err == nil || !strings.Contains(err.Error(), "through the proxy "+closed) {
		t.Errorf("got %v", err)
	}
}
