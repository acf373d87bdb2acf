package config

import (
	"os"
	"strings"
	"testing"

	"kwhere/internal/config/configfile"
)

func TestAClusterSavedAsReadOnlyIsSoByEveryRoad(t *testing.T) {
	t.Setenv("KWHERE_TEST_BROKERS", "from-env")
	inNewHome(t, map[string]string{
		"kwhere/prod": "bootstrap.servers=a,localhost:1\n", "copy": "metadata.broker.list=A:9092\n", "kwhere/login": plainLogin,
		"kwhere/config.yaml": `default: admin
clusters:
  prod: {read_only: true, properties: prod, zookeeper: z/kafka, rewrite: ["a:9092=localhost:2"]}
  lost: {read_only: true, properties: missing, brokers: b}
  login: {read_only: true, properties: login, settings: {bootstrap.servers: {env: KWHERE_TEST_BROKERS}}}
  admin: {properties: prod}
`,
	})
	check(t, os.Link("kwhere/login", "linked"))
	for _, c := range []struct {
		flags Flags
		name  string
	}{
		{Flags{Properties: "kwhere/prod"}, "prod"},
		{Flags{Properties: "copy"}, "prod"},
		{Flags{Brokers: "other,127.0.0.1:1"}, "prod"},
		{Flags{Brokers: "localhost:2"}, "prod"},
		{Flags{Brokers: "localhost:3", Rewrites: []string{"a:9092=localhost:3"}}, "prod"},
		{Flags{Overrides: []string{"bootstrap.servers=a"}}, "prod"},
		{Flags{ZooKeeper: "z:2181/kafka"}, "prod"},
		{Flags{ZooKeeper: "z"}, "prod"},
		{Flags{}, "prod"},
		{Flags{Brokers: "b"}, "lost"},
		{Flags{Brokers: "from-env"}, "login"},
		{Flags{Properties: "linked", Brokers: "other"}, "login"},
		{Flags{Cluster: "admin"}, ""},
		{Flags{Brokers: "a:9093"}, ""},
		{Flags{ZooKeeper: "z/staging"}, ""},
	} {
		s := resolved(t, c.flags)
		if s.Kafka.ReadOnly != (c.name != "") || s.Persistent.ReadOnly ||
			c.name != "" && !strings.Contains(s.ReadOnlyCause(), "name "+c.name+";") {
			t.Errorf("-b %q -z %q, %v: read-only is %t, because %q",
				c.flags.Brokers, c.flags.ZooKeeper, c.flags, s.Kafka.ReadOnly, s.ReadOnlyCause())
		}
	}
	for name, want := range map[string]bool{"": true, "writable": false} { // as the connect screen does
		s, err := ResolveCluster(t.Context(), Flags{}, configfile.Cluster{Name: name, Brokers: "a"})
		if err != nil || s.Kafka.ReadOnly != want {
			t.Errorf("a cluster named %q: read-only is %t, %v", name, s.Kafka.ReadOnly, err)
		}
	}
}

func TestNoMisplacedLineLosesReadOnly(t *testing.T) {
	const start = "clusters:\n  prod:\n    brokers: a\n"
	for rest, want := range map[string]string{
		"    settings:\n      acks: 1\n      read_only: true\n":                    "line 6: read_only has no effect under settings",
		"    settings:\n      Read-Only: yes\n":                                    "line 5: read_only has no effect under settings",
		"  read_only: true\n":                                                      "line 4: read_only has no effect among",
		"read_only: true\n":                                                        "line 4: read_only is not known here",
		"    read_only:\u00a0true\n":                                               "line 4 has a no-break space",
		"    readonly: true\n":                                                     "line 4: readonly is not known here",
		"    color: red\n      read_only:true\n":                                   "line 4: read_only has no effect within",
		"    settings:\n      ssl.ca.pem: |\n        x\n        read_only: true\n": "line 5: read_only has no effect within",
		"    read_only: true\n\tcolor: red\n":                                      "indent with spaces",
	} {
		inNewHome(t, map[string]string{"kwhere/config.yaml": start + rest})
		expectError(t, Flags{Cluster: "prod"}, want)
		if s := resolved(t, Flags{Brokers: "a"}); !s.Kafka.ReadOnly || !strings.Contains(s.ReadOnlyCause(), want) {
			t.Errorf("%q with -b: read-only is %t, because %q", rest, s.Kafka.ReadOnly, s.ReadOnlyCause())
		}
	}

	inNewHome(t, map[string]string{"kwhere/config.yaml": start + "    colour: red # not read-only\n", "client": "acks=1\nread_only=true\n"})
	if s := resolved(t, Flags{Brokers: "a"}); s.Kafka.ReadOnly {
		t.Errorf("a faulty file without read_only: %s", s.ReadOnlyCause())
	}
	expectError(t, Flags{Brokers: "a", Properties: "client"}, "client: line 2: read_only has no effect as a setting")
	expectError(t, Flags{Brokers: "a", Overrides: []string{"read.only=true"}}, "use --read-only")
}
