package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/certtest"
)

func doctorWith(t *testing.T, lines []string, more ...string) diagnosis {
	t.Helper()
	return runDoctor(t, "-F", writeProperties(t, lines, more))
}

func (s secured) DoctorTellsTLSFaultsApart(t *testing.T) {
	runDoctor(t, "-b", s.address(saslListener)).failsAt(t, "tls", "expects TLS", "security.protocol to SASL_SSL")
	runDoctor(t, "-b", s.address(mutualTLSListener)).failsAt(t, "tls", "expects TLS", "security.protocol to SSL")
	doctorWith(t, s.tlsLines("PLAINTEXT", "SSL")).failsAt(t, "tls", "is a plaintext port", "security.protocol to PLAINTEXT")
	doctorWith(t, s.tlsLines(expiredListener, "SSL")).failsAt(t, "tls", "expired on")
	doctorWith(t, s.tlsLines(misnamedListener, "SSL")).failsAt(t, "tls", "names "+internalHost+", not 127.0.0.1")

	stranger := certtest.NewAuthority(t, "Stranger")
	trust := "ssl.truststore.location=" + filepath.ToSlash(writeTemp(t, "stranger.pem", stranger.CertificatePEM()))
	doctorWith(t, s.tlsLines(mutualTLSListener, "SSL"), trust).failsAt(t, "tls", "unknown authority", "Test authority")

	doctorWith(t, s.tlsLines(mutualTLSListener, "SSL")).failsAt(t, "tls", "wants a client certificate")
	foreign := stranger.Issue(t, "guest")
	key := "ssl.keystore.location=" + filepath.ToSlash(writeTemp(t, "guest.pem", foreign.KeyPEM()+foreign.CertificatePEM()))
	doctorWith(t, s.certificateLines(t, adminUser), key).failsAt(t, "tls", "refuses our client certificate", `from "Stranger"`)
	// The cluster's certificates last for one more day.
	doctorWith(t, s.certificateLines(t, adminUser)).failing(t).has(t, "tls", "note", "expires in", "accepts our certificate")
}

func (s secured) DoctorTellsLoginFaultsApart(t *testing.T) {
	admin := s.passwordLines("PLAIN", adminUser, passwordOf(adminUser))
	doctorWith(t, admin).failing(t).has(t, "sasl", "ok", "OAUTHBEARER, PLAIN, SCRAM-SHA-256, SCRAM-SHA-512")
	doctorWith(t, s.passwordLines("PLAIN", adminUser, "s3cret-but-wrong")).failsAt(t, "sasl", "refuses the user name or password")
	doctorWith(t, s.passwordLines("SCRAM-SHA-256", "nobody", "s3cret")).
		failsAt(t, "sasl", "refuses the user name or password", "its own passwords")
	doctorWith(t, s.tlsLines(saslListener, "SSL")).failsAt(t, "sasl", "requires a SASL login", "to SASL_SSL")
	runDoctor(t, "-b", s.address(clearSASLListener)).
		failsAt(t, "sasl", "requires a SASL login", "It offers SCRAM-SHA-512.", "to SASL_PLAINTEXT")

	onClear := "bootstrap.servers=" + s.address(clearSASLListener)
	doctorWith(t, admin, onClear).failsAt(t, "tls", "is a plaintext port", "to SASL_PLAINTEXT", "not be encrypted")
	doctorWith(t, admin, onClear, "security.protocol=SASL_PLAINTEXT").
		failsAt(t, "sasl", "does not offer the SASL mechanism PLAIN", "It offers SCRAM-SHA-512.")
	doctorWith(t, admin, "bootstrap.servers="+s.bootstrap(), "security.protocol=SASL_PLAINTEXT").failsAt(t, "sasl", "does not use SASL")

	doctorWith(t, s.oauthLines(adminUser)).failing(t).has(t, "sasl", "ok", "with OAUTHBEARER")
	doctorWith(t, s.oauthLines(adminUser), "sasl.oauthbearer.token.endpoint.url="+s.issuer.URL+"/nowhere").
		failsAt(t, "sasl", "with OAUTHBEARER", "404")
}

func (s secured) DoctorReadsPermissions(t *testing.T) {
	topic, user := s.createTopic(t, topicSpec{}), s.newUser(t)
	properties := s.propertiesOf(t, user)
	runDoctor(t, "-F", properties, topic).failsAt(t, "describe", "may not describe").has(t, "topic", "unknown")

	allow := func(operation kadm.ACLOperation, name string) {
		created, err := s.admin(t).CreateACLs(stepContext(t), kadm.NewACLs().Allow("User:"+user).Topics(name).
			ResourcePatternType(kadm.ACLPatternLiteral).Operations(operation))
		must(t, err)
		must(t, created[0].Err)
	}
	var d diagnosis
	allow(kadm.OpDescribe, topic+"-missing")
	allow(kadm.OpRead, topic)
	eventually(t, func() error { d = runDoctor(t, "-F", properties, topic); return d.find("read", "ok") })
	d.failsAt(t, "write", "may not write").has(t, "leaders", "ok").has(t, "isr", "ok")
	runDoctor(t, "-F", properties, topic+"-missing").failsAt(t, "topic", "auto-creation is on is not known", "DescribeConfigs")

	allow(kadm.OpWrite, topic)
	eventually(t, func() error { d = runDoctor(t, "-F", properties, topic); return d.find("write", "ok") })
	d.failing(t)
}

func (s secured) DoctorFollowsAPortForward(t *testing.T) {
	// The rules keep the advertised name from ever being looked up.
	properties := writeProperties(t, s.tlsLines(forwardedListener, "SSL"), []string{"ssl.endpoint.identification.algorithm="})
	runDoctor(t, "-F", properties, "--rewrite", internalAddress+"="+s.address(forwardedListener)).
		failing(t).has(t, "advertised", "ok", internalAddress)
	runDoctor(t, "-F", properties, "--rewrite", internalAddress+"="+closedAddress(t)).
		failsAt(t, "advertised", "Broker 1 advertises "+internalAddress, "refused", "advertised.listeners")
}

func (s secured) DoctorOnAMisadvertisedBroker(t *testing.T) {
	runDoctor(t, "-b", s.address(lostListener)).has(t, "bootstrap", "ok").
		failsAt(t, "advertised", "Broker 1 advertises "+s.lostAddress, "Nothing listens", "advertised.listeners")
}

func (s secured) DoctorSeesThatAutoCreationIsOff(t *testing.T) {
	runDoctor(t, "-b", s.bootstrap(), uniqueName(t)).failsAt(t, "topic", "Auto-creation is off")
}

func (s secured) DoctorChecksZooKeeperToo(t *testing.T) {
	runDoctor(t, "-z", s.secureZooKeeper).failsAt(t, "zookeeper", "expects TLS")
	secure := []string{"zookeeper.ssl.client.enable=true", "zookeeper.ssl.truststore.location=" + filepath.ToSlash(s.authorityFile)}
	runDoctor(t, "-z", s.secureZooKeeper, "-F", writeProperties(t, secure)).
		failsAt(t, "zookeeper", "wants a client certificate", "zookeeper.ssl.keystore.location")
	plain, _, _ := strings.Cut(s.ZooKeeper, "/")
	runDoctor(t, "-z", plain, "-F", writeProperties(t, secure)).failsAt(t, "zookeeper", "plaintext port")

	other, err := sim.Start(sim.Options{})
	must(t, err)
	defer func() { must(t, other.Close()) }()
	runDoctor(t, "-z", s.ZooKeeper, "-b", other.Brokers[0]).failsAt(t, "same-cluster", "different clusters", sim.ClusterID)
}
