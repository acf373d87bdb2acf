package e2e

import (
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"sync"
	"testing"
	"time"

	"kwhere/internal/demo/apache"
	"kwhere/internal/dev/certtest"
)

// secured is a suite like bothModes, on one broker with TLS, SASL and an authorizer, in ZooKeeper mode.
// The helpers of cluster use its PLAINTEXT listener, where everyone is a super user.
type secured struct{ *securedCluster }

type securedCluster struct {
	cluster
	authority     certtest.Identity // has signed every certificate
	authorityFile string            // its certificate, as PEM
	issuer        *tokenIssuer
	// secureZooKeeper is host:port/chroot of ZooKeeper's port for TLS, which needs a client certificate.
	secureZooKeeper string
	lostAddress     string // nothing listens there
}

// The secured cluster's listeners, for s.address.
const (
	mutualTLSListener = "MUTUAL"    // SSL; needs a client certificate, whose common name is the user
	saslListener      = "SASL"      // SASL_SSL with PLAIN, both SCRAMs and OAUTHBEARER
	clearSASLListener = "CLEAR"     // SASL_PLAINTEXT with SCRAM-SHA-512 alone
	expiredListener   = "EXPIRED"   // SSL; its certificate ended a day ago
	misnamedListener  = "MISNAMED"  // SSL; its certificate is for internalHost alone
	forwardedListener = "FORWARDED" // like misnamedListener, and it advertises internalAddress
	lostListener      = "LOST"      // PLAINTEXT; it advertises lostAddress
)

const (
	internalHost    = "kafka-1.kafka.invalid"
	internalAddress = internalHost + ":9093"

	// sessionLifetime is how long a SASL login lasts.
	sessionLifetime = 4 * time.Second
)

// RunSecured runs the tests on the secured cluster.
func RunSecured(t *testing.T) {
	install(t, apache.ZooKeeperVersion)
	c := new(securedCluster)
	options := c.prepare(t)
	start := sync.OnceValue(func() error { return c.start(t, options) })
	runTogether(t, start, testsOf(t, reflect.ValueOf(secured{c})))
}

// address is the broker's host:port on one listener.
func (c *securedCluster) address(listener string) string { return c.Addresses(listener)[0] }

func (c *securedCluster) prepare(t *testing.T) apache.Options {
	c.authority = certtest.NewAuthority(t, "Test authority")
	c.authorityFile = writeTemp(t, "authority.pem", c.authority.CertificatePEM())
	c.issuer, c.lostAddress = startTokenIssuer(t), closedAddress(t)
	server := c.authority.Issue(t, "server", "127.0.0.1")
	return apache.Options{
		Version: apache.ZooKeeperVersion, Brokers: 1,
		Listeners: []apache.Listener{
			{Name: mutualTLSListener, Protocol: "SSL"},
			{Name: saslListener, Protocol: "SASL_SSL"},
			{Name: clearSASLListener, Protocol: "SASL_PLAINTEXT"},
			{Name: expiredListener, Protocol: "SSL"},
			{Name: misnamedListener, Protocol: "SSL"},
			{Name: forwardedListener, Protocol: "SSL", Advertised: internalAddress},
			{Name: lostListener, Protocol: "PLAINTEXT", Advertised: c.lostAddress},
		},
		Properties:          c.brokerSettings(t, server),
		ZooKeeperProperties: c.zooKeeperSettings(t, server),
	}
}

func (c *securedCluster) brokerSettings(t *testing.T, server certtest.Identity) map[string]string {
	const oauth = "listener.name.sasl.oauthbearer."
	settings := map[string]string{
		"authorizer.class.name":     "kafka.security.authorizer.AclAuthorizer",
		"super.users":               "User:ANONYMOUS;User:" + adminUser,
		"connections.max.reauth.ms": strconv.FormatInt(sessionLifetime.Milliseconds(), 10),
		"num.network.threads":       "1",
		"auto.create.topics.enable": "false",

		"ssl.keystore.type":                    "PEM",
		"ssl.truststore.type":                  "PEM",
		"ssl.truststore.location":              c.authorityFile,
		"ssl.principal.mapping.rules":          "RULE:^CN=(.*)$/$1/,DEFAULT",
		"listener.name.mutual.ssl.client.auth": "required",

		"listener.name.sasl.sasl.enabled.mechanisms":  "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.clear.sasl.enabled.mechanisms": "SCRAM-SHA-512",
		"listener.name.sasl.plain.sasl.jaas.config":   plainModule + " required user_" + adminUser + `="` + passwordOf(adminUser) + `";`,

		"listener.name.sasl.scram-sha-256.sasl.jaas.config":  scramModule + " required;",
		"listener.name.sasl.scram-sha-512.sasl.jaas.config":  scramModule + " required;",
		"listener.name.clear.scram-sha-512.sasl.jaas.config": scramModule + " required;",

		oauth + "sasl.jaas.config":                   oauthModule + " required;",
		oauth + "sasl.server.callback.handler.class": "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler",
		"sasl.oauthbearer.jwks.endpoint.url":         c.issuer.URL + "/keys",
		"sasl.oauthbearer.expected.audience":         tokenAudience,
	}
	internal := c.authority.Issue(t, "internal", internalHost)
	for prefix, identity := range map[string]certtest.Identity{
		"":                         server,
		"listener.name.expired.":   c.authority.IssueUntil(t, time.Now().AddDate(0, 0, -1), "expired", "127.0.0.1"),
		"listener.name.misnamed.":  internal,
		"listener.name.forwarded.": internal,
	} {
		settings[prefix+"ssl.keystore.key"] = identity.KeyPEM()
		settings[prefix+"ssl.keystore.certificate.chain"] = identity.CertificatePEM()
	}
	return settings
}

func (c *securedCluster) zooKeeperSettings(t *testing.T, server certtest.Identity) map[string]string {
	address, err := apache.FreeAddress()
	must(t, err)
	c.secureZooKeeper = address + "/kafka"
	host, port, _ := net.SplitHostPort(address)
	return map[string]string{
		"secureClientPortAddress":  host,
		"secureClientPort":         port,
		"serverCnxnFactory":        "org.apache.zookeeper.server.NettyServerCnxnFactory",
		"ssl.keyStore.location":    writeTemp(t, "zookeeper.pem", server.KeyPEM()+server.CertificatePEM()),
		"ssl.trustStore.location":  c.authorityFile,
		"ssl.hostnameVerification": "false", // of clients
	}
}

// writeTemp returns the path of a new file that lasts as long as the test.
func writeTemp(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
