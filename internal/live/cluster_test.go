package live

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
)

// shortISR starts a cluster whose topic orders has two replicas, a min ISR of 2, and only its leader in sync.
func shortISR(t *testing.T) (*kfake.Cluster, *Cluster) {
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
	return servers, New(opened, func() {})
}

func TestTheFirstPollOfAShortISRKnowsTheMinimum(t *testing.T) {
	t.Parallel()
	servers, c := shortISR(t)
	// The broker that died was the controller, and the other is busy.
	servers.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		servers.KeepControl()
		servers.SleepControl(func() { <-t.Context().Done() })
		return req.ResponseKind(), nil, true
	})
	servers.ControlKey(kmsg.DescribeConfigs.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		servers.DropControl()
		servers.SleepControl(func() { time.Sleep(detailsPatience + 200*time.Millisecond) })
		return nil, nil, false
	})
	state, err := c.readState(t.Context(), State{})
	if err != nil || state.Total.UnderMinISR != 1 {
		t.Errorf("the cluster's health is %+v, with %v and %v", state.Total, err, state.MinISRErr)
	}
	layout, err := c.NewTopic("orders").readLayout(t.Context(), Layout{})
	if err != nil || layout.MinISR != 2 {
		t.Errorf("the topic's min ISR is %d, with %v", layout.MinISR, err)
	}
}

func TestAMinISRThatCannotBeReadIsKeptOrSaidToBeUnknown(t *testing.T) {
	t.Parallel()
	servers, c := shortISR(t)
	known, _ := c.readState(t.Context(), State{})
	servers.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeConfigs}, Err: kerr.UnknownServerError, Count: -1})
	known.sweptAt = time.Time{}
	if kept, _ := c.readState(t.Context(), known); kept.Total.UnderMinISR != 1 || kept.MinISRErr != nil {
		t.Errorf("after a failure the health is %+v, with %v", kept.Total, kept.MinISRErr)
	}
	if fresh, _ := c.readState(t.Context(), State{}); fresh.MinISRErr == nil {
		t.Errorf("the health is %+v, and nothing says that the minimum is unknown", fresh.Total)
	}
}
