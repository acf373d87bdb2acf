package kafka_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"kwhere/kafka"
)

func expectAdvice(t *testing.T, config kafka.Config, advice kafka.Advice, plain, advised string) {
	t.Helper()
	for want, advice := range map[string]kafka.Advice{plain: {}, advised: advice} {
		config.Advice = advice
		client := kafka.NewClient(config)
		_, err := client.Brokers(t.Context())
		client.Close()
		if !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("got %v, want it to end with %q", err, want)
		}
	}
}

func TestATimeoutEndsWithTheProgramsAdvice(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	config := kafka.Config{Brokers: []string{silent.Addr().String()}, Timeout: 200 * time.Millisecond}
	expectAdvice(t, config, kafka.Advice{Timeout: "wait longer"}, "frozen or cut off", "frozen or cut off (wait longer)")
}

func TestAWrongHostNameEndsWithTheProgramsAdvice(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())
	config := kafka.Config{
		Brokers: []string{server.Listener.Addr().String()},
		TLS:     &tls.Config{RootCAs: roots, ServerName: "other.test"},
	}
	expectAdvice(t, config, kafka.Advice{HostName: "map it"}, "use a name that it has", "use a name that it has (map it)")
}
