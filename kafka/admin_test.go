package kafka_test

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/kafka"
)

var anyRule = []kafka.ACL{{Principal: "User:a", Host: "*", Operation: "Read", ResourceType: "Topic", ResourceName: "t"}}

// everyChange sends each kind of changing request to a cluster with the topic t.
func everyChange(t *testing.T, c *kafka.Client) map[kmsg.Key]func() error {
	ctx, first := t.Context(), kafka.TopicPartition{Topic: "t"}
	return map[kmsg.Key]func() error{
		kmsg.CreateTopics:     func() error { return c.CreateTopic(ctx, kafka.TopicSpec{Name: "u", Partitions: 1, Replicas: 1}) },
		kmsg.CreatePartitions: func() error { return c.GrowTopic(ctx, "t", 2) },
		kmsg.DeleteTopics:     func() error { return c.DeleteTopic(ctx, "t") },
		kmsg.DeleteRecords:    func() error { return c.DeleteRecords(ctx, kafka.Offsets{first: 0}) },
		kmsg.IncrementalAlterConfigs: func() error {
			return c.EditTopicConfig(ctx, "t", kafka.ConfigEdit{Unset: []string{"retention.ms"}})
		},
		kmsg.ElectLeaders:              func() error { return c.ElectPreferredLeaders(ctx, "t", []int32{0}) },
		kmsg.AlterPartitionAssignments: func() error { return c.Reassign(ctx, "t", map[int32][]int32{0: {0}}) },
		kmsg.OffsetCommit:              func() error { return c.SetCommits(ctx, "g", kafka.Offsets{first: 0}) },
		kmsg.OffsetDelete:              func() error { return c.DeleteCommits(ctx, "g", []kafka.TopicPartition{first}) },
		kmsg.DeleteGroups:              func() error { return c.DeleteGroup(ctx, "g") },
		kmsg.CreateACLs:                func() error { return c.CreateACLs(ctx, anyRule) },
		kmsg.DeleteACLs:                func() error { return c.DeleteACLs(ctx, anyRule) },
	}
}

func adminRig(t *testing.T, config kafka.Config, options ...kfake.Opt) (*kfake.Cluster, *kafka.Client) {
	t.Helper()
	fake, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(1, "t"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	config.Brokers = fake.ListenAddrs()
	client := kafka.NewClient(config)
	t.Cleanup(client.Close)
	return fake, client
}

func TestAChangeWhoseReplyIsLostIsUncertainAndSentOnce(t *testing.T) {
	fake, client := adminRig(t, kafka.Config{})
	for key, change := range everyChange(t, client) {
		fake.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, net.ErrClosed, true })
		repeats := fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Observe: true, Count: -1})
		if err := change(); !errors.Is(err, kafka.ErrUncertain) || strings.Contains(err.Error(), "(*Client)") || repeats.Hits() > 0 {
			t.Errorf("%s: %v, after %d repeats", key.Name(), err, repeats.Hits())
		}
	}
}

func TestABrokersTimeoutIsUncertainToo(t *testing.T) {
	fake, client := adminRig(t, kafka.Config{})
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DeleteTopics}, Err: kerr.RequestTimedOut})
	if err := client.DeleteTopic(t.Context(), "t"); !errors.Is(err, kafka.ErrUncertain) {
		t.Error(err)
	}
}

func TestReadOnlyModeRefusesEveryChange(t *testing.T) {
	_, client := adminRig(t, kafka.Config{ReadOnly: true})
	for key, change := range everyChange(t, client) {
		if err := change(); !errors.Is(err, kafka.ErrReadOnly) || errors.Is(err, kafka.ErrUncertain) {
			t.Errorf("%s: %v", key.Name(), err)
		}
	}
}

func TestChangesFollowTheControllerAndTheCoordinator(t *testing.T) {
	fake, client := adminRig(t, kafka.Config{})
	changes := everyChange(t, client)
	for key, code := range map[kmsg.Key]*kerr.Error{
		kmsg.CreateTopics: kerr.NotController, kmsg.CreatePartitions: kerr.NotController, kmsg.OffsetCommit: kerr.NotCoordinator,
	} {
		refusals := fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: code, Count: 2})
		if err := changes[key](); err != nil || refusals.Hits() != 2 {
			t.Errorf("%s: %v, after %d refusals", key.Name(), err, refusals.Hits())
		}
	}
}

func TestADenialNamesTheMissingOperation(t *testing.T) {
	fake, client := adminRig(t, kafka.Config{})
	changes := everyChange(t, client)
	for key, c := range map[kmsg.Key]struct {
		code  *kerr.Error
		needs string
	}{
		kmsg.CreateTopics:            {kerr.TopicAuthorizationFailed, "Create on topic u"},
		kmsg.DeleteRecords:           {kerr.TopicAuthorizationFailed, "Delete on topic t"},
		kmsg.IncrementalAlterConfigs: {kerr.TopicAuthorizationFailed, "AlterConfigs on topic t"},
		kmsg.ElectLeaders:            {kerr.ClusterAuthorizationFailed, "Alter on the cluster"},
		kmsg.OffsetCommit:            {kerr.GroupAuthorizationFailed, "Read on group g"},
		kmsg.CreateACLs:              {kerr.ClusterAuthorizationFailed, "Alter on the cluster"},
	} {
		fake.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: c.code})
		if err := changes[key](); !errors.Is(err, kafka.ErrDenied) || err.Error() != "denied: this needs "+c.needs {
			t.Errorf("%s: %v", key.Name(), err)
		}
	}
}

func TestOldBrokersAreRefusedWithTheReleaseThatIsNeeded(t *testing.T) {
	_, client := adminRig(t, kafka.Config{ReadOnly: true}, kfake.MaxVersions(kversion.V2_2_0()))
	if err := client.Supports(t.Context(), kafka.FeatureElections); err != nil {
		t.Error(err)
	}
	for feature, release := range map[kafka.Feature]string{
		kafka.FeatureConfigEdits: "2.3", kafka.FeatureReassignments: "2.4", kafka.FeatureDefaultReplication: "2.4",
	} {
		err := client.Supports(t.Context(), feature)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "needs Kafka "+release) {
			t.Errorf("feature %d: %v", feature, err)
		}
	}
}

func TestARuleWithAGapDeletesNothing(t *testing.T) {
	_, client := adminRig(t, kafka.Config{})
	if err := client.CreateACLs(t.Context(), anyRule); err != nil {
		t.Fatal(err)
	}
	gap := anyRule[0]
	gap.Principal = ""
	if err := client.DeleteACLs(t.Context(), []kafka.ACL{gap}); err == nil {
		t.Error("a rule without a principal was sent")
	}
	if left, err := client.ACLs(t.Context()); err != nil || len(left) != 1 || left[0] != anyRule[0] {
		t.Errorf("left: %v, %v", left, err)
	}
}
