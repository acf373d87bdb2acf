package e2e

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kadm"

	"kwhere/zkmeta"
)

func (s zooKeeperMode) ZnodesAgreeWithTheBrokers(t *testing.T) {
	name := s.createTopic(t, topicSpec{assignment: [][]int32{{3, 1, 2}, {2, 3, 1}},
		configs: map[string]string{"retention.ms": "123456789"}})
	client, _ := openZnodes(t, s.ZooKeeper)
	metadata, err := s.admin(t).Metadata(t.Context(), name)
	must(t, err)
	topology, err := client.Topology(t.Context())
	must(t, errors.Join(append(topology.Problems, err)...))
	topic, _ := topology.Topic(name)
	topics, err := client.PartitionStates(t.Context(), topic)
	must(t, err)

	id := metadata.Topics[name].ID
	want := []string{fmt.Sprintln(metadata.Cluster, metadata.Controller, false, base64.RawURLEncoding.EncodeToString(id[:]))}
	got := []string{fmt.Sprintln(topology.ClusterID, topology.Controller.ID, topology.Controller.KRaft, topic.ID)}
	if topic.ID == "" && id == (kadm.TopicID{}) { // before Kafka 2.8
		want[0] = fmt.Sprintln(metadata.Cluster, metadata.Controller, false, "")
	}
	for _, b := range metadata.Brokers {
		want = append(want, fmt.Sprintln(b.NodeID, *b.Rack, b.Host, b.Port, "PLAINTEXT"))
	}
	for _, b := range topology.Brokers {
		got = append(got, fmt.Sprintln(b.ID, b.Rack, b.Endpoints[0].Host, b.Endpoints[0].Port, b.Endpoints[0].Protocol))
	}
	for _, p := range metadata.Topics[name].Partitions.Sorted() {
		want = append(want, fmt.Sprintln(p.Partition, p.Replicas, p.Leader, p.ISR, p.LeaderEpoch))
	}
	for _, p := range topics[0].Partitions {
		if !s.since("2.1") {
			p.State.LeaderEpoch = -1 // the brokers do not tell it
		}
		got = append(got, fmt.Sprintln(p.Partition, p.Replicas, p.State.Leader, p.State.ISR, p.State.LeaderEpoch))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-brokers +ZooKeeper)\n%s", diff)
	}
	if overrides, err := client.TopicConfig(t.Context(), name); len(overrides) != 1 || overrides["retention.ms"] != "123456789" {
		t.Errorf("the overrides are %v, %v", overrides, err)
	}
}

func (s zooKeeperMode) ZnodesAreAllDecodedAndSecretsMasked(t *testing.T) {
	s.needKafka(t, "2.7", "setting a SCRAM password through the brokers")
	user := uniqueName(t)
	altered, err := s.admin(t).AlterUserSCRAMs(t.Context(), nil,
		[]kadm.UpsertSCRAM{{User: user, Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "hunter2"}})
	must(t, errors.Join(err, altered.Error()))
	writer, chroot := znodeWriter(t, s.ZooKeeper)
	stored, _, err := writer.Get(chroot + "/config/users/" + user)
	if !strings.Contains(string(stored), "stored_key=") {
		t.Fatalf("Kafka stored %q, %v", stored, err)
	}

	client, _ := openZnodes(t, s.ZooKeeper)
	node, err := client.Get(t.Context(), "/config/users/"+user)
	if want := `{"version":1,"config":{"SCRAM-SHA-512":"[hidden]"}}`; string(node.Data) != want || !node.Masked {
		t.Errorf("got %s, %v, want %s", node.Data, err, want)
	}
	printed := runKwhere(t, "-z", s.ZooKeeper, "zk", "get", node.Path, "-o", "json").ok(t)
	if rows := jsonLines[struct{ Data string }](t, printed); len(rows) != 1 || rows[0].Data != string(node.Data) {
		t.Errorf("zk get printed %s", printed)
	}
	for queue := []string{"/"}; len(queue) > 0; queue = queue[1:] {
		nodes, err := client.List(t.Context(), queue[0])
		if !errors.Is(err, zkmeta.ErrNotFound) { // other tests delete topics
			must(t, err)
		}
		for _, node := range nodes {
			if node.Summary == "" || strings.Contains(node.Summary, "cannot") || strings.Contains(node.Summary+string(node.Data), "salt=") {
				t.Errorf("%s is %q, from %q", node.Path, node.Summary, node.Data)
			}
			if node.Stat.Children > 0 {
				queue = append(queue, node.Path)
			}
		}
	}
}

