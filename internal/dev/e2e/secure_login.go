package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"github.com/twmb/franz-go/pkg/kadm"
	"software.sslmate.com/src/go-pkcs12"
)

// writesAndReads proves a login from end to end, and that nothing was worth a note.
func (s secured) writesAndReads(t *testing.T, topic string, flags ...string) {
	t.Helper()
	value := uniqueName(t)
	runCommand(t, kwhereCommand(t, append(flags, "produce", topic)...), value+"\n").ok(t)
	read := runKwhere(t, append(flags, "consume", topic, "--last", "1", "--raw")...)
	if read.ok(t) != value+"\n" || strings.Contains(read.stderr, "not used") {
		t.Error(read)
	}
}

// topicOf returns a topic that this user alone may use.
func (s secured) topicOf(t *testing.T, user string) string {
	t.Helper()
	topic := s.createTopic(t, topicSpec{})
	created, err := s.admin(t).CreateACLs(stepContext(t), kadm.NewACLs().Allow("User:"+user).Topics(topic).
		ResourcePatternType(kadm.ACLPatternLiteral).Operations(kadm.OpAll))
	must(t, err)
	must(t, created[0].Err)
	return topic
}

// refused checks that a command fails with these words, and with no password.
func refused(t *testing.T, got outcome, words ...string) {
	t.Helper()
	lacks := func(word string) bool { return !strings.Contains(got.stderr, word) }
	if got.exit != 1 || slices.ContainsFunc(words, lacks) || strings.Contains(got.stdout+got.stderr, "s3cret") {
		t.Errorf("want exit 1, %q and no secret:\n%s", words, got)
	}
}

// storeLines replace the PEM files of certificateLines with a PKCS#12 key store and a JKS trust store.
func (s secured) storeLines(t *testing.T, user string) []string {
	const password = "s3cret-of-the-stores"
	identity := s.authority.Issue(t, user)
	keys, err := pkcs12.Modern2023.Encode(identity.Key, identity.Certificate, nil, password)
	must(t, err)
	trusted, written := jks.New(), new(bytes.Buffer)
	must(t, trusted.SetTrustedCertificateEntry("ca", jks.TrustedCertificateEntry{
		CreationTime: time.Now(), Certificate: jks.Certificate{Type: "X.509", Content: s.authority.Certificate.Raw},
	}))
	must(t, trusted.Store(written, []byte(password)))
	return []string{
		"bootstrap.servers=" + s.address(mutualTLSListener),
		"security.protocol=SSL",
		"ssl.truststore.location=" + filepath.ToSlash(writeTemp(t, "truststore.jks", written.String())),
		"ssl.truststore.password=" + password,
		"ssl.keystore.location=" + filepath.ToSlash(writeTemp(t, "keystore.jks", string(keys))),
		"ssl.keystore.password=" + password,
	}
}

func (s secured) EachFileWorksForUsAndForKafkasOwnTool(t *testing.T) {
	user := s.newUser(t)
	topic := s.topicOf(t, user)
	// The user has rights to one topic, so reading it proves who the broker takes us for.
	for name, lines := range map[string][]string{
		"PEM":           s.certificateLines(t, user),
		"stores":        s.storeLines(t, user),
		"PLAIN":         s.passwordLines("PLAIN", adminUser, passwordOf(adminUser)),
		"SCRAM-SHA-256": s.passwordLines("SCRAM-SHA-256", user, passwordOf(user)),
		"SCRAM-SHA-512": s.passwordLines("SCRAM-SHA-512", user, passwordOf(user)),
		"OAUTHBEARER":   s.oauthLines(user),
	} {
		t.Run(name, func(t *testing.T) {
			file, address := writeProperties(t, lines), strings.TrimPrefix(lines[0], "bootstrap.servers=")
			tool := s.Tool(stepContext(t), "org.apache.kafka.tools.TopicCommand", "--bootstrap-server", address,
				"--command-config", file, "--list")
			if listed := runCommand(t, tool, "").ok(t); !strings.Contains(listed, topic) {
				t.Fatalf("Kafka's tool lists %q", listed)
			}
			s.writesAndReads(t, topic, "-F", file)
		})
	}
}

func (s secured) AFileWorksForUsAndForKcat(t *testing.T) {
	user := s.newUser(t)
	topic := s.topicOf(t, user)
	file := writeProperties(t, []string{
		"metadata.broker.list=" + s.address(saslListener), "security.protocol=sasl_ssl", "ssl.ca.location=" + s.authorityFile,
		"sasl.mechanisms=SCRAM-SHA-256", "sasl.username=" + user, "sasl.password=" + passwordOf(user),
	})
	s.writesAndReads(t, topic, "-F", file)
	kcat := exec.CommandContext(stepContext(t), needProgram(t, "kcat"), "-F", file, "-C", "-e", "-q", "-t", topic)
	if read := runCommand(t, kcat, "").ok(t); strings.Count(read, "\n") != 1 {
		t.Errorf("kcat read %q", read)
	}
}

