package zkmeta

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"kwhere/internal/dev/porttest"
)

// serve runs handle for each connection to a loopback port, until the test ends.
func serve(t *testing.T, handle func(net.Conn)) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	var running sync.WaitGroup
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { defer conn.Close(); handle(conn) })
		}
	})
	t.Cleanup(func() { listener.Close(); running.Wait() })
	return listener.Addr().String()
}

func TestBadHostsDoNotMatter(t *testing.T) {
	t.Parallel()
	good, frozen := recordedServer(t), emptyServer(t)
	frozen.Freeze(true)
	client := open(t, Config{
		Connect: "unresolvable,silent," + porttest.Closed(t) + "," + frozen.Addr() + "," + good.Addr() + "/kafka",
		Timeout: time.Hour,
		Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
			switch addr {
			case "unresolvable:2181":
				return nil, &net.DNSError{Err: "no such host", Name: "unresolvable"}
			case "silent:2181":
				<-ctx.Done()
				return nil, ctx.Err()
			}
			return new(net.Dialer).DialContext(ctx, network, addr)
		},
	})
	equal(t, len(must(client.Brokers(t.Context()))(t)), 3)
}

func TestUnreachable(t *testing.T) {
	t.Parallel()
	frozen := emptyServer(t)
	frozen.Freeze(true)
	replying := func(reply string) string {
		return serve(t, func(conn net.Conn) {
			_, _ = conn.Read(make([]byte, 4096))
			_, _ = io.WriteString(conn, reply)
		})
	}
	for want, config := range map[string]Config{
		"refused":                {Connect: porttest.Closed(t)},
		"no answer within 100ms": {Connect: frozen.Addr(), Timeout: 100 * time.Millisecond},
		"not ZooKeeper's":        {Connect: replying("HTTP/1.1 400 Bad Request\r\n")},
		"hung up":                {Connect: replying("")},
		"secureClientPort":       {Connect: emptyServer(t).Addr(), TLS: new(tls.Config)},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			_, err := open(t, config).Topology(t.Context())
			equal(t, err, ErrUnreachable)
			mentions(t, err, config.Connect, want)
		})
	}
}

func TestACallEndsWithItsContext(t *testing.T) {
	t.Parallel()
	server, client := recordedCluster(t)
	must(client.Brokers(t.Context()))(t)
	server.Freeze(true)
	defer server.Freeze(false)
	for _, client := range []*Client{client, open(t, Config{Connect: server.Addr()})} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := client.Brokers(ctx)
		cancel()
		equal(t, err, context.DeadlineExceeded)
	}
}

func TestFreezeAndThaw(t *testing.T) {
	t.Parallel()
	server := recordedServer(t)
	client := open(t, Config{Connect: server.Addr(), Timeout: time.Second})
	watch := startFeed(t, client.Watch)
	watch.until("a topology", complete)
	server.Freeze(true)
	_, err := client.Brokers(t.Context())
	equal(t, err, ErrUnreachable)
	kept := watch.next("an error", func(_ Topology, err error) bool { return errors.Is(err, ErrUnreachable) })
	equal(t, len(kept.Brokers), 3)

	server.Delete("/kafka/brokers/ids/1")
	server.Freeze(false)
	watch.until("two brokers", func(got Topology) bool { return len(got.Brokers) == 2 })
}

