package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// toolSays runs one of Kafka's tools, and returns its output with each line's words one space apart.
func (c *cluster) toolSays(t *testing.T, class string, args ...string) string {
	t.Helper()
	tool := c.Tool(stepContext(t), class, append([]string{"--bootstrap-server", c.bootstrap()}, args...)...)
	var text strings.Builder
	for line := range strings.Lines(runCommand(t, tool, "").ok(t)) {
		text.WriteString(strings.Join(strings.Fields(line), " ") + "\n")
	}
	t.Logf("%s says:\n%.2000s", class, text.String())
	return text.String()
}

func (c *cluster) configTool() string {
	if c.since("4.4") {
		return "org.apache.kafka.tools.ConfigCommand"
	}
	return "kafka.admin.ConfigCommand"
}

func expectMatch(t *testing.T, text, format string, args ...any) {
	t.Helper()
	if pattern := fmt.Sprintf(format, args...); !regexp.MustCompile("(?m)" + pattern).MatchString(text) {
		t.Errorf("Kafka's tool has no line like %s", pattern)
	}
}

// goTo types a name at the prompt, and logs the screen once it has the texts.
func (term terminal) goTo(t *testing.T, name string, texts ...string) {
	t.Helper()
	term.typeText(":" + name)
	term.press("enter")
	t.Log("\n" + term.waitFor(texts...))
}

type quorumLine struct {
	ID   int32
	Role string
	End  *int64 `json:"log_end_offset"`
	Lag  *int64
}

func (s kraftMode) QuorumAndFeaturesAgreeWithKafkasTools(t *testing.T) {
	before := jsonLines[quorumLine](t, s.kwhere(t, "quorum", "-o", "json", "--read-only").ok(t))
	theirs := s.toolSays(t, "org.apache.kafka.tools.MetadataQuorumCommand", "describe", "--replication")
	after := jsonLines[quorumLine](t, s.kwhere(t, "quorum", "-o", "json").ok(t))
	if len(before) != 3 || len(after) != 3 || before[0].Role != "leader" || dashOr(before[0].Lag) != "0" {
		t.Fatalf("quorum says %+v", before)
	}
	for i, node := range before {
		var end int64
		row := regexp.MustCompile(fmt.Sprintf(`(?mi)^%d \S+ (\d+) .* %s$`, node.ID, node.Role)).FindStringSubmatch(theirs)
		if row == nil {
			t.Fatalf("Kafka's tool has no %s %d", node.Role, node.ID)
		}
		_, _ = fmt.Sscan(row[1], &end) // the pattern admits only digits
		if end < *node.End || end > *after[i].End || *node.Lag != *before[0].End-*node.End {
			t.Errorf("node %d went from %d with lag %d to %d, and Kafka's tool says %d", node.ID, *node.End, *node.Lag, *after[i].End, end)
		}
	}

	type featureLine struct {
		Feature, Meaning string
		Level            int
		Min              int `json:"min_level"`
		Max              int `json:"max_level"`
	}
	features := jsonLines[featureLine](t, s.kwhere(t, "features", "-o", "json").ok(t))
	theirs = s.toolSays(t, "org.apache.kafka.tools.FeatureCommand", "describe")
	expectSame(t, "the number of features", strings.Count(theirs, "Feature: "), len(features))
	for _, f := range features {
		if f.Feature == "metadata.version" {
			expectMatch(t, theirs, `metadata.version .* FinalizedVersionLevel: %s `, f.Meaning)
			continue
		}
		expectMatch(t, theirs, `%s SupportedMinVersion: %d SupportedMaxVersion: %d FinalizedVersionLevel: %d `,
			f.Feature, f.Min, f.Max, f.Level)
	}

	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("3 brokers")
	term.goTo(t, "quorum", fmt.Sprint("leader ", before[0].ID), "3 of 3 voters up, 1 to spare", "follower")
	term.goTo(t, "features", "metadata.version", "share groups")
	term.goTo(t, "fenced", "No broker is fenced")
}

func (s zooKeeperMode) QuorumAndItsKinAreRefused(t *testing.T) {
	s.kwhere(t, "quorum").says(t, 1, "ZooKeeper keeps its metadata")
	s.kwhere(t, "features").says(t, 1, "they need KRaft")
	s.kwhere(t, "brokers", "fenced").says(t, 1, "needs Kafka 4.0")
	s.kwhere(t, "brokers", "eligible").says(t, 1, "need Kafka 4.0")
	s.kwhere(t, "groups", "reset", uniqueName(t), "--share", "--topic", s.createTopic(t, topicSpec{}), "--to", "earliest", "--yes").
		says(t, 1, "needs Kafka 4.1")
}

