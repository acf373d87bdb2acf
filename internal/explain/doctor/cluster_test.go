package doctor

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/porttest"
)

func otherCluster(t *testing.T) string {
	t.Helper()
	other, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ClusterID("other"))
	must(t, err)
	t.Cleanup(other.Close)
	return other.ListenAddrs()[0]
}

func TestAdvertisedAddresses(t *testing.T) {
	c := simulate(t)
	second := c.Brokers[1]
	leadingTo := func(target string) outcome {
		settings := brokers(c.Brokers[0])
		settings.Kafka.Dial = redirect(map[string]string{second: target})
		return diagnose(t, settings, "orders")
	}
	leadingTo(porttest.Closed(t)).
		has(t, stageAdvertised, Failed, "Broker 2 advertises "+second, "refused", "advertised.listeners").
		has(t, stageAdvertised, Passed, "Broker 3").
		has(t, stageLeaders, Failed, "partition 1", "broker 2")
	leadingTo(otherCluster(t)).has(t, stageAdvertised, Failed, "Broker 2", "leads to another cluster", "cluster other")
	// A fake broker does not say who it is, like a real one that denies DescribeConfigs.
	leadingTo(c.Brokers[2]).failsOnly(t, stageLeaders, "orders-1", "leads to another broker")

	settings := brokers(c.Brokers[0])
	settings.Kafka.Dial = func(ctx context.Context, network, addr string) (net.Conn, error) {
		if addr == second {
			return nil, &net.DNSError{Name: "kafka-2.internal", Err: "no such host", IsNotFound: true}
		}
		return redirect(nil)(ctx, network, addr)
	}
	diagnose(t, settings, "").failsOnly(t, stageAdvertised, "kafka-2.internal does not resolve", "--rewrite "+second+"=")
}

func TestZooKeeperAndItsChroot(t *testing.T) {
	c, dead := simulate(t), porttest.Closed(t)
	server, _, _ := strings.Cut(c.ZooKeeper, "/")
	diagnose(t, zooKeeper(server), "orders").atWorst(t, Passed).
		has(t, stageChroot, Passed, "/kafka", "No chroot was given").has(t, stageListener, Passed, "PLAINTEXT")
	diagnose(t, zooKeeper(server+"/kafak"), "").failsOnly(t, stageChroot, "no Kafka under /kafak", "-z "+c.ZooKeeper)
	diagnose(t, zooKeeper(dead+","+c.ZooKeeper), "").atWorst(t, Noted).has(t, stageZooKeeper, Noted, "1 of 2", dead)
	diagnose(t, zooKeeper(dead, c.Brokers[0]), "orders").failsOnly(t, stageZooKeeper, "Nothing listens at "+dead).has(t, stageISR, Passed)
	diagnose(t, zooKeeper(c.ZooKeeper, otherCluster(t)), "").failsOnly(t, stageSameCluster, "different clusters", sim.ClusterID, "other")

	c.ZK.Set("/kafka/controller", []byte(`{"version":2,"brokerid":3000,"kraftControllerEpoch":4}`))
	diagnose(t, zooKeeper(c.ZooKeeper), "").atWorst(t, Noted).has(t, stageSameCluster, Noted, "KRaft")
	c.ZK.Deny("/kafka/brokers", "admin:secret")
	diagnose(t, zooKeeper(c.ZooKeeper), "").failsOnly(t, stageListener, "could not be read", "credentials")
	c.ZK.Delete("/kafka")
	diagnose(t, zooKeeper(server), "").failsOnly(t, stageChroot, "nor near", "KRaft")
}

func TestListenerChoice(t *testing.T) {
	c, dead := simulate(t), porttest.Closed(t)
	c.ZK.Delete("/kafka/brokers/ids")
	c.ZK.Set("/kafka/brokers/ids", nil)
	settings := zooKeeper(c.ZooKeeper)
	diagnose(t, settings, "").failsOnly(t, stageListener, "No broker is registered")

	c.ZK.Set("/kafka/brokers/ids/1", []byte(`{"endpoints":["INSIDE://`+dead+`","OUTSIDE://`+c.Brokers[0]+`"],
		"listener_security_protocol_map":{"INSIDE":"PLAINTEXT","OUTSIDE":"PLAINTEXT"}}`))
	diagnose(t, settings, "").atWorst(t, Passed).has(t, stageListener, Passed, "through listener OUTSIDE", "INSIDE fits too")
	settings.Listener = "inside"
	diagnose(t, settings, "").has(t, stageListener, Failed, "INSIDE").has(t, stageAdvertised,
		Failed, "Broker 1 advertises "+dead, "advertised.listeners")
	settings.Listener = "beside"
	diagnose(t, settings, "").failsOnly(t, stageListener, "named beside", "INSIDE (PLAINTEXT) and OUTSIDE (PLAINTEXT)")
	settings.Listener, settings.SecurityProtocol = "", "SSL"
	diagnose(t, settings, "").failsOnly(t, stageListener, "No broker has a listener for SSL")
}

func TestTopic(t *testing.T) {
	c := simulate(t)
	settings := brokers(c.Brokers[0])
	diagnose(t, settings, "ordres").failsOnly(t, stageTopic, "does not exist", "Did you mean orders?", "Auto-creation is")

	must(t, c.SetISR("orders", 1, 2, 3))
	diagnose(t, settings, "orders").atWorst(t, Noted).has(t, stageISR, Noted, "acks=all work", "partition 1")
	must(t, c.SetISR("orders", 1, 2))
	diagnose(t, settings, "orders").failsOnly(t, stageISR, "acks=all fail on partition 1", "in sync on broker 2.")
	must(t, c.SetISR("orders", 1, 1, 2, 3))
	must(t, c.SetLeader("orders", 2, sim.NoLeader))
	diagnose(t, settings, "orders").failsOnly(t, stageLeaders, "No leader for partition 2").has(t,
		stageISR, Passed, "where there is a leader")

	diagnose(t, settings, "").has(t, stageBrokers, Passed)
	must(t, c.SetReplicas("orders", 0, 1, 4))
	diagnose(t, settings, "").failsOnly(t, stageLeaders, "of orders").has(t, stageBrokers, Noted, "broker 4")
}