func TestZooKeeperComesUpLater(t *testing.T) {
	t.Parallel()
	server := recordedServer(t)
	var up atomic.Bool
	client := open(t, Config{Connect: server.Addr(), Dial: func(ctx context.Context, network, addr string) (net.Conn, error) {
		if !up.Load() {
			return nil, errors.New("down")
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}})
	watch := startFeed(t, client.Watch)
	watch.next("an error", func(_ Topology, err error) bool { return errors.Is(err, ErrUnreachable) })
	up.Store(true)
	watch.until("a topology", complete)
}

func TestCloseEndsEverything(t *testing.T) {
	t.Parallel()
	_, client := recordedCluster(t)
	var last error
	client.Watch(t.Context(), func(_ Topology, err error) { last = err; client.Close() })
	equal(t, last, ErrClosed)
	_, err := client.Brokers(t.Context())
	equal(t, err, ErrClosed)
}

func TestDigest(t *testing.T) {
	t.Parallel()
	server := recordedServer(t)
	server.Deny("/kafka/brokers", "admin:pw")
	_, err := open(t, Config{Connect: server.Addr()}).Brokers(t.Context())
	equal(t, err, ErrDenied)

	watch := startFeed(t, open(t, Config{Connect: server.Addr(), Digest: "admin:pw"}).Watch)
	watch.until("a topology", complete)
	server.ExpireSessions()
	server.Delete("/kafka/brokers/ids/1")
	watch.until("two brokers in the new session", func(got Topology) bool { return len(got.Brokers) == 2 })

	_, err = Open(Config{Connect: server.Addr(), Digest: "hunter2"})
	equal(t, err.Error(), "the ZooKeeper digest must be user:password")
}

func TestTLS(t *testing.T) {
	t.Parallel()
	server := recordedServer(t)
	issuer := httptest.NewUnstartedServer(nil) // only for its certificate
	issuer.Config.ErrorLog = log.New(io.Discard, "", 0)
	issuer.StartTLS()
	defer issuer.Close()
	addr := serve(t, func(conn net.Conn) {
		front := tls.Server(conn, &tls.Config{Certificates: issuer.TLS.Certificates})
		back, err := net.Dial("tcp", server.Addr())
		if err != nil {
			return
		}
		go func() { _, _ = io.Copy(back, front); back.Close() }()
		_, _ = io.Copy(front, back)
	})
	trusted := x509.NewCertPool()
	trusted.AddCert(issuer.Certificate())
	equal(t, len(must(open(t, Config{Connect: addr, TLS: &tls.Config{RootCAs: trusted}}).Brokers(t.Context()))(t)), 3)

	_, err := open(t, Config{Connect: addr, TLS: &tls.Config{RootCAs: x509.NewCertPool()}}).Brokers(t.Context())
	mentions(t, err, "unknown authority")
}

func TestChroot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		given   string
		kafkaAt []string
		want    string
		guessed bool
		hint    string
	}{
		{given: "", kafkaAt: []string{"", "/kafka"}, want: "/"},
		{given: "", kafkaAt: []string{"/kafka"}, want: "/kafka", guessed: true},
		{given: "/a/b/", kafkaAt: []string{"/a/b"}, want: "/a/b"},
		{given: "/kafak", kafkaAt: []string{"/kafka"},
			hint: "no Kafka under /kafak in ZooKeeper; it is under /kafka: connect to ADDR/kafka"},
		{given: "/kafka", kafkaAt: []string{""}, hint: "it is under /: connect to ADDR"},
		{given: "", kafkaAt: []string{"/prod/eu", "/prod/us"}, hint: "under /prod/eu and /prod/us"},
		{given: "", kafkaAt: []string{"/a/b/c/d"}, hint: "check the brokers' zookeeper.connect"},
	} {
		server := emptyServer(t)
		server.Set("/private/x", nil)
		server.Deny("/private", "")
		for _, chroot := range c.kafkaAt {
			server.Set(chroot+"/brokers/ids", nil)
		}
		path, guessed, err := open(t, Config{Connect: server.Addr() + c.given}).Chroot(t.Context())
		if wrong := new(ChrootError); path != c.want || guessed != c.guessed || errors.As(err, &wrong) != (c.hint != "") {
			t.Errorf("%+v: got %q, %v, %v", c, path, guessed, err)
		}
		if c.hint != "" {
			mentions(t, err, strings.Replace(c.hint, "ADDR", server.Addr(), 1))
		}
	}
}

func TestTheSearchForKafkaIsBounded(t *testing.T) {
	t.Parallel()
	server := emptyServer(t)
	for i := range 5000 {
		server.Set(fmt.Sprint("/hbase/", i, "/x"), nil)
	}
	server.Set("/prod/kafka/brokers/ids", nil)
	_, _, err := open(t, Config{Connect: server.Addr()}).Chroot(t.Context())
	mentions(t, err, "it is under /prod/kafka")
	if reads, _ := server.Requests(); reads > 2*searchDepth*searchWidth {
		t.Errorf("%d reads", reads)
	}
}
