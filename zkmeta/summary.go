package zkmeta

import (
	"fmt"
	"path"
	"strings"
	"unicode"
)

// A describer says what a znode means. It sees only masked paths and data.
type describer func(Node) (string, error)

// kinds lists Kafka's znodes; the first pattern that matches wins.
var kinds = []struct {
	pattern  string
	describe describer
}{
	{"/", says("the root of Kafka's metadata")},
	{"/admin", says("requests to the controller")},
	{"/admin/delete_topics", counts("topic", "waiting to be deleted")},
	{"/admin/delete_topics/*", says("this topic is marked for deletion")},
	{"/admin/preferred_replica_election", describeRequest("preferred leader election for")},
	{"/admin/reassign_partitions", describeRequest("reassignment of")},
	{"/brokers", says("live brokers, and where each topic's replicas are")},
	{"/brokers/ids", counts("live broker", "")},
	{"/brokers/ids/*", describeBroker},
	{"/brokers/seqid", says("its version counts the broker ids that were generated")},
	{"/brokers/topics", counts("topic", "")},
	{"/brokers/topics/*", describeTopic},
	{"/brokers/topics/*/partitions", counts("partition", "")},
	{"/brokers/topics/*/partitions/*", says("a partition; its leader and ISR are in state")},
	{"/brokers/topics/*/partitions/*/state", describeState},
	{"/cluster", says("the cluster's identity")},
	{"/cluster/id", describeClusterID},
	{"/config", says("settings that override the defaults, quotas and SCRAM credentials")},
	{"/config/changes", counts("recent change", "of settings")},
	{"/config/changes/*", describeConfigChange},
	{"/config/brokers", counts("entry", "of broker settings")},
	{"/config/clients", counts("client id", "with quotas")},
	{"/config/ips", counts("address", "with quotas")},
	{"/config/topics", counts("entry", "of topic settings")},
	{"/config/users", counts("user", "with credentials or quotas")},
	{"/config/*/*", describeConfig},
	{"/config/users/*/clients", counts("client id", "with quotas for this user")},
	{"/config/users/*/clients/*", describeConfig},
	{"/consumers", counts("group", "of old consumers; newer groups are not in ZooKeeper")},
	{"/consumers/*", says("a group of old consumers")},
	{"/consumers/*/ids", counts("live member", "")},
	{"/consumers/*/ids/*", describeMember},
	{"/consumers/*/offsets", counts("topic", "with committed offsets")},
	{"/consumers/*/offsets/*", counts("partition", "with a committed offset")},
	{"/consumers/*/offsets/*/*", describeNumber("committed offset")},
	{"/consumers/*/owners", counts("topic", "with owners")},
	{"/consumers/*/owners/*", counts("partition", "with an owner")},
	{"/consumers/*/owners/*/*", describeOwner},
	{"/controller", describeController},
	{"/controller_epoch", describeNumber("controller epoch")},
	{"/delegation_token", says("delegation tokens")},
	{"/delegation_token/token_changes", counts("recent change", "of tokens")},
	{"/delegation_token/token_changes/*", describeTokenChange},
	{"/delegation_token/tokens", counts("delegation token", "under stand-in names")},
	{"/delegation_token/tokens/*", describeToken},
	{"/feature", describeFeatures},
	{"/isr_change_notification", counts("ISR change", "waiting for the controller")},
	{"/isr_change_notification/*", describeRequest("the ISR changed for")},
	{"/kafka-acl", says("ACLs on exact names, by resource type")},
	{"/kafka-acl/*", counts("resource", "with ACLs")},
	{"/kafka-acl/*/*", describeACLs},
	{"/kafka-acl-changes", counts("recent change", "of ACLs")},
	{"/kafka-acl-changes/*", describeACLChange},
	{"/kafka-acl-extended", says("ACLs on patterns of names")},
	{"/kafka-acl-extended/prefixed", says("ACLs on prefixes, by resource type")},
	{"/kafka-acl-extended/prefixed/*", counts("prefix", "with ACLs")},
	{"/kafka-acl-extended/prefixed/*/*", describeACLs},
	{"/kafka-acl-extended-changes", counts("recent change", "of prefixed ACLs")},
	{"/kafka-acl-extended-changes/*", describeACLChange},
	{"/latest_producer_id_block", describeProducerIDs},
	{"/log_dir_event_notification", counts("log directory failure", "waiting for the controller")},
	{"/log_dir_event_notification/*", describeLogDirEvent},
	{"/migration", describeMigration},
	{"/zookeeper", says("ZooKeeper's own data")},
}

func summarize(n Node) string {
	for _, kind := range kinds {
		if matched, _ := path.Match(kind.pattern, n.Path); !matched {
			continue
		}
		summary, err := kind.describe(n)
		if err != nil {
			summary = "cannot be decoded: " + err.Error()
		}
		return strings.Join(strings.FieldsFunc(summary, unicode.IsControl), " ")
	}
	return ""
}

func says(text string) describer {
	return func(Node) (string, error) { return text, nil }
}

func counts(noun, rest string) describer {
	return func(n Node) (string, error) {
		return strings.TrimSpace(count(n.Stat.Children, noun) + " " + rest), nil
	}
}

func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// joinFirst joins the first items, and says how many more there are.
func joinFirst(items []string) string {
	const shown = 5
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}
