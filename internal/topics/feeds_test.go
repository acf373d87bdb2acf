package topics

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/live"
)

func TestTopicKeepsAnOldReaderWithAnOddZnodeAndDropsOneThatHasGone(t *testing.T) {
	servers, err := sim.Start(sim.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = servers.Close() })
	if err := servers.CreateTopic("orders", 2, nil); err != nil {
		t.Fatal(err)
	}
	const consumers = sim.Chroot + "/consumers/"
	servers.ZK.Set(consumers+"gone/offsets/orders/0", []byte("0"))
	servers.ZK.Set(consumers+"mailer/offsets/orders/0", []byte("0"))
	servers.ZK.Set(consumers+"mailer/offsets/orders/1", []byte("odd"))

	settings := config.Settings{SecurityProtocol: "PLAINTEXT"}
	settings.ZooKeeper.Connect = servers.ZooKeeper
	opened, err := cluster.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(opened.Close)
	ctx, stop := context.WithCancel(t.Context())
	c := live.New(opened, stop)
	c.PollReaders(ctx)                  // until its first snapshot
	readers := c.Readers.Latest().Value // the odd znode is told of again below
	if got := len(readers.ByTopic["orders"]); got != 2 {
		t.Fatalf("%d groups read the topic at first", got)
	}
	c.Readers.Publish(readers, nil)
	servers.ZK.Delete(consumers + "gone")

	traffic, err := NewTopic(c, "orders").readTraffic(t.Context(), Traffic{})
	if len(traffic.Readers) != 1 || traffic.Readers[0].Name != "mailer" {
		t.Errorf("the readers are %+v", traffic.Readers)
	}
	if text := fmt.Sprint(err); !strings.Contains(text, "orders/1") || strings.Contains(text, "gone") {
		t.Errorf("the error is %v", err)
	}
}

func TestTheFirstPollOfAShortISRKnowsTheMinimum(t *testing.T) {
	t.Parallel()
	servers, opened := plantest.ShortISR(t)
	servers.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		servers.KeepControl()
		servers.SleepControl(func() { <-t.Context().Done() }) // the broker that died was the controller
		return req.ResponseKind(), nil, true
	})
	layout, err := NewTopic(live.New(opened, func() {}), "orders").readLayout(t.Context(), Layout{})
	if err != nil || layout.MinISR != 2 {
		t.Errorf("the topic's min ISR is %d, with %v", layout.MinISR, err)
	}
}
