package cli

import (
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
)

// sickCluster has a topic with a healthy, an under-min-ISR and an offline partition.
func sickCluster(t *testing.T) *sim.Cluster {
	t.Helper()
	c := simulate(t)
	for _, err := range []error{
		c.CreateTopic("orders", 3, map[string]string{"min.insync.replicas": "2"}),
		c.SetReplicas("orders", 0, 3, 1, 2), c.SetLeader("orders", 0, 3),
		c.SetReplicas("orders", 1, 2, 1, 3), c.SetISR("orders", 1, 2),
		c.SetReplicas("orders", 2, 1, 2, 3), c.SetLeader("orders", 2, sim.NoLeader),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return c
}

func TestTopicsInEveryFormat(t *testing.T) {
	c := sickCluster(t)
	for format, want := range map[string]string{
		"json": `{"topic":"orders","partitions":3,"replication_factor":3,` +
			`"internal":false,"under_replicated":1,"under_min_isr":1,"offline":1}` + "\n",
		"csv": "topic,partitions,replication_factor,internal,under_replicated,under_min_isr,offline\norders,3,3,false,1,1,1\n",
		"table": "TOPIC   PARTITIONS  REPLICATION-FACTOR  INTERNAL  UNDER-REPLICATED  UNDER-MIN-ISR  OFFLINE\n" +
			"orders           3                   3  no                       1              1        1\n",
	} {
		if got := run(t, "", "-z", c.ZooKeeper, "topics", "-o", format).expect(t, exitDone).stdout; got != want {
			t.Errorf("%s:\n%s\nwant\n%s", format, got, want)
		}
	}
}

func TestOfflinePartitionIsNullAndMakesTheResultPartial(t *testing.T) {
	c := sickCluster(t)
	got := run(t, "", "partitions", "orders", "--bootstrap-server", "PLAINTEXT://"+c.Brokers[0], "-o", "json").
		expect(t, exitPartial, "orders-2 has no leader").stdout
	for _, want := range []string{
		`"partition":0,"leader":3,"replicas":[3,1,2],"isr":[3,1,2],"start_offset":0,"end_offset":0`,
		`"partition":2,"leader":null,"replicas":[1,2,3]`, `"start_offset":null,"end_offset":null`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %s in\n%s", want, got)
		}
	}
}

func TestZooKeeperAnswersWhenNoBrokerDoes(t *testing.T) {
	c := sickCluster(t)
	c.StopBrokers()
	rows := rowsOf[topicRow](t,
		run(t, "", "topics", "-z", c.ZooKeeper, "-o", "json").expect(t, exitPartial, "ZooKeeper's view", "all are down"))
	if len(rows) != 1 || rows[0].Offline != 3 {
		t.Errorf("got %+v", rows)
	}
	run(t, "", "topics", "-b", c.Brokers[0]).expect(t, exitFailed, "no broker answers", c.Brokers[0], "refused", "kwhere doctor")
}

func TestBrokersAnswerWhenZooKeeperDoesNot(t *testing.T) {
	c := sickCluster(t)
	c.StopZooKeeper()
	rows := rowsOf[brokerRow](t, run(t, "", "brokers", "-b", c.Brokers[0], "-z", c.ZooKeeper, "-o", "json").expect(t, exitDone))
	if len(rows) != 3 || *rows[0].Rack != "a" || *rows[0].Controller || !*rows[sim.Controller-1].Controller {
		t.Errorf("got %+v", rows)
	}
}

func TestMistakesNameTheNextStep(t *testing.T) {
	c := sickCluster(t)
	host := strings.TrimSuffix(c.ZooKeeper, sim.Chroot)
	run(t, "", "partitions", "odrers", "-z", c.ZooKeeper).expect(t, exitFailed, "topic odrers does not exist (did you mean orders?)")
	run(t, "", "owners", "nobody", "-z", c.ZooKeeper).expect(t, exitFailed, "group nobody does not exist")
	run(t, "", "topics", "-z", host).expect(t, exitDone, "using the chroot /kafka")
	run(t, "", "topics", "-z", host+"/kafak").expect(t, exitFailed, "/kafak", "/kafka")
	run(t, "", "topics", "-b", c.ZooKeeper).expect(t, exitUsage, "use -z")
	run(t, "", "topics").expect(t, exitUsage, "no cluster given")
	run(t, "", "partitions").expect(t, exitUsage, "TOPIC is missing")
	run(t, "", "topcis").expect(t, exitUsage, "topics")
	run(t, "", "topics", "-o", "yaml").expect(t, exitUsage, "table, json or csv")
	run(t, "", "-z", c.ZooKeeper).expect(t, exitUsage, "needs a terminal")
}

func TestNewClusterSaysWhatToDoNext(t *testing.T) {
	run(t, "", "topics", "-z", simulate(t).ZooKeeper).expect(t, exitDone, "kwhere topics create")
}
