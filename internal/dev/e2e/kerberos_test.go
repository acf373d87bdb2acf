package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/apache"
)

const testRealm = "KWHERE.TEST"

// kdc is an MIT Kerberos KDC on loopback, with all its files in one folder.
type kdc struct{ dir string }

func (k kdc) path(name string) string { return filepath.Join(k.dir, name) }

func (k kdc) write(t *testing.T, name, format string, args ...any) string {
	t.Helper()
	must(t, os.WriteFile(k.path(name), fmt.Appendf(nil, format, args...), 0o600))
	return k.path(name)
}

func (k kdc) command(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), needProgram(t, program), args...)
	cmd.Env = []string{"KRB5_CONFIG=" + k.path("krb5.conf"), "KRB5_KDC_PROFILE=" + k.path("kdc.conf"), "KRB5CCNAME=" + k.path("cache")}
	return cmd
}

func (k kdc) admin(t *testing.T, commands ...string) {
	t.Helper()
	runCommand(t, k.command(t, "kadmin.local", "-p", "admin"), strings.Join(commands, "\n")+"\n").ok(t)
}

// count returns how many lines of the KDC's log have all the texts.
func (k kdc) count(texts ...string) (n int) {
	log, _ := os.ReadFile(k.path("kdc.log")) // it may not exist yet
	for line := range strings.Lines(string(log)) {
		has := true
		for _, text := range texts {
			has = has && strings.Contains(line, text)
		}
		if has {
			n++
		}
	}
	return n
}

const krb5Conf = `[libdefaults]
  default_realm = %[1]s
  dns_lookup_kdc = false
  dns_lookup_realm = false
  rdns = false
[realms]
  %[1]s = {
    kdc = %[2]s
  }
`

