package sim_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
)

func TestZooKeeperFollowsATopicsLife(t *testing.T) {
	r := start(t, sim.Options{})
	_, err := r.admin.CreateTopic(r.ctx, 2, 2, map[string]*string{"retention.ms": new("1000")}, "t")
	check(t, err)
	r.wantZnode("/brokers/topics/t", `{"partitions":{"0":[1,2],"1":[2,3]},"topic_id":"`)
	r.wantZnode("/config/topics/t", `{"version":1,"config":{"retention.ms":"1000"}}`)

	_, err = r.admin.CreatePartitions(r.ctx, 1, "t")
	check(t, err)
	r.wantZnode("/brokers/topics/t/partitions/2/state", `"leader":3,"version":1,"leader_epoch":1,"isr":[3,1]`)
	r.wantPartition("t", 2, "leader 3 replicas [3 1] isr [3 1]")

	_, err = r.admin.AlterTopicConfigsState(r.ctx, []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("compact")}}, "t")
	check(t, err)
	r.wantZnode("/config/topics/t", `{"version":1,"config":{"cleanup.policy":"compact"}}`)

	_, err = r.admin.DeleteTopic(r.ctx, "t")
	check(t, err)
	r.wantZnode("/brokers/topics/t", "absent")
	r.wantZnode("/config/topics/t", "absent")
}

func TestConfigsNameTheirSource(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 1, map[string]string{"retention.ms": "1000"}))
	_, err := r.admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{{Name: "min.insync.replicas", Value: new("2")}})
	check(t, err)
	_, err = r.admin.AlterBrokerConfigs(r.ctx, []kadm.AlterConfig{{Name: "num.io.threads", Value: new("9")}}, 2)
	check(t, err)
	r.wantZnode("/config/brokers/<default>", `{"min.insync.replicas":"2"}`)
	r.wantZnode("/config/brokers/2", `{"num.io.threads":"9"}`)

	topics, err := r.admin.DescribeTopicConfigs(r.ctx, "t")
	check(t, err)
	brokers, err := r.admin.DescribeBrokerConfigs(r.ctx, 1, 2)
	check(t, err)
	got := map[string]string{}
	for _, resource := range append(topics, brokers...) {
		for _, c := range resource.Configs {
			got[resource.Name+" "+c.Key] = fmt.Sprint(c.MaybeValue(), " ", c.Source)
		}
	}
	for key, want := range map[string]string{
		"t retention.ms":        "1000 DYNAMIC_TOPIC_CONFIG",
		"t min.insync.replicas": "2 DYNAMIC_DEFAULT_BROKER_CONFIG",
		"t segment.bytes":       "1048576 STATIC_BROKER_CONFIG",
		"t cleanup.policy":      "delete DEFAULT_CONFIG",
		"t log.segment.bytes":   "",
		"2 broker.rack":         "b STATIC_BROKER_CONFIG",
		"2 zookeeper.connect":   r.ZooKeeper + " STATIC_BROKER_CONFIG",
		"2 num.io.threads":      "9 DYNAMIC_BROKER_CONFIG",
		"1 num.io.threads":      "",
	} {
		if got[key] != want {
			t.Errorf("%s = %q, want %q", key, got[key], want)
		}
	}
}

func TestLogDirSizesFollowReplicas(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 1, nil))
	_, err := r.admin.AlterPartitionAssignments(r.ctx, kadm.AlterPartitionAssignmentsReq{"t": {0: {3, 2}}})
	check(t, err)
	r.wantPartition("t", 0, "leader 3 replicas [3 2] isr [3 2]")
	check(t, r.produce(kgo.AllISRAcks(), "t", 0))

	dirs, err := r.admin.DescribeAllLogDirs(r.ctx, nil)
	check(t, err)
	if got := fmt.Sprint(dirs[1].Size(), dirs[2].Size(), dirs[3].Size()); got != "0 69 69" {
		t.Errorf("the brokers hold %s bytes, want 0 69 69", got)
	}
}

func TestElections(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 4, nil))
	check(t, errors.Join(r.SetLeader("t", 0, 2), r.SetISR("t", 2, 1), r.SetLeader("t", 3, sim.NoLeader)))
	elect := func(how kadm.ElectLeadersHow, partition int32) error {
		results, err := r.admin.ElectLeaders(r.ctx, how, kadm.TopicsSet{"t": {partition: {}}})
		check(t, err)
		return results["t"][partition].Err
	}
	for partition, want := range []error{nil, kerr.ElectionNotNeeded, kerr.PreferredLeaderNotAvailable} {
		if err := elect(kadm.ElectPreferredReplica, int32(partition)); !errors.Is(err, want) {
			t.Errorf("partition %d: %v, want %v", partition, err, want)
		}
	}
	check(t, elect(kadm.ElectLiveReplica, 3))
	for partition, want := range []string{"leader 1", "leader 2", "leader 1", "leader 1 replicas [1 3 2] isr [1]"} {
		r.wantPartition("t", partition, want)
	}
}

func TestZooKeeperFollowsACLs(t *testing.T) {
	r := start(t, sim.Options{})
	acl := kadm.NewACLs().TransactionalIDs("pay-").Allow("User:alice").AllowHosts("*").
		Operations(kadm.OpDescribeConfigs).ResourcePatternType(kadm.ACLPatternPrefixed)
	const path = "/kafka-acl-extended/prefixed/TransactionalId/pay-"
	_, err := r.admin.CreateACLs(r.ctx, acl)
	check(t, err)
	r.wantZnode(path, `{"acls":[{"principal":"User:alice","permissionType":"Allow","host":"*","operation":"DescribeConfigs"}],"version":1}`)
	_, err = r.admin.DeleteACLs(r.ctx, acl)
	check(t, err)
	r.wantZnode(path, "absent")
}
