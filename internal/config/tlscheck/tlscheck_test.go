package tlscheck

import (
	"crypto/tls"
	"strings"
	"testing"
	"time"

	"kwhere/internal/dev/certtest"
)

func TestServersAreVerifiedAsJavaDoes(t *testing.T) {
	authority := certtest.NewAuthority(t, "ours")
	for _, test := range []struct {
		name, addr        string
		server            certtest.Identity
		verificationError string
	}{
		{"listed name", "a.test:1", authority.Issue(t, "x", "a.test"), ""},
		{"listed address", "127.0.0.1:1", authority.Issue(t, "x", "127.0.0.1"), ""},
		{"common name alone", "a.test:1", authority.Issue(t, "A.test"), ""},
		{"wildcard as common name", "a.kafka.test:1", authority.Issue(t, "*.kafka.test"), ""},
		{"other common name", "b.test:1", authority.Issue(t, "a.test"), "b.test"},
		{"common name beside a list", "a.test:1", authority.Issue(t, "a.test", "b.test"), "not a.test"},
		{"address as common name", "127.0.0.1:1", authority.Issue(t, "127.0.0.1"), "SANs"},
		{"other authority", "a.test:1", certtest.NewAuthority(t, "theirs").Issue(t, "a.test"), "unknown authority"},
		{"expired", "a.test:1", authority.IssueUntil(t, time.Now().Add(-time.Hour), "a.test"), "expired"},
	} {
		err := certtest.Handshake(t, For(&tls.Config{RootCAs: authority.Pool()}, test.addr), test.server)
		if (err == nil) != (test.verificationError == "") || err != nil && !strings.Contains(err.Error(), test.verificationError) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.verificationError)
		}
	}
}

func TestACommonNameIsHeldToNameConstraints(t *testing.T) {
	authority := certtest.NewAuthority(t, "ours")
	authority.Certificate.PermittedDNSDomains = []string{"kafka.test", ".below.test"}
	authority.Certificate.ExcludedDNSDomains = []string{"prod.kafka.test"}
	for host, valid := range map[string]bool{
		"kafka.test": true, "A.Kafka.test": true, "a.below.test": true,
		"below.test": false, "notkafka.test": false, "a.prod.kafka.test": false,
	} {
		err := certtest.Handshake(t, For(&tls.Config{RootCAs: authority.Pool()}, host+":1"), authority.Issue(t, host))
		if (err == nil) != valid || err != nil && !strings.Contains(err.Error(), "not authorized") {
			t.Errorf("%s: %v", host, err)
		}
	}
}