func startKDC(t *testing.T) kdc {
	k := kdc{t.TempDir()}
	address, err := apache.FreeAddress()
	must(t, err)
	k.write(t, "krb5.conf", krb5Conf, testRealm, address)
	k.write(t, "kdc.conf", `[kdcdefaults]
  kdc_listen = %[2]s
  kdc_tcp_listen = %[2]s
[realms]
  %[1]s = {
    database_name = %[3]s/principals
    key_stash_file = %[3]s/stash
    max_renewable_life = 1h
    default_principal_flags = +preauth
  }
[logging]
  kdc = FILE:%[3]s/kdc.log
`, testRealm, address, k.dir)
	runCommand(t, k.command(t, "kdb5_util", "create", "-s", "-P", "master"), "").ok(t)
	k.admin(t, "addprinc -randkey kafka/localhost", "ktadd -k "+k.path("broker.keytab")+" kafka/localhost",
		"addprinc -randkey other/localhost",
		"addprinc -randkey app", "ktadd -k "+k.path("old.keytab")+" app", "ktadd -k "+k.path("app.keytab")+" app",
		"addprinc -randkey -maxlife 8s brief", "ktadd -k "+k.path("brief.keytab")+" brief",
		"addprinc -randkey -maxlife 8s person", "ktadd -k "+k.path("person.keytab")+" person",
		"addprinc -randkey gone", "ktadd -k "+k.path("gone.keytab")+" gone", "delprinc -force gone")
	server := k.command(t, "krb5kdc", "-n")
	must(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // the test's context kills it
	eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return k
}

func TestKerberos(t *testing.T) {
	install(t, apache.ZooKeeperVersion)
	const module = "com.sun.security.auth.module.Krb5LoginModule required"
	k := startKDC(t)
	c := startCluster(t, apache.Options{
		Version: apache.ZooKeeperVersion, Brokers: 1, Listeners: []apache.Listener{{Name: "KERBEROS", Protocol: "SASL_PLAINTEXT"}},
		JVMFlags: []string{"-Djava.security.krb5.conf=" + k.path("krb5.conf")},
		Properties: map[string]string{
			"sasl.enabled.mechanisms": "GSSAPI", "sasl.kerberos.service.name": "kafka", "connections.max.reauth.ms": "3000",
			"listener.name.kerberos.gssapi.sasl.jaas.config": fmt.Sprintf(
				`%s useKeyTab=true storeKey=true keyTab=%q principal="kafka/localhost@%s";`, module, k.path("broker.keytab"), testRealm),
		},
	})
	topic, broker := c.createTopic(t, topicSpec{partitions: 1, replicas: 1}), c.Addresses("KERBEROS")[0]
	// flags gives the files that Kafka's tools take. The broker advertises 127.0.0.1, whose name is localhost.
	flags := func(name, login string, args ...string) []string {
		jaas := k.write(t, name+".jaas", "// for the tools\nClient { a.B required; };\nKafkaClient {\n  %s\n  %s;\n};\n", module, login)
		return append([]string{
			"-b", broker, "-F", k.write(t, "client.properties", "security.protocol=SASL_PLAINTEXT\nsasl.kerberos.service.name=kafka\n"),
			"-X", "java.security.auth.login.config=" + jaas, "-X", "java.security.krb5.conf=" + k.path("krb5.conf"),
		}, args...)
	}
	withKeytab := func(name string, args ...string) []string {
		return flags(name, fmt.Sprintf(`useKeyTab=true keyTab="%s.keytab"`, name), args...)
	}
	withCache := func(args ...string) []string {
		return flags("cache", fmt.Sprintf("useTicketCache=true ticketCache=%q", k.path("cache")), args...)
	}

	t.Run("the doctor names each mistake", func(t *testing.T) {
		runKwhere(t, withKeytab("app", "doctor", "-o=json")...).says(t, 0, "app@"+testRealm+" has a ticket for kafka/localhost@"+testRealm)
		runKwhere(t, withKeytab("old", "doctor", "-o=json")...).says(t, 1, "has another key")
		runKwhere(t, withKeytab("gone", "doctor", "-o=json")...).says(t, 1, "knows no principal gone@")
		runKwhere(t, withKeytab("app", "doctor", "-o=json", "-X", "sasl.kerberos.principal=App")...).
			says(t, 1, "has keys for app@")
		runKwhere(t, withKeytab("app", "doctor", "-o=json", "-X", "sasl.kerberos.service.name=kafak")...).
			says(t, 1, "knows no service kafak/")
		runKwhere(t, withKeytab("app", "doctor", "-o=json", "-X", "sasl.kerberos.service.name=other")...).
			says(t, 1, "refuses a ticket")
		runKwhere(t, withCache("topics")...).says(t, 1, "run kinit")
		down := k.write(t, "down.conf", krb5Conf, testRealm, closedAddress(t))
		runKwhere(t, withKeytab("app", "doctor", "-o=json", "-X", "java.security.krb5.conf="+down)...).
			says(t, 1, "no KDC of "+testRealm)
	})

	t.Run("readers outlast their tickets", func(t *testing.T) {
		runCommand(t, k.command(t, "kinit", "-r", "1h", "-k", "-t", k.path("person.keytab"), "person"), "").ok(t)
		follow := []string{"consume", topic, "--follow", "--from", "earliest", "--raw"}
		readers := []*running{startKwhere(t, withCache(follow...)...), startKwhere(t, withKeytab("brief", follow...)...)}
		// The third renewal comes after the first ticket has ended.
		eventually(t, func() error {
			renewed, replaced := k.count("TGS_REQ", "ISSUE", "person@"+testRealm+" for krbtgt"), k.count("AS_REQ", "ISSUE", "brief@")
			if renewed < 3 || replaced < 3 {
				return fmt.Errorf("one ticket was renewed %d times, and the other replaced %d times", renewed, replaced)
			}
			return nil
		})
		runKwhere(t, withCache("topics")...).says(t, 1, "expired at")
		c.produce(t, topic, kgo.StringRecord("in plain text"))
		runCommand(t, kwhereCommand(t, withKeytab("app", "produce", topic)...), "with a ticket\n").ok(t)
		for _, reader := range readers {
			eventually(t, func() error { return reader.hasLines(2) })
		}
	})
}
