package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s kraftMode) AKcatConfigSendsKeysWhereKcatDoes(t *testing.T) {
	var input strings.Builder
	for i := range 20 {
		fmt.Fprintf(&input, "key-%d:v\n", i)
	}
	for _, settings := range []string{
		"message.timeout.ms=10000\ntopic.metadata.refresh.interval.ms=-1\ntopic.request.required.acks=1\n",
		"message.timeout.ms=0\ntopic.partitioner=fnv1a_random\nsocket.send.buffer.bytes=0\n",
	} {
		topic := s.createTopic(t, topicSpec{partitions: 7})
		file := writeTemp(t, "client.conf", "bootstrap.servers="+s.bootstrap()+"\n"+settings)
		s.kcat(t, input.String(), "-F", file, "-P", "-t", topic, "-K", ":").ok(t)
		runCommand(t, kwhereCommand(t, "-F", file, "produce", topic, "-K", ":"), input.String()).ok(t)
		places := map[string]int{}
		for line := range strings.Lines(s.kcat(t, "", "-C", "-t", topic, "-e", "-q", "-f", `%k in %p\n`).ok(t)) {
			places[line]++
		}
		for place, count := range places {
			if count != 2 || len(places) != 20 {
				t.Fatalf("with %q, %d of 2 records have %s", settings, count, place)
			}
		}
		expectSame(t, "the number of keys", 20, len(places))
	}
}

// withConfigFile runs kwhere with a config file of the test's own.
func withConfigFile(t *testing.T, text string, args ...string) outcome {
	t.Helper()
	home := t.TempDir()
	must(t, os.Mkdir(filepath.Join(home, "kwhere"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, "kwhere", "config.yaml"), []byte(text), 0o600))
	cmd := kwhereCommand(t, args...)
	cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+home)
	return runCommand(t, cmd, "record\n")
}

func (s kraftMode) ReadOnlyHoldsThroughAnotherBroker(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 1})
	s.fill(t, topic, 0, 3)
	config := fmt.Sprintf("clusters:\n  prod:\n    read_only: true\n    brokers: %s\n", s.Brokers[0])
	withConfigFile(t, config, "-b", s.Brokers[1], "topics", "purge", topic, "--yes").says(t, 1, "read-only", "under the name prod")
	withConfigFile(t, config, "-b", s.Brokers[1], "produce", topic).says(t, 1, "read-only", "under the name prod")
	expectSame(t, "the offsets", "0 1 2 ", s.kcat(t, "", "-C", "-t", topic, "-e", "-q", "-f", "%o ").ok(t))
}

func (s secured) ARefusedPasswordNamesTheLikelySlip(t *testing.T) {
	user := s.newUser(t)
	config := fmt.Sprintf("clusters:\n  prod:\n    properties: %s\n    settings:\n      sasl.password: ", s.propertiesOf(t, user))
	withConfigFile(t, config+"abc #def\n", "-c", "prod", "topics").
		says(t, 1, "authentication failed", "line 5: the value ends before the #")
	withConfigFile(t, config+"${KAFKA_PASSWORD}\n", "-c", "prod", "topics").says(t, 1, "authentication failed", "{env: NAME}")
}
