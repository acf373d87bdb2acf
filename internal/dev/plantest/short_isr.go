package plantest

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
)

// ShortISR starts a cluster whose topic orders has two replicas, a min ISR of 2, and only its leader in sync.
func ShortISR(t *testing.T) (*kfake.Cluster, *cluster.Cluster) {
	t.Helper()
	servers := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"), kfake.SleepOutOfOrder(),
		kfake.BrokerConfigs(map[string]string{"min.insync.replicas": "2"}))
	t.Cleanup(servers.Close)
	var settings config.Settings
	settings.Kafka.Brokers = servers.ListenAddrs()
	opened, err := cluster.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	topology, err := opened.Kafka.Brokers(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	servers.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		servers.KeepControl()
		reply := req.ResponseKind().(*kmsg.MetadataResponse)
		reply.ControllerID = 0
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: topology.Brokers[0].Host, Port: topology.Brokers[0].Port}}
		reply.Topics = []kmsg.MetadataResponseTopic{{
			Topic: new("orders"), Partitions: []kmsg.MetadataResponseTopicPartition{{Replicas: []int32{0, 1}, ISR: []int32{0}}},
		}}
		return reply, nil, true
	})
	return servers, opened
}
