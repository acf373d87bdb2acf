package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type aclVerdict struct {
	Operation string
	Allowed   bool
}

// allowedByBroker asks the authorizer itself, which answers only those who may describe the topic.
func allowedByBroker(t *testing.T, client *kgo.Client, topic string) (operations []string) {
	t.Helper()
	described := describedByFranz(t, client, topic)
	if described.ErrorCode != 0 {
		return nil
	}
	for _, operation := range kadm.DecodeACLOperations(described.AuthorizedOperations) {
		operations = append(operations, strings.ToLower(strings.ReplaceAll(operation.String(), "_", "")))
	}
	slices.Sort(operations)
	return operations
}

func allowedByCheck(t *testing.T, o outcome) (operations []string) {
	t.Helper()
	exit := 0
	if strings.Contains(o.stderr, "open to all if") { // the brokers hide that setting's value
		exit = 3
	}
	o.says(t, exit)
	for _, verdict := range jsonLines[aclVerdict](t, o.stdout) {
		if verdict.Allowed {
			operations = append(operations, strings.ToLower(verdict.Operation))
		}
	}
	slices.Sort(operations)
	return operations
}

// ruleSets are arguments of "acls add", in which ME is the user, T the topic and PRE a prefix of it.
var ruleSets = []struct {
	rules   []string
	allowed string
}{
	{[]string{"ME --topic T --operation Read"}, "describe read"},
	{[]string{"ME --topic T --operation Write,AlterConfigs"}, "alterconfigs describe describeconfigs write"},
	{[]string{"ME --topic PRE --prefixed --operation Delete"}, "delete describe"},
	{[]string{"ME --topic T --prefixed --operation Alter"}, "alter describe"},
	{[]string{"ME --topic Tx --prefixed --operation All", "ME --topic PRE --operation All", "ME --topic T --operation Describe"},
		"describe"},
	{[]string{"ME --topic T --producer"}, "create describe write"},
	{[]string{"User:* --topic T --operation Read"}, "describe read"},
	{[]string{"User:other --topic T --operation All"}, ""},
	{[]string{"ME --topic T --operation Read --host 127.0.0.1", "ME --topic T --operation Write --host 192.0.2.7"}, "describe read"},
	{[]string{"ME --topic T --operation Read,Write", "ME --topic T --operation Read --deny --host 192.0.2.7",
		"ME --topic T --operation Write --deny --host 127.0.0.1"}, "describe read"},
	{[]string{"ME --topic T --operation Read", "User:* --topic PRE --prefixed --operation Read --deny"}, "describe"},
	{[]string{"ME --topic T --operation Describe,AlterConfigs", "ME --topic T --operation DescribeConfigs --deny"},
		"alterconfigs describe"},
	{[]string{"ME --topic T --operation Read", "ME --topic PRE --prefixed --operation All --deny"}, ""},
	{[]string{"ME --topic T --operation All", "ME --topic T --operation Write,Delete --deny"},
		"alter alterconfigs create describe describeconfigs read"},
	// Last, since it covers the topics of the others.
	{[]string{"ME --topic * --operation Write"}, "describe write"},
}

// compareVerdicts adds each set of rules for a topic of its own, and asks both kwhere and the broker.
func (c *cluster) compareVerdicts(t *testing.T, principal string, client *kgo.Client) {
	for _, set := range ruleSets {
		prefix := uniqueName(t)
		topic := c.createTopic(t, topicSpec{name: prefix + ".events"})
		names := map[string]string{"ME": principal, "T": topic, "Tx": topic + "x", "PRE": prefix}
		for _, rule := range set.rules {
			args := []string{"acls", "add", "--yes", "--principal"}
			for word := range strings.FieldsSeq(rule) {
				if name, stands := names[word]; stands {
					word = name
				}
				args = append(args, word)
			}
			c.kwhere(t, args...).says(t, 0, "Added")
		}
		check := allowedByCheck(t, c.kwhere(t, "acls", "check", "--principal", principal, "--host", "127.0.0.1",
			"--topic", topic, "-o", "json"))
		if broker := allowedByBroker(t, client, topic); !slices.Equal(check, broker) || strings.Join(check, " ") != set.allowed {
			t.Errorf("under %q kwhere allows %v and the broker %v; want [%s]", set.rules, check, broker, set.allowed)
		}
	}
}

