package views

import (
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
)

func TestNewClusterSaysWhatToDoAndShowsATopicUnasked(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	screen, _ := explore(t, settings)
	screen.WaitFor("No topics yet")
	check(t, cluster.CreateTopic("orders", 6, nil))
	screen.WaitFor("▸ orders 6 3")
}

func TestTroubleStandsOutAndOneKeyShowsOnlyThat(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("fine", 1, nil))
	check(t, cluster.CreateTopic("sick", 4, map[string]string{"min.insync.replicas": "2"}))
	for partition := range int32(4) {
		check(t, cluster.SetReplicas("sick", partition, 2, 3, 1))
	}
	check(t, cluster.SetISR("sick", 1, 2, 3))
	check(t, cluster.SetISR("sick", 2, 2))
	check(t, cluster.SetLeader("sick", 3, sim.NoLeader))
	screen, _ := explore(t, settings)
	shown := screen.WaitFor("1 offline, 1 under min ISR, 2 under-replicated", "fine")
	if strings.Index(shown, "sick") > strings.Index(shown, "fine") {
		t.Errorf("the topic with an offline partition is not first:\n%s", shown)
	}
	screen.Press("!")
	screen.WaitGone("fine")
	screen.Press("enter", "!")
	screen.WaitFor("2 3 1! 2 3 under-replicated", "2 3! 1! 2 under min ISR", "3 none 2 3 1", "only problems · 3 of 4")
}

func TestTopologyComesFromZooKeeperWhileEveryBrokerIsDown(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 2, nil))
	cluster.StopBrokers()
	screen, _ := explore(t, settings)
	screen.WaitFor("no broker answers", "this is ZooKeeper's view", "orders 2 3", "2 offline")
	screen.Press("enter")
	screen.WaitFor("0 none 1 2 3")
	check(t, cluster.StartBrokers())
	screen.WaitFor("0 1 1 2 3")
	screen.WaitGone("ZooKeeper's view")
}

func TestBrokersViewGoesOnWithoutZooKeeper(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	screen, _ := explore(t, settings)
	screen.WaitFor("3 brokers · zk /kafka")
	cluster.StopZooKeeper()
	check(t, cluster.CreateTopic("later", 1, nil))
	screen.WaitFor("zk lost", "the brokers' view alone", "later")
}

func TestOldDataStaysWithItsAge(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	settings.ZooKeeper.Connect, settings.Kafka.Brokers = "", cluster.Brokers
	check(t, cluster.CreateTopic("orders", 2, nil))
	screen, _ := explore(t, settings)
	screen.WaitFor("▸ orders")
	cluster.StopBrokers()
	screen.WaitFor("stale, ", " old: no broker answers", "▸ orders")
	check(t, cluster.StartBrokers())
	screen.WaitGone("stale")
}

func TestLastingDisagreementIsShown(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 1, nil))
	cluster.ZK.Delete("/kafka/brokers/ids/2")
	cluster.ZK.Set("/kafka/brokers/topics/orders/partitions/0/state", []byte(`{"version":1,"leader":3,"leader_epoch":9,"isr":[3]}`))
	screen, _ := explore(t, settings)
	screen.WaitFor("▸ orders")
	screen.Press("enter")
	screen.WaitFor("the brokers list [1 2 3] as alive, ZooKeeper [1 3]", "orders-0 is led by broker 1, and in ZooKeeper by broker 3")
}

func TestConfigsMarkOverrides(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 1, map[string]string{"retention.ms": "86400000"}))
	screen, _ := explore(t, settings)
	screen.WaitFor("▸ orders")
	screen.Press("c")
	screen.WaitFor("* 1 override", "▸ * retention.ms 86400000 24.0 h topic", "cleanup.policy delete default")
	cluster.StopBrokers()
	screen.WaitFor("ZooKeeper has only the overrides", "retention.ms 86400000")
}

func TestBrokersShowRackControllerAndTheDead(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	check(t, cluster.CreateTopic("orders", 1, nil))
	check(t, cluster.SetReplicas("orders", 0, 1, 9))
	check(t, cluster.SetISR("orders", 0, 1))
	screen, _ := explore(t, settings)
	screen.Press("3")
	screen.WaitFor("3 brokers up, 1 down", cluster.Brokers[0]+" a up 1 1", cluster.Brokers[2]+" c controller", "9 unknown down 0 1")
}

func TestZooKeeperTreeIsDecodedMaskedAndLive(t *testing.T) {
	t.Parallel()
	cluster, settings := simulate(t, sim.Options{})
	cluster.PublishConfig("users/app", map[string]string{
		"SCRAM-SHA-256": "salt=c2VjcmV0,stored_key=c2VjcmV0,server_key=c2VjcmV0,iterations=4096",
	})
	screen, _ := explore(t, settings)
	screen.Resize(120, 40)
	screen.Press("4")
	screen.WaitFor("broker 3 is the controller")
	for _, path := range []string{"/config", "/config/users"} {
		screen.Type("/" + path)
		screen.Press("enter")
		screen.WaitFor("▸ + " + path[strings.LastIndex(path, "/")+1:])
		screen.Press("enter", "esc")
	}
	screen.WaitFor("app")
	screen.Press("j")
	if shown := screen.WaitFor("secrets masked", "SCRAM-SHA-256"); strings.Contains(shown, "c2VjcmV0") {
		t.Errorf("a secret shows:\n%s", shown)
	}
	cluster.ZK.Set("/kafka/aardvark", []byte("\x1b[2Jstripes"))
	screen.WaitFor("aardvark", "[2Jstripes")
}

func TestEveryScreenSurvivesEverySize(t *testing.T) {
	t.Parallel()
	screen, x := exploreDemo(t)
	for _, keys := range []string{"1", "2", "3", "4", "1 j enter", "1 j c", "1 j P", "2 enter"} {
		screen.Resize(80, 24)
		screen.Press(strings.Fields(keys)...)
		screen.WaitGone("loading")
		for _, size := range [][2]int{{50, 12}, {40, 10}, {1, 1}, {51, 40}, {300, 12}} {
			screen.Resize(size[0], size[1])
			if len(x.shell.Frame()) != size[1] {
				t.Errorf("%s at %v has %d lines", keys, size, len(x.shell.Frame()))
			}
		}
		screen.Press("esc")
	}
}