func (s secured) ARestrictedUserIsToldWhatIsMissing(t *testing.T) {
	file, topic := s.propertiesOf(t, s.newUser(t)), s.createTopic(t, topicSpec{})
	refused(t, runKwhere(t, "-F", file, "consume", topic), "denied", "Describe on topic "+topic)
}

func (s secured) ANamedClusterTakesItsTokenFromACommand(t *testing.T) {
	needProgram(t, "cat")
	user := uniqueName(t)
	topic, home := s.topicOf(t, user), t.TempDir()
	kwhere := func(args ...string) outcome {
		cmd := kwhereCommand(t, args...)
		cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+home)
		return runCommand(t, cmd, "x\n")
	}
	tokenFile := writeTemp(t, "token", s.issuer.token(user, tokenAudience, time.Hour))
	kwhere("clusters", "add", "prod", "--read-only", "-F", writeProperties(t, s.tlsLines(saslListener, "SASL_SSL")),
		"-X", "sasl.mechanism=OAUTHBEARER", "-X", "sasl.oauthbearer.token.command=cat "+tokenFile).ok(t)
	eventually(t, func() error {
		if listed := kwhere("-c", "prod", "topics"); !strings.Contains(listed.stdout, topic) {
			return fmt.Errorf("%s", listed)
		}
		return nil
	})
	refused(t, kwhere("-c", "prod", "--read-only=false", "produce", topic), "read-only")

	must(t, os.WriteFile(tokenFile, []byte(s.issuer.token(user, "someone else", time.Hour)), 0o600))
	refused(t, kwhere("-c", "prod", "topics"), "authentication failed", "invalid_token")
}

func (s secured) AFailedLoginSaysWhy(t *testing.T) {
	plain := s.passwordLines("PLAIN", adminUser, passwordOf(adminUser))
	on := func(listener, protocol string) []string { return slices.Concat(plain, s.tlsLines(listener, protocol)) }
	for why, lines := range map[string][]string{
		"authentication failed with PLAIN: Invalid username or password": s.passwordLines("PLAIN", adminUser, "s3cret but wrong"),
		"authentication failed with SCRAM-SHA-256":                       s.passwordLines("SCRAM-SHA-256", "nobody", "s3cret"),
		"does not offer PLAIN: set sasl.mechanism to SCRAM-SHA-512":      on(clearSASLListener, "SASL_PLAINTEXT"),
		"does not use SASL":    on("PLAINTEXT", "SASL_PLAINTEXT"),
		"the port has no TLS":  on(clearSASLListener, "SASL_SSL"),
		"the port expects TLS": on(saslListener, "SASL_PLAINTEXT"),
		"has expired":          s.tlsLines(expiredListener, "SSL"),
		"--rewrite":            s.tlsLines(misnamedListener, "SSL"),
		"unknown authority":    append(s.tlsLines(saslListener, "SSL"), "ssl.truststore.location="),
		"invalid_client":       append(s.oauthLines("x"), "sasl.oauthbearer.client.secret=s3cret but wrong"),
	} {
		refused(t, runKwhere(t, "-F", writeProperties(t, lines), "topics"), why)
	}
}

func (s secured) APortForwardKeepsTheBrokersNameForTLS(t *testing.T) {
	near := s.address(forwardedListener)
	flags := []string{"-F", writeProperties(t, s.tlsLines(forwardedListener, "SSL")), "--rewrite", internalAddress + "=" + near}
	topic := s.createTopic(t, topicSpec{})
	s.writesAndReads(t, topic, flags...)
	brokers := jsonLines[struct{ Host string }](t, runKwhere(t, append(flags, "brokers", "-o", "json")...).ok(t))
	if len(brokers) != 1 || brokers[0].Host != internalHost {
		t.Errorf("the brokers are %v", brokers)
	}
}

func (s secured) AnEmptyAlgorithmSkipsOnlyTheHostName(t *testing.T) {
	const skip = "ssl.endpoint.identification.algorithm="
	runKwhere(t, "-F", writeProperties(t, s.tlsLines(misnamedListener, "SSL"), []string{skip}), "brokers").ok(t)
	refused(t, runKwhere(t, "-F", writeProperties(t, s.tlsLines(expiredListener, "SSL"), []string{skip}), "brokers"), "has expired")
}
