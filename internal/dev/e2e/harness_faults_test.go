package e2e

import (
	"io"
	"log"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/go-zookeeper/zk"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/apache"
)

// activeController asks the quorum under KRaft, where Metadata names any broker as the controller.
func (c *cluster) activeController(t *testing.T) int32 {
	t.Helper()
	if !c.kraft() {
		metadata, err := c.admin(t).BrokerMetadata(patiently(t))
		must(t, err)
		return metadata.Controller
	}
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{{Topic: "__cluster_metadata", Partitions: make([]kmsg.DescribeQuorumRequestTopicPartition, 1)}}
	quorum, err := request.RequestWith(patiently(t), c.client(t))
	must(t, err)
	return quorum.Topics[0].Partitions[0].LeaderID
}

func TestClusterOptions(t *testing.T) {
	proxy, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer proxy.Close()
	c := startCluster(t, apache.Options{
		Version:    apache.ZooKeeperVersion,
		Brokers:    1,
		Properties: map[string]string{"broker.rack": `Zoë\1`},
		Listeners:  []apache.Listener{{Name: "OTHER", Protocol: "PLAINTEXT"}},
		Advertise:  func(int, string) string { return proxy.Addr().String() },
	})

	server, chroot, _ := strings.Cut(c.ZooKeeper, "/")
	conn, _, err := zk.Connect([]string{server}, patience, zk.WithLogger(log.New(io.Discard, "", 0)))
	must(t, err)
	defer conn.Close()
	znode, _, err := conn.Get("/" + chroot + "/brokers/ids/1")
	must(t, err)
	broker := jsonLines[struct {
		Rack      string
		Endpoints []string
	}](t, string(znode))[0]
	want := []string{"PLAINTEXT://" + proxy.Addr().String(), "OTHER://" + c.Addresses("OTHER")[0]}
	if broker.Rack != `Zoë\1` || !slices.Equal(broker.Endpoints[:2], want) {
		t.Errorf("the broker registered as %s, want the endpoints %v", znode, want)
	}

	must(t, c.Close())
	for _, address := range []string{server, c.Brokers[0]} {
		if conn, err := net.Dial("tcp", address); err == nil {
			conn.Close()
			t.Errorf("%s still listens after Close", address)
		}
	}
}