func (s zooKeeperMode) ZnodesOfOldConsumers(t *testing.T) {
	name := uniqueName(t)
	member := name + "_host-1-1500000000000-ab12cd34"
	writer, chroot := znodeWriter(t, s.ZooKeeper)
	for _, znode := range [][2]string{
		{""}, {"/ids"}, {"/owners"}, {"/owners/orders"}, {"/offsets"}, {"/offsets/orders"},
		{"/ids/" + member, `{"version":1,"subscription":{"orders":2},"pattern":"static","timestamp":"1500000000000"}`},
		{"/owners/orders/0", member + "-1"},
		{"/offsets/orders/0", "42"},
	} {
		path, err := writer.Create(chroot+"/consumers/"+name+znode[0], []byte(znode[1]), 0, zk.WorldACL(zk.PermAll))
		must(t, err)
		t.Cleanup(func() { must(t, writer.Delete(path, -1)) })
	}

	client, _ := openZnodes(t, s.ZooKeeper)
	if names, err := client.ConsumerGroups(t.Context()); !slices.Contains(names, name) {
		t.Errorf("the groups are %v, %v", names, err)
	}
	got, err := client.ConsumerGroup(t.Context(), name)
	must(t, err)
	want := zkmeta.ConsumerGroup{
		Name:       name,
		Members:    []zkmeta.Member{{ID: member, Subscription: map[string]int{"orders": 2}, Pattern: "static"}},
		Partitions: []zkmeta.GroupPartition{{Topic: "orders", Owner: member + "-1", MemberID: member, Offset: 42}},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(time.Time{})); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}

	s.commitAt(t, name, s.createTopic(t, topicSpec{}), map[int32]int64{0: 0})
	both := runKwhere(t, "-z", s.ZooKeeper, "owners", name, "-o", "json")
	if !strings.Contains(both.stdout, `"source":"brokers"`) || !strings.Contains(both.stdout, `"source":"zookeeper"`) {
		t.Errorf("with a group of that name on the brokers too: %s", both)
	}
}

func (s zooKeeperMode) ZnodesUnderAWrongChroot(t *testing.T) {
	hosts, _, _ := strings.Cut(s.ZooKeeper, "/")
	wrong, _ := openZnodes(t, hosts+"/kafak")
	if _, err := wrong.Topology(t.Context()); err == nil || !strings.HasSuffix(err.Error(), "connect to "+s.ZooKeeper) {
		t.Errorf("a wrong chroot gives %v", err)
	}
	writer, _ := znodeWriter(t, s.ZooKeeper)
	if created, _, err := writer.Exists("/kafak"); created || err != nil {
		t.Errorf("the wrong chroot exists: %v, %v", created, err)
	}
	bare, _ := openZnodes(t, hosts)
	if chroot, guessed, err := bare.Chroot(t.Context()); chroot != "/kafka" || !guessed {
		t.Errorf("no chroot gives %q, %v, %v", chroot, guessed, err)
	}
}

func (s zooKeeperMode) ZnodesBehindADigest(t *testing.T) {
	writer, _ := znodeWriter(t, s.ZooKeeper)
	top := "/" + uniqueName(t)
	for _, path := range []string{"", "/kafka", "/kafka/brokers", "/kafka/brokers/ids"} {
		acl := append(zk.DigestACL(zk.PermRead, "admin", "pw"), zk.WorldACL(zk.PermCreate|zk.PermDelete)...)
		_, err := writer.Create(top+path, nil, 0, acl)
		must(t, err)
		t.Cleanup(func() { must(t, writer.Delete(top+path, -1)) })
	}
	hosts, _, _ := strings.Cut(s.ZooKeeper, "/")
	for digest, want := range map[string]error{"": zkmeta.ErrDenied, "admin:wrong": zkmeta.ErrDenied, "admin:pw": nil} {
		client, err := zkmeta.Open(zkmeta.Config{Connect: hosts + top + "/kafka", Digest: digest, Timeout: maxWait})
		must(t, err)
		t.Cleanup(client.Close)
		if _, err := client.Brokers(t.Context()); !errors.Is(err, want) {
			t.Errorf("digest %q gives %v, want %v", digest, err, want)
		}
	}
}

func (s zooKeeperMode) ZnodeWatchesOutliveTheirSession(t *testing.T) {
	client, tap := openZnodes(t, s.ZooKeeper)
	watch := watchZnodes(t, client.Watch)
	createAndSee := func() {
		name := s.createTopic(t, topicSpec{partitions: 2})
		watch.until(t, "topic "+name, func(topology zkmeta.Topology) bool {
			topic, _ := topology.Topic(name)
			return len(topic.Partitions) == 2
		})
	}
	watch.until(t, "the brokers", func(topology zkmeta.Topology) bool { return len(topology.Brokers) == 3 })
	createAndSee()
	tap.expireSession(t)
	watch.untilUnreachable(t)
	watch.until(t, "the brokers again", func(topology zkmeta.Topology) bool { return len(topology.Brokers) == 3 })
	createAndSee()
}
