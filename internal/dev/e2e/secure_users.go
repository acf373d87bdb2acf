package e2e

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/scram"
)

const (
	// adminUser is a super user, and the only one whom PLAIN knows. Every other user starts with no rights.
	adminUser = "admin"

	plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule"
	scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule"
	oauthModule = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
)

// passwordOf holds what a careless reader of properties would expand or cut.
func passwordOf(user string) string { return "s3cret ${x}=#;" + user }

// newUser returns the name of a user with no rights, whose principal is "User:" and that name.
// Give it some with s.admin(t).CreateACLs.
func (c *securedCluster) newUser(t *testing.T) string {
	t.Helper()
	user := uniqueName(t)
	c.addCredentials(t, user)
	return user
}

// addCredentials returns once the user can log in with both SCRAMs.
func (c *securedCluster) addCredentials(t *testing.T, user string) {
	t.Helper()
	admin := c.admin(t)
	// One request may name a user once. SHA-512 comes last, so a login with it proves both.
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		altered, err := admin.AlterUserSCRAMs(stepContext(t), nil,
			[]kadm.UpsertSCRAM{{User: user, Mechanism: mechanism, Iterations: 4096, Password: passwordOf(user)}})
		must(t, err)
		must(t, altered.Error())
	}
	client := c.clientAs(t, user)
	defer client.Close()
	eventually(t, func() error { return client.Ping(t.Context()) })
}

// clientAs returns a franz-go client that logs in as one of newUser's.
func (c *securedCluster) clientAs(t *testing.T, user string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	return c.client(t, append([]kgo.Opt{
		kgo.SeedBrokers(c.address(saslListener)),
		kgo.DialTLSConfig(&tls.Config{RootCAs: c.authority.Pool()}),
		kgo.SASL(scram.Auth{User: user, Pass: passwordOf(user)}.AsSha512Mechanism()),
	}, options...)...)
}

// propertiesOf returns the path of a client.properties, for -F and for Kafka's own tools, that names the
// broker and logs in as adminUser or one of newUser's.
func (c *securedCluster) propertiesOf(t *testing.T, user string) string {
	t.Helper()
	mechanism := "SCRAM-SHA-512"
	if user == adminUser {
		mechanism = "PLAIN"
	}
	return writeProperties(t, c.passwordLines(mechanism, user, passwordOf(user)))
}

// writeProperties returns the path of a new file with these lines.
func writeProperties(t *testing.T, lines ...[]string) string {
	t.Helper()
	return writeTemp(t, "client.properties", strings.Join(slices.Concat(lines...), "\n")+"\n")
}

// tlsLines name a listener and trust its authority.
func (c *securedCluster) tlsLines(listener, protocol string) []string {
	return []string{
		"bootstrap.servers=" + c.address(listener),
		"security.protocol=" + protocol,
		"ssl.truststore.type=PEM",
		"ssl.truststore.location=" + filepath.ToSlash(c.authorityFile),
	}
}

// passwordLines log in on saslListener with PLAIN or a SCRAM.
func (c *securedCluster) passwordLines(mechanism, user, password string) []string {
	module := scramModule
	if mechanism == "PLAIN" {
		module = plainModule
	}
	return append(c.tlsLines(saslListener, "SASL_SSL"),
		"sasl.mechanism="+mechanism,
		fmt.Sprintf("sasl.jaas.config=%s required \\\n    username=%q \\\n    password=%q;", module, user, password))
}

// certificateLines log in on mutualTLSListener as any user, with a new certificate.
func (c *securedCluster) certificateLines(t *testing.T, user string) []string {
	t.Helper()
	identity := c.authority.Issue(t, user)
	return append(c.tlsLines(mutualTLSListener, "SSL"),
		"ssl.keystore.type=PEM",
		"ssl.keystore.location="+filepath.ToSlash(writeTemp(t, "client.pem", identity.KeyPEM()+identity.CertificatePEM())))
}

// oauthLines log in on saslListener as any user, with tokens from c.issuer.
func (c *securedCluster) oauthLines(user string) []string {
	return append(c.tlsLines(saslListener, "SASL_SSL"),
		"sasl.mechanism=OAUTHBEARER",
		"sasl.login.callback.handler.class=org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler",
		"sasl.oauthbearer.token.endpoint.url="+c.issuer.URL+"/token",
		fmt.Sprintf(`sasl.jaas.config=%s required clientId=%q clientSecret=%q scope="kafka";`, oauthModule, user, clientSecret))
}

func (s secured) NewUsersHaveNoRights(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	visible, err := kadm.NewClient(s.clientAs(t, s.newUser(t))).ListTopics(stepContext(t))
	must(t, err)
	if visible.Has(topic) {
		t.Errorf("a new user sees %s", topic)
	}
}
