package doctor

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
)

type outcome []Check

func (d outcome) String() string {
	var text strings.Builder
	for _, check := range d {
		text.WriteString("\n" + check.Status.String() + " " + string(check.Stage) + ": " + check.String())
	}
	return text.String()
}

// diagnose has all the time that a busy machine needs, so nothing in it may hang.
func diagnose(t *testing.T, settings config.Settings, topic string) outcome {
	return diagnoseWith(t, settings, Options{Topic: topic, Limit: time.Minute})
}

func diagnoseWith(t *testing.T, settings config.Settings, options Options) (d outcome) {
	Run(t.Context(), settings, options, func(check Check) { d = append(d, check) })
	t.Log(d)
	return d
}

// has wants a check of the stage, with that status and all the phrases.
func (d outcome) has(t *testing.T, stage Stage, status Status, phrases ...string) outcome {
	t.Helper()
	if !slices.ContainsFunc(d, func(check Check) bool {
		return check.Stage == stage && check.Status == status &&
			!slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(check.String(), phrase) })
	}) {
		t.Errorf("no %s check is %s with %q", stage, status, phrases)
	}
	return d
}

// failsOnly wants that failure, and no other stage's.
func (d outcome) failsOnly(t *testing.T, stage Stage, phrases ...string) outcome {
	t.Helper()
	if slices.ContainsFunc(d, func(check Check) bool { return check.Status == Failed && check.Stage != stage }) {
		t.Errorf("more than %s failed", stage)
	}
	return d.has(t, stage, Failed, phrases...)
}

func (d outcome) atWorst(t *testing.T, status Status) outcome {
	t.Helper()
	if len(d) == 0 || Worst(d) != status {
		t.Errorf("the worst of %d checks is %s, want %s", len(d), Worst(d), status)
	}
	return d
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// simulate starts a cluster with the topic orders, whose partitions 0, 1 and 2 are led by brokers 1, 2 and 3.
func simulate(t *testing.T) *sim.Cluster {
	t.Helper()
	cluster, err := sim.Start(sim.Options{})
	must(t, err)
	t.Cleanup(func() { _ = cluster.Close() })
	must(t, cluster.CreateTopic("orders", 3, map[string]string{"min.insync.replicas": "2"}))
	return cluster
}

func brokers(addrs ...string) (settings config.Settings) {
	settings.SecurityProtocol, settings.Kafka.Brokers = "PLAINTEXT", addrs
	return settings
}

func zooKeeper(connect string, addrs ...string) config.Settings {
	settings := brokers(addrs...)
	settings.ZooKeeper.Connect = connect
	return settings
}

// redirect is a dial hook. Addresses that it does not list are the test's own loopback ones.
func redirect(to map[string]string) dialFunc {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		if target, listed := to[addr]; listed {
			addr = target
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}
}

// serve returns the address of a server that hands each connection to handle, and then closes it.
func serve(t *testing.T, handle func(net.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	context.AfterFunc(t.Context(), func() { listener.Close() })
	running.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			context.AfterFunc(t.Context(), func() { conn.Close() })
			running.Go(func() {
				defer conn.Close()
				handle(conn)
			})
		}
	})
	return listener.Addr().String()
}

// front puts TLS before a server.
func front(t *testing.T, addr string, config *tls.Config) string {
	return serve(t, func(conn net.Conn) {
		secured := tls.Server(conn, config)
		if secured.Handshake() != nil {
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn) // closing with unread bytes could lose the alert
			return
		}
		behind, err := net.Dial("tcp", addr)
		if err != nil {
			return
		}
		go func() {
			defer behind.Close()
			_, _ = io.Copy(behind, secured)
		}()
		_, _ = io.Copy(secured, behind)
	})
}
