package sim_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"kwhere/internal/demo/sim"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a cluster with independent clients of its brokers and its ZooKeeper.
type rig struct {
	*sim.Cluster
	t     testing.TB
	ctx   context.Context
	kafka *kgo.Client
	admin *kadm.Client
	zk    *zk.Conn
}

func start(t testing.TB, opts sim.Options) *rig {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	c, err := sim.Start(opts)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	r := &rig{Cluster: c, t: t, ctx: ctx}
	r.kafka = r.client(kgo.RecordPartitioner(kgo.ManualPartitioner()))
	r.admin = kadm.NewClient(r.kafka)
	r.zk, _, err = zk.Connect([]string{strings.TrimSuffix(c.ZooKeeper, sim.Chroot)},
		20*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	check(t, err)
	t.Cleanup(r.zk.Close)
	return r
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) client(opts ...kgo.Opt) *kgo.Client {
	r.t.Helper()
	cl, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.Brokers...), kgo.MetadataMinAge(10*time.Millisecond), kgo.ProducerLinger(0))...)
	check(r.t, err)
	r.t.Cleanup(cl.Close)
	return cl
}

// znode returns "absent" for a znode that does not exist.
func (r *rig) znode(path string) string {
	r.t.Helper()
	data, _, err := r.zk.Get(sim.Chroot + path)
	if errors.Is(err, zk.ErrNoNode) {
		return "absent"
	}
	check(r.t, err)
	return string(data)
}

func (r *rig) wantZnode(path, part string) {
	r.t.Helper()
	if got := r.znode(path); !strings.Contains(got, part) {
		r.t.Errorf("%s = %s, want %s in it", path, got, part)
	}
}

// metadata asks past the client's cache.
func (r *rig) metadata() *kmsg.MetadataResponse {
	r.t.Helper()
	resp, err := kmsg.NewPtrMetadataRequest().RequestWith(r.ctx, r.kafka)
	check(r.t, err)
	return resp
}

func (r *rig) wantPartition(topic string, index int, want string) {
	r.t.Helper()
	got := "absent"
	for _, t := range r.metadata().Topics {
		if *t.Topic == topic && index < len(t.Partitions) {
			p := t.Partitions[index]
			got = fmt.Sprintf("leader %d replicas %v isr %v offline %v error %d",
				p.Leader, p.Replicas, p.ISR, p.OfflineReplicas, p.ErrorCode)
		}
	}
	if !strings.HasPrefix(got, want) {
		r.t.Errorf("%s-%d: %s, want %s", topic, index, got, want)
	}
}

// produce sends once, and returns the broker's verdict.
func (r *rig) produce(acks kgo.Acks, topic string, partition int32) error {
	cl := r.client(kgo.RequiredAcks(acks), kgo.DisableIdempotentWrite(),
		kgo.RecordRetries(0), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	return cl.ProduceSync(r.ctx, &kgo.Record{Topic: topic, Partition: partition, Value: []byte("v")}).FirstErr()
}

func TestBrokersAndZooKeeperAgree(t *testing.T) {
	r := start(t, sim.Options{})
	meta := r.metadata()
	if meta.ControllerID != sim.Controller || *meta.ClusterID != sim.ClusterID || len(meta.Topics) != 0 || len(meta.Brokers) != 3 {
		t.Fatalf("metadata = %+v", meta)
	}
	for _, b := range meta.Brokers {
		addr := fmt.Sprintf("%s:%d", b.Host, b.Port)
		if addr != r.Brokers[b.NodeID-1] || *b.Rack != "abc"[b.NodeID-1:b.NodeID] {
			t.Errorf("broker %d is at %s in rack %s", b.NodeID, addr, *b.Rack)
		}
		r.wantZnode(fmt.Sprint("/brokers/ids/", b.NodeID), fmt.Sprintf(`"endpoints":["PLAINTEXT://%s"],"rack":%q`, addr, *b.Rack))
	}
	r.wantZnode("/controller", `"brokerid":3`)
	r.wantZnode("/cluster/id", sim.ClusterID)
	versions, err := kmsg.NewPtrApiVersionsRequest().RequestWith(r.ctx, r.kafka)
	check(t, err)
	if len(versions.FinalizedFeatures) != 0 {
		t.Errorf("a ZooKeeper-mode cluster has no features, got %v", versions.FinalizedFeatures)
	}
}

func TestUnderMinISRRefusesOnlyAcksAll(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 2, map[string]string{"min.insync.replicas": "2"}))
	check(t, r.SetISR("t", 0, 2))
	r.wantPartition("t", 0, "leader 2 replicas [1 2 3] isr [2] offline [] error 0")
	r.wantZnode("/brokers/topics/t/partitions/0/state", `{"controller_epoch":1,"leader":2,"version":1,"leader_epoch":2,"isr":[2]}`)
	if err := r.produce(kgo.AllISRAcks(), "t", 0); !errors.Is(err, kerr.NotEnoughReplicas) {
		t.Errorf("acks=all: %v", err)
	}
	check(t, r.produce(kgo.LeaderAck(), "t", 0))
	check(t, r.produce(kgo.AllISRAcks(), "t", 1))

	_, err := r.admin.AlterTopicConfigs(r.ctx, []kadm.AlterConfig{{Op: kadm.DeleteConfig, Name: "min.insync.replicas"}}, "t")
	check(t, err)
	check(t, r.produce(kgo.AllISRAcks(), "t", 0))
}

