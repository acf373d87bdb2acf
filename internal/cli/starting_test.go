package cli

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/demo/sim"
)

// brokerWithoutTopics starts a broker that lists no topic, and gives that code for each one that is asked for by name.
func brokerWithoutTopics(t *testing.T, code int16, controller int32, onDisk ...string) string {
	t.Helper()
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.MaxVersions(kversion.V2_7_0()))
	t.Cleanup(cluster.Close)
	addr := cluster.ListenAddrs()[0]
	host, portText, _ := net.SplitHostPort(addr)
	port, _ := strconv.Atoi(portText)
	cluster.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		reply := req.ResponseKind().(*kmsg.MetadataResponse)
		reply.ClusterID, reply.ControllerID = new(sim.ClusterID), controller
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: host, Port: int32(port)}}
		for _, topic := range req.(*kmsg.MetadataRequest).Topics {
			reply.Topics = append(reply.Topics, kmsg.MetadataResponseTopic{Topic: topic.Topic, ErrorCode: code})
		}
		return reply, nil, true
	})
	cluster.ControlKey(kmsg.DescribeLogDirs.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		reply := req.ResponseKind().(*kmsg.DescribeLogDirsResponse)
		reply.Dirs = []kmsg.DescribeLogDirsResponseDir{{Dir: "/data"}}
		for _, topic := range onDisk {
			reply.Dirs[0].Topics = append(reply.Dirs[0].Topics, kmsg.DescribeLogDirsResponseDirTopic{Topic: topic})
		}
		return reply, nil, true
	})
	return addr
}

func TestABrokerThatDeniesWhatItHasOnDiskIsStarting(t *testing.T) {
	starting := brokerWithoutTopics(t, kerr.UnknownTopicOrPartition.Code, 0, "orders")
	for _, command := range [][]string{{"topics"}, {"partitions", "orders"}, {"consume", "payments"}, {"topics", "config", "orders"}} {
		got := run(t, "", append(command, "-b", starting)...).expect(t, exitFailed, "the cluster is starting")
		if strings.Contains(got.stderr, "does not exist") {
			t.Errorf("%v: %s", command, got.stderr)
		}
	}

	empty := brokerWithoutTopics(t, kerr.UnknownTopicOrPartition.Code, 0)
	run(t, "", "-b", empty, "topics").expect(t, exitDone, "there is no topic")
	run(t, "", "-b", empty, "partitions", "orders").expect(t, exitFailed, "does not exist")
	hidden := brokerWithoutTopics(t, kerr.TopicAuthorizationFailed.Code, 0, "orders")
	run(t, "", "-b", hidden, "topics").expect(t, exitDone, "none that you may describe")
}

func TestBrokersThatDenyWhatZooKeeperHasAreStarting(t *testing.T) {
	simulated := simulate(t)
	if err := simulated.CreateTopic("orders", 1, nil); err != nil {
		t.Fatal(err)
	}
	flags := []string{"-b", brokerWithoutTopics(t, kerr.UnknownTopicOrPartition.Code, 0), "-z", simulated.ZooKeeper}
	run(t, "", append(flags, "topics")...).expect(t, exitPartial, "ZooKeeper's view", "the cluster is starting")
	run(t, "", append(flags, "consume", "orders")...).expect(t, exitFailed, "the cluster is starting")
	run(t, "", append(flags, "consume", "typo")...).expect(t, exitFailed, "does not exist")

	simulated.ZK.Set(sim.Chroot+"/admin/delete_topics/orders", nil)
	run(t, "", append(flags, "consume", "orders")...).expect(t, exitFailed, "does not exist")
}

func TestBrokersWithoutAControllerAreNotBelieved(t *testing.T) {
	addr := brokerWithoutTopics(t, kerr.UnknownTopicOrPartition.Code, -1)
	run(t, "", "-b", addr, "brokers").expect(t, exitPartial, "no controller is active", "ZooKeeper")
	run(t, "", "-b", addr, "topics", "--problems").expect(t, exitFailed, "no controller is active")
	run(t, "", "-b", addr, "doctor", "--timeout", "1m").expect(t, exitFailed, "1 failed, 3 unknown")
}