// checkFencedAndEligible needs broker 3 to have stopped, and a topic on 1 and 3 whose minimum ISR is 2.
func (c *cluster) checkFencedAndEligible(t *testing.T, topic string) {
	eventually(t, func() error {
		got := c.kwhere(t, "quorum", "-o", "csv")
		if got.exit != 0 || !regexp.MustCompile(`(?m)^3,follower,.*(silent for|has not fetched)`).MatchString(got.stdout) {
			return fmt.Errorf("voter 3 is not in trouble: %s", got)
		}
		return nil
	})
	type fencedLine struct {
		ID, Port int32
		Host     string
	}
	fenced := jsonLines[fencedLine](t, c.kwhere(t, "brokers", "fenced", "-o", "json").ok(t))
	if len(fenced) != 1 || fenced[0].ID != 3 {
		t.Fatalf("fenced are %+v", fenced)
	}
	tool := c.Tool(stepContext(t), "org.apache.kafka.tools.ClusterTool", "list-endpoints", "-b", c.Brokers[0], "--include-fenced-brokers")
	expectMatch(t, runCommand(t, tool, "").ok(t), `^3 +%s +%d .* fenced`, fenced[0].Host, fenced[0].Port)

	c.kwhere(t, "brokers", "eligible", "--topic", topic, "-o", "json").says(t, 0, `"isr":[1],"eligible":[3],"last_known":[]`)
	expectMatch(t, c.toolSays(t, "org.apache.kafka.tools.TopicCommand", "--describe", "--topic", topic), `Isr: 1 Elr: 3 LastKnownElr:$`)

	term := openKwhere(t, "-b", c.Brokers[0])
	term.selectTopic(topic)
	term.press("enter")
	t.Log("\n" + term.waitFor("eligible to lead: 3"))
	term.press("3")
	t.Log("\n" + term.waitFor("fenced", c.Brokers[2]))
	term.press("Q")
	t.Log("\n" + term.waitFor("2 of 3 voters up, none to spare"))
	term.press("[")
	t.Log("\n" + term.waitFor("LAST KNOWN", topic[len(topic)-3:]+"-0"))
}

type quotaLine struct {
	User     string
	ClientID string `json:"client_id"`
	Name     string
	Value    float64
}

func (s bothModes) QuotasAreSetAndAgreeWithKafkasTool(t *testing.T) {
	s.needKafka(t, "2.7", "Quotas of mutations")
	user, client := "CN="+uniqueName(t)+",O=a b", uniqueName(t)
	// A default reaches the other tests' clients, so it is of a kind and a size that they never meet.
	const harmless = "controller_mutation_rate"
	want := []quotaLine{
		{"", client, "consumer_byte_rate", 10_000_000}, {"<default>", "", harmless, 1e9}, {"<default>", client, harmless, 2e9},
		{user, "", "request_percentage", 12.5}, {user, "<default>", "producer_byte_rate", 2048},
		{user, client, "producer_byte_rate", 1 << 20},
	}
	edit := func(q quotaLine, verb, what string, more ...string) outcome {
		args := append([]string{"quotas", verb, what}, more...)
		for flag, name := range map[string]string{"user": q.User, "client-id": q.ClientID} {
			if name == "<default>" {
				args = append(args, "--default-"+flag)
			} else if name != "" {
				args = append(args, "--"+flag, name)
			}
		}
		return s.kwhere(t, args...)
	}
	list := func() []quotaLine {
		return jsonLines[quotaLine](t, s.kwhere(t, "quotas", "--user", user, "--client-id", client, "-o", "json").ok(t))
	}
	await := func(want []quotaLine) {
		t.Helper()
		eventually(t, func() error { // each run may ask another broker
			if got := list(); !slices.Equal(got, want) {
				return fmt.Errorf("quotas lists %v, not %v", got, want)
			}
			return nil
		})
	}
	for _, q := range want {
		edit(q, "set", fmt.Sprint(q.Name, "=", q.Value), "--yes").says(t, 0, "Read back")
	}
	edit(want[0], "set", "consumer_byte_rate=1MB", "--yes", "--read-only").says(t, 1, "read-only")
	edit(want[0], "unset", "consumer_byte_rate", "--yes", "--read-only").says(t, 1, "read-only")
	edit(want[0], "set", "consumer_byte_rate=1MB", "--dry-run").says(t, 0, "10000000", "1000000 ")
	edit(want[0], "set", "consumer_byte_rate=1MB").says(t, 2, "--yes")
	edit(want[5], "unset", "producer_byte_rate", "--dry-run").says(t, 0, "with the default client id (2 KiB/s)")
	await(want)
	theirs := s.toolSays(t, s.configTool(), "--describe", "--entity-type", "users", "--entity-type", "clients")
	expectMatch(t, theirs, `'%s', client-id '%s' are producer_byte_rate=1048576`, user, client)
	expectMatch(t, theirs, `'%s', the default client-id are producer_byte_rate=2048`, user)
	expectMatch(t, theirs, `the default user-principal, client-id '%s' are %s=2.0E9`, client, harmless)

	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("3 brokers")
	term.goTo(t, "quotas", "12.5% of a thread", "<default>")
	for _, q := range want {
		edit(q, "unset", q.Name, "--yes").says(t, 0, "no quota of its own")
	}
	await(nil)
	s.kwhere(t, "quotas", "set", "--ip", "127.0.0.9", "connection_creation_rate=50", "--yes").says(t, 0, "Read back")
	s.kwhere(t, "quotas", "unset", "--ip", "127.0.0.9", "connection_creation_rate").says(t, 0, "no quota of its own")
}