func (s secured) ACLVerdictsAreTheAuthorizers(t *testing.T) {
	user := s.newUser(t)
	client := s.clientAs(t, user)
	s.compareVerdicts(t, "User:"+user, client)

	topic := uniqueName(t)
	mayCreate := func(exit int, phrase string) {
		t.Helper()
		s.kwhere(t, "acls", "check", "--principal", user, "--operation", "Create", "--topic", topic).says(t, exit, phrase)
		results, err := kadm.NewClient(client).ValidateCreateTopics(stepContext(t), 1, 1, nil, topic)
		must(t, err)
		if (results.Error() == nil) != (exit == 0) {
			t.Errorf("kwhere's exit is %d, and the broker answers %v", exit, results.Error())
		}
	}
	mayCreate(1, "super.users; the brokers set it but hide its value")
	s.kwhere(t, "acls", "add", "--principal", user, "--operation", "Create", "--cluster-resource", "--yes").says(t, 0)
	mayCreate(0, "Create on the cluster covers every topic")
}

func rulesByKadm(t *testing.T, admin *kadm.Client, principal string) (rules []string) {
	t.Helper()
	filter := kadm.NewACLs().AnyResource().ResourcePatternType(kmsg.ACLResourcePatternTypeAny).Operations().
		Allow(principal).AllowHosts().Deny(principal).DenyHosts()
	results, err := admin.DescribeACLs(stepContext(t), filter)
	must(t, err)
	for _, result := range results {
		must(t, result.Err)
		for _, acl := range result.Described {
			rules = append(rules, fmt.Sprint(acl.Permission, " ", acl.Operation, " ", acl.Type, " ", acl.Pattern))
		}
	}
	slices.Sort(rules)
	return rules
}

func (c *cluster) addAndDeleteRules(t *testing.T) {
	name, admin := uniqueName(t), c.admin(t)
	rules := func() []string { return rulesByKadm(t, admin, "User:"+name) }
	acls := func(line string) outcome {
		t.Helper()
		return c.kwhere(t, strings.Fields("acls "+strings.ReplaceAll(line, "NAME", name)+" --principal "+name)...)
	}
	acls("add --consumer --topic NAME --group NAME --yes").says(t, 0, "Added 3 rules")
	acls("add --operation Read --topic NAME --prefixed --yes").says(t, 0)
	const all = "[ALLOW DESCRIBE TOPIC LITERAL ALLOW READ GROUP LITERAL ALLOW READ TOPIC LITERAL ALLOW READ TOPIC PREFIXED]"
	becomes(t, "the rules", all, rules)

	acls("add --producer --topic NAME --read-only --yes").says(t, 1, "read-only")
	acls("delete --read-only --yes").says(t, 1, "read-only")
	acls("delete --read-only --dry-run").says(t, 0, "Delete 4 rules")
	becomes(t, "the rules", all, rules)

	acls("delete --topic NAME --yes").says(t, 0, "Deleted 2 rules", "allow User:"+name+" Describe on topic "+name)
	becomes(t, "the rules", "[ALLOW READ GROUP LITERAL ALLOW READ TOPIC PREFIXED]", rules)
}

func (s secured) ACLsAreAddedAndDeleted(t *testing.T) { s.addAndDeleteRules(t) }

func (s bothModes) ACLsWithoutAnAuthorizer(t *testing.T) {
	s.kwhere(t, "acls").says(t, 0, "no authorizer")
	s.kwhere(t, "acls", "check", "--principal", "alice", "--producer", "--topic", "x").says(t, 0, "no authorizer")
	s.kwhere(t, "acls", "add", "--principal", "alice", "--producer", "--topic", "x").says(t, 1, "no authorizer")
}
