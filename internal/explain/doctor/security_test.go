package doctor

import (
	"bytes"
	"context"
	"crypto/tls"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/internal/dev/certtest"
	"kwhere/kafka"
)

func TestTLS(t *testing.T) {
	authority, stranger := certtest.NewAuthority(t, "Ours"), certtest.NewAuthority(t, "Theirs")
	until := func(days int, hosts ...string) []tls.Certificate {
		return []tls.Certificate{authority.IssueUntil(t, time.Now().AddDate(0, 0, days), "name", hosts...).TLS()}
	}
	good, foreign := until(20, "127.0.0.1"), []tls.Certificate{stranger.Issue(t, "name", "127.0.0.1").TLS()}
	mutual := &tls.Config{Certificates: good, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: authority.Pool()}
	mutual12 := mutual.Clone()
	mutual12.MaxVersion = tls.VersionTLS12
	broker := otherCluster(t)
	for name, test := range map[string]struct {
		server *tls.Config
		client []tls.Certificate
		want   Status
		phrase string
	}{
		"good":            {&tls.Config{Certificates: good}, nil, Passed, `for 127.0.0.1, from "Ours"`},
		"about to expire": {&tls.Config{Certificates: until(3, "127.0.0.1")}, nil, Noted, "expires in"},
		"expired":         {&tls.Config{Certificates: until(-1, "127.0.0.1")}, nil, Failed, "expired on"},
		"not yet valid":   {&tls.Config{Certificates: until(40, "127.0.0.1")}, nil, Failed, "not valid before"},
		"misnamed":        {&tls.Config{Certificates: until(20, "inside.test")}, nil, Failed, "names inside.test, not 127.0.0.1"},
		"untrusted":       {&tls.Config{Certificates: foreign}, nil, Failed, `unknown authority. It is "name", from "Theirs"`},
		"old protocol": {&tls.Config{Certificates: good, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11},
			nil, Failed, "refuses the TLS handshake"},
		"ours is wanted":   {mutual, nil, Failed, `wants a client certificate, and none is set. It accepts those from "Ours"`},
		"wanted under 1.2": {mutual12, nil, Failed, "wants a client certificate"},
		"ours is foreign":  {mutual, foreign, Failed, `refuses our client certificate. Ours is "name", from "Theirs"`},
		"ours has expired": {mutual, until(-1), Failed, `Ours, "name", expired on`},
		"ours ends soon":   {mutual, until(2), Noted, "Our client certificate expires in"},
		"ours is accepted": {mutual, until(20), Passed, "accepts our certificate, CN=name"},
	} {
		t.Run(name, func(t *testing.T) {
			addr := front(t, broker, test.server)
			settings := brokers(addr)
			settings.Kafka.TLS = &tls.Config{RootCAs: authority.Pool(), Certificates: test.client}
			settings.Kafka.Dial = redirect(map[string]string{broker: addr})
			diagnose(t, settings, "").atWorst(t, test.want).has(t, stageTLS, test.want, test.phrase)
		})
	}
	diagnose(t, brokers(front(t, broker, mutual)), "").failsOnly(t, stageTLS, "expects TLS", "security.protocol to SSL")
}

// tappedConn notes whether a secret is written to it, and passes on only Kafka's requests. Of TLS
// and HTTP, kfake takes the first bytes for a size and allocates that, which can stall the process for seconds.
type tappedConn struct {
	net.Conn
	secret string
	seen   *atomic.Bool
}

func (c tappedConn) Write(b []byte) (int, error) {
	c.seen.CompareAndSwap(false, bytes.Contains(b, []byte(c.secret)))
	if len(b) > 0 && b[0] != 0 {
		return len(b), nil
	}
	return c.Conn.Write(b)
}

func TestPasswordGoesOnlyAsConfigured(t *testing.T) {
	t.Parallel()
	const password = "s3cret"
	c, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.EnableSASL(), kfake.Superuser("PLAIN", "admin", password))
	must(t, err)
	defer c.Close()
	var inClear atomic.Bool
	settings := brokers(c.ListenAddrs()...)
	settings.Kafka.SASL, settings.Kafka.TLS = kafka.Plain("admin", password), new(tls.Config)
	settings.Kafka.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := redirect(nil)(ctx, network, addr)
		return tappedConn{conn, password, &inClear}, err
	}
	// Unlike a real broker, this one does not hang up on TLS, so that stage takes all of its time.
	diagnoseWith(t, settings, Options{}).failsOnly(t, stageTLS, "is a plaintext port, and the settings say SASL_SSL")
	if inClear.Load() {
		t.Fatal("the password was sent without TLS")
	}
	settings.Kafka.TLS = nil
	diagnose(t, settings, "").atWorst(t, Passed).has(t, stageSASL, Passed, "PLAIN")
	if !inClear.Load() {
		t.Error("the tap sees nothing")
	}
}
