package kafka

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestABrokerThatComesBackWithoutTopicsIsNotBelievedAtOnce(t *testing.T) {
	const up, down, withoutTopics = 0, 1, 2
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	defer cluster.Close()
	client := NewClient(Config{Brokers: cluster.ListenAddrs()})
	defer client.Close()
	topology, err := client.Topology(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var state atomic.Int32
	cluster.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if state.Load() != withoutTopics {
			return nil, errors.New("down"), state.Load() == down
		}
		reply := req.ResponseKind().(*kmsg.MetadataResponse)
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: topology.Brokers[0].Host, Port: topology.Brokers[0].Port}}
		for _, topic := range req.(*kmsg.MetadataRequest).Topics {
			reply.Topics = append(reply.Topics,
				kmsg.MetadataResponseTopic{Topic: topic.Topic, ErrorCode: kerr.UnknownTopicOrPartition.Code})
		}
		return reply, nil, true
	})
	expect := func(name string, want error) {
		t.Helper()
		if _, err := client.Topic(t.Context(), name); !errors.Is(err, want) {
			t.Errorf("%s gives %v, want %v", name, err, want)
		}
	}

	state.Store(down)
	if _, err := client.Topology(t.Context()); err == nil {
		t.Fatal("the broker answers")
	}
	state.Store(up)
	expect("typo", ErrNotFound)
	state.Store(withoutTopics)
	downAt := client.downAt
	expect("orders", errNoTopicsYet)
	if _, err := client.Topology(t.Context()); !errors.Is(err, errNoTopicsYet) || client.downAt != downAt {
		t.Errorf("the list gives %v, and the outage has grown by %v", err, client.downAt.Sub(downAt))
	}
	client.downAt = time.Now().Add(-topicsReturnWithin)
	expect("orders", ErrNotFound)
}

func TestAClusterIsNotStartingWhileItsFirstTopicArrives(t *testing.T) {
	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "orders"))
	defer cluster.Close()
	seen := NewClient(Config{Brokers: cluster.ListenAddrs()})
	defer seen.Close()
	topology, err := seen.Brokers(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	// The first list comes before the broker has heard of the topic on its disk.
	cluster.ControlKey(kmsg.Metadata.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		reply := req.ResponseKind().(*kmsg.MetadataResponse)
		reply.Brokers = []kmsg.MetadataResponseBroker{{Host: topology.Brokers[0].Host, Port: topology.Brokers[0].Port}}
		return reply, nil, req.(*kmsg.MetadataRequest).Topics == nil
	})
	topology, err = seen.Topology(t.Context())
	if err != nil || len(topology.Topics) != 1 {
		t.Errorf("the topics are %+v, with %v", topology.Topics, err)
	}
}
