package e2e

import (
	"strings"
	"testing"
)

// reader is a user with only Describe and Read on the topics and groups of one prefix.
type reader struct{ user, properties, topic, group, hidden string }

func (s secured) newReader(t *testing.T) reader {
	t.Helper()
	prefix, user := uniqueName(t), s.newUser(t)
	r := reader{user: user, properties: s.propertiesOf(t, user), topic: prefix + ".a", group: prefix + ".g",
		hidden: s.createTopic(t, topicSpec{})}
	s.createTopic(t, topicSpec{name: r.topic})
	s.fill(t, r.topic, 0, 7)
	s.fill(t, r.hidden, 0, 7)
	s.kwhere(t, "groups", "reset", r.group, "--topic", r.topic, "--to", "2", "--yes").says(t, 0)
	s.kwhere(t, "acls", "add", "--principal", user, "--operation", "Describe,Read", "--topic", prefix, "--group", prefix, "--prefixed").
		says(t, 0)
	return r
}

func (s secured) ACLsOfAReaderLimitTheSubcommands(t *testing.T) {
	r := s.newReader(t)
	s.kwhere(t, "acls", "add", "--principal", r.user, "--operation", "Describe", "--topic", r.hidden+".described").says(t, 0)
	s.fill(t, s.createTopic(t, topicSpec{name: r.hidden + ".described"}), 0, 7)
	names := strings.NewReplacer("TOPIC", r.topic, "GROUP", r.group, "HIDDEN", r.hidden, "USER", r.user, "ZOOKEEPER", s.ZooKeeper)
	for _, c := range []struct {
		line   string
		exit   int
		phrase string
	}{
		{"brokers", 0, "needs Describe on the cluster"},
		{"topics", 0, "TOPIC"},
		{"partitions TOPIC -o json", 0, `"end_offset":7`},
		{"partitions HIDDEN", 1, "needs Describe on topic HIDDEN"},
		{"groups -o json", 0, `"lag":5`},
		{"owners GROUP -o json", 0, `"committed":2`},
		{"owners HIDDEN", 1, "needs Describe on group HIDDEN"},
		{"consume TOPIC --raw", 0, "5\n6\n"},
		{"consume HIDDEN", 1, "needs Describe on topic HIDDEN"},
		{"consume HIDDEN.described", 1, "needs Read on topic HIDDEN.described"},
		{"topics config TOPIC", 1, "needs DescribeConfigs on topic TOPIC"},
		{"topics create TOPIC2 --partitions 1", 1, "needs Create on topic TOPIC2"},
		{"topics grow TOPIC --to 2 --yes", 1, "needs Alter on topic TOPIC"},
		{"topics purge TOPIC --yes", 1, "needs Delete on topic TOPIC"},
		{"topics delete TOPIC --yes", 1, "needs Delete on topic TOPIC"},
		{"topics reassign TOPIC", 1, "needs Describe on the cluster"},
		{"groups delete GROUP --yes", 1, "needs Delete on group GROUP"},
		{"groups reset GROUP --topic HIDDEN.described --to 1 --yes", 1, "needs Read on topic HIDDEN.described"},
		{"groups reset GROUP --topic TOPIC --to 3 --yes", 0, "read the commits back"},
		{"acls", 1, "needs Describe on the cluster"},
		{"acls -z ZOOKEEPER --principal USER -o json", 0, `"pattern":"prefixed","host":"*","source":"zookeeper"`},
		{"acls check -z ZOOKEEPER --principal USER --consumer --topic TOPIC --group GROUP", 0, "come from ZooKeeper"},
		{"acls check -z ZOOKEEPER --principal USER --producer --topic TOPIC", 1, "config could not be read"},
	} {
		t.Run(c.line, func(t *testing.T) {
			runKwhere(t, append(strings.Fields(names.Replace(c.line)), "-F", r.properties)...).says(t, c.exit, names.Replace(c.phrase))
		})
	}
}

func (s secured) ACLsOfAReaderLimitTheScreens(t *testing.T) {
	r := s.newReader(t)
	s.kwhere(t, "acls", "add", "--principal", r.user, "--operation", "Describe", "--topic", r.hidden).says(t, 0)
	term := openKwhere(t, "-F", r.properties)
	goTo := func(name string) {
		term.typeText(":" + name)
		term.press("enter")
	}
	term.waitFor(r.topic, r.hidden, r.group, "needs Describe on the cluster")

	goTo(r.topic)
	term.waitFor("1 partition · RF 1", r.group+" committed 2")
	term.press("c")
	term.waitFor("needs DescribeConfigs on topic " + r.topic)
	term.press("esc")
	term.waitFor(r.group + " committed 2")
	term.press("D")
	term.waitFor("Type " + r.topic)
	term.typeText(r.topic)
	term.press("enter")
	term.waitFor("needs Delete on topic " + r.topic)
	term.press("enter", "W")
	term.waitFor("moves", "needs Describe on the cluster")

	goTo(r.hidden)
	term.waitFor("offsets 0 to 7")
	term.press("m")
	term.waitFor("needs Read on topic " + r.hidden)

	goTo("groups")
	term.waitFor(r.group, "Empty")
	goTo("brokers")
	term.waitFor("127.0.0.1", "needs Describe on the cluster")
	goTo("acls")
	term.waitUntil("the ACL screen's denial", func(screen string) bool {
		return strings.Contains(screen, "needs Describe on the cluster") && strings.Contains(screen, "check")
	})
}