func (s bothModes) BrokerConfigIsEditedAndAgreesWithKafkasTool(t *testing.T) {
	s.needKafka(t, "3.5", "This setting")
	const name, secret = "producer.id.expiration.ms", "listener.name.plaintext.ssl.key.password"
	config := func(args ...string) outcome { return s.kwhere(t, append([]string{"brokers", "config"}, args...)...) }
	config("2", "--set", name+"=86400002").says(t, 0, "Read back from 1 broker")
	config("default", "--set", name+"=86400001").says(t, 0, "keep their own "+name+": 2", "Read back from 3 brokers")
	config("1", "--unset", name).says(t, 0, "can be unset only there")
	config("2", "--set", name+"=86400003", "--read-only").says(t, 1, "read-only mode")
	config("default", "--unset", name, "--read-only").says(t, 1, "read-only mode")
	config("2", "--set", name+"=soon").says(t, 1, "soon")
	config("2", "--set", "log.retention.hours=1").says(t, 1, "is read-only", "log.retention.ms can be set now")
	config("2", "--set", "log.retension.ms=1").says(t, 1, "did you mean log.retention.ms")
	config("default", "--set", "log.retention.ms=86400000").says(t, 2, "604800000", "for good", "--yes")
	config("default", "--set", "log.retention.ms=864000000", "--dry-run").says(t, 0, "604800000")
	if s.kraft() { // with ZooKeeper, a dynamic password needs password.encoder.secret
		got := config("2", "--set-file", secret+"="+writeTemp(t, "secret", "hunter22\n"), "--yes").says(t, 0, "hidden")
		if strings.Contains(got.String(), "hunter22") {
			t.Errorf("the secret is shown: %s", got)
		}
		defer func() { config("2", "--unset", secret, "--yes").says(t, 0) }()
	}

	type line struct {
		Name, Source        string
		Value               *string
		Override, Sensitive bool
	}
	ours := jsonLines[line](t, config("2", "-o", "json").ok(t))
	theirs := s.toolSays(t, s.configTool(), "--describe", "--all", "--entity-type", "brokers", "--entity-name", "2")
	for _, l := range ours {
		value := "null"
		if l.Value != nil && *l.Value != "" {
			value = *l.Value
		}
		if strings.Contains(l.Name, "throttled") { // other tests set and remove these
			continue
		}
		expectMatch(t, theirs, `^%s=(%s)? sensitive=%t`, regexp.QuoteMeta(l.Name), regexp.QuoteMeta(value), l.Sensitive)
		if l.Override != (l.Name == name || l.Name == secret) || l.Name == name && value != "86400002" {
			t.Errorf("brokers config says %+v, %s", l, value)
		}
	}
	if len(ours) < strings.Count(theirs, " sensitive=")-2 {
		t.Errorf("only %d settings are listed", len(ours))
	}
	config("default", "-o", "json").says(t, 0, `"name":"`+name+`","override":true,"source":"cluster"`)

	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("3 brokers")
	term.press("3")
	term.waitFor("RACK")
	term.press("j", "c")
	t.Log("\n" + term.waitFor("broker 2", "* "+name, "read-only"))
	config("2", "--unset", name).says(t, 0, "86400001 (24.0 h), cluster")
	config("default", "--unset", name).says(t, 0, "86400000")
}

func (s secured) ClusterSettingsNameThePermissionThatTheyNeed(t *testing.T) {
	r := s.newReader(t)
	as := func(line string) outcome { return runKwhere(t, append(strings.Fields(line), "-F", r.properties)...) }
	const set, configure = "quotas set --user nobody producer_byte_rate=1MB --yes", "brokers config 1 --set log.cleaner.backoff.ms=999"
	for _, line := range []string{"quotas", set, "brokers config 1", "brokers config default", configure} {
		as(line).says(t, 1, "needs DescribeConfigs on the cluster")
	}
	as("groups -o json").says(t, 0, `"last_commit":null`, "need Read on topic __consumer_offsets")
	s.kwhere(t, "acls", "add", "--principal", r.user, "--operation", "DescribeConfigs", "--cluster-resource", "--yes").says(t, 0)
	for _, line := range []string{set, configure} {
		as(line).says(t, 1, "needs AlterConfigs on the cluster")
	}
}
