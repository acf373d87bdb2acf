package live

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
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
	c := New(opened, func() {})
	readers, _ := c.readReaders(t.Context(), Readers{}) // the odd znode is told of again below
	if got := len(readers.ByTopic["orders"]); got != 2 {
		t.Fatalf("%d groups read the topic at first", got)
	}
	c.Readers.Publish(readers, nil)
	servers.ZK.Delete(consumers + "gone")

	traffic, err := c.NewTopic("orders").readTraffic(t.Context(), Traffic{})
	if len(traffic.Readers) != 1 || traffic.Readers[0].Name != "mailer" {
		t.Errorf("the readers are %+v", traffic.Readers)
	}
	if text := fmt.Sprint(err); !strings.Contains(text, "orders/1") || strings.Contains(text, "gone") {
		t.Errorf("the error is %v", err)
	}
}