func TestLeaderlessPartition(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 1, nil))
	check(t, r.SetReplicas("t", 0, 4, 1))
	check(t, r.SetISR("t", 0, 4))
	r.wantPartition("t", 0, "leader -1 replicas [4 1] isr [4] offline [4] error 5")
	r.wantZnode("/brokers/topics/t/partitions/0/state", `"leader":-1`)
	r.wantZnode("/brokers/topics/t", `{"partitions":{"0":[4,1]}`)
	for broker := 1; broker <= 3; broker++ {
		req := kmsg.NewPtrListOffsetsRequest()
		req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: "t",
			Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: -1}}}}
		resp, err := req.RequestWith(r.ctx, r.kafka.Broker(broker))
		check(t, err)
		if code := resp.Topics[0].Partitions[0].ErrorCode; code != kerr.NotLeaderForPartition.Code {
			t.Errorf("broker %d lists offsets with error %d", broker, code)
		}
	}
	check(t, r.SetISR("t", 0, 1))
	check(t, r.produce(kgo.AllISRAcks(), "t", 0))
}

func TestChangesMadeInKfakeShow(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.Kafka.CreateTopic("t", 1, nil))
	r.wantPartition("t", 0, "leader 1 replicas [1 2 3]")
	check(t, r.Kafka.MoveTopicPartition("t", 0, 3))
	r.wantPartition("t", 0, "leader 3 replicas [1 2 3]")
	r.wantZnode("/brokers/topics/t/partitions/0/state", `"leader":3`)
}

func TestStopAndStartBrokers(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 1, nil))
	r.StopBrokers()
	if conn, err := net.Dial("tcp", r.Brokers[0]); err == nil {
		conn.Close()
		t.Error("a stopped broker accepts connections")
	}
	r.wantZnode("/brokers/ids/1", "absent")
	r.wantZnode("/controller", "absent")
	r.wantZnode("/brokers/topics/t/partitions/0/state", `"leader":1`)

	check(t, r.StartBrokers())
	r.wantZnode("/brokers/ids/1", "endpoints")
	r.StopZooKeeper()
	check(t, r.CreateTopic("u", 1, nil))
	check(t, r.produce(kgo.AllISRAcks(), "u", 0))
}

func TestBrokerHangsUpOnOtherProtocols(t *testing.T) {
	r := start(t, sim.Options{})
	for _, junk := range []string{"GET ", "\x00\x00\x00\x0a\x7f\x00\x00\x00\x00\x00\x00\x01\xff\xff"} {
		conn, err := net.Dial("tcp", r.Brokers[0])
		check(t, err)
		_, err = io.WriteString(conn, junk)
		check(t, err)
		if answer, _ := io.ReadAll(conn); len(answer) != 0 {
			t.Errorf("%q was answered with %q", junk, answer)
		}
		conn.Close()
	}
	r.metadata()
}

func TestControlsNameWhatIsWrong(t *testing.T) {
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("t", 1, nil))
	errs := []error{r.SetISR("t", 1, 1), r.SetLeader("t", 0, 9), r.CreateTopic("t", 1, nil)}
	check(t, r.Close())
	errs = append(errs, r.SetISR("t", 0, 1))
	for i, want := range []string{"no partition t-1", "broker 9", "TOPIC_ALREADY_EXISTS", "closed"} {
		if errs[i] == nil || !strings.Contains(errs[i].Error(), want) {
			t.Errorf("got %v, want %q", errs[i], want)
		}
	}
}

func TestManyTopics(t *testing.T) {
	r := start(t, sim.Options{EmptyTopics: 500})
	check(t, r.SetISR("topic-00499", 9, 1))
	topics := r.metadata().Topics
	if len(topics) != 500 || slices.ContainsFunc(topics, func(t kmsg.MetadataResponseTopic) bool { return len(t.Partitions) != 10 }) {
		t.Fatalf("got %d topics, want 500 of 10 partitions", len(topics))
	}
	r.wantPartition("topic-00499", 9, "leader 1 replicas [2 1 3] isr [1]")
	check(t, r.produce(kgo.AllISRAcks(), "topic-00499", 9))
}

func BenchmarkStart(b *testing.B) {
	for _, topics := range []int{0, 10_000} {
		b.Run(fmt.Sprint(topics, " topics"), func(b *testing.B) {
			for b.Loop() {
				c, err := sim.Start(sim.Options{EmptyTopics: topics})
				check(b, err)
				check(b, c.Close())
			}
		})
	}
}

func BenchmarkMetadataOf100000Partitions(b *testing.B) {
	r := start(b, sim.Options{EmptyTopics: 10_000})
	for b.Loop() {
		r.metadata()
	}
}
