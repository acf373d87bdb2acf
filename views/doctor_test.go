package views

import (
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
)

func TestDoctorFollowsATopicAsItBreaksAndHeals(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 2, map[string]string{"min.insync.replicas": "2"}))
	screen, _ := explore(t, settings)
	screen.WaitFor("orders")
	screen.Press("7")
	screen.WaitFor("Every check passes", "Broker 3 answers at "+simulated.Brokers[2])

	check(t, simulated.SetISR("orders", 1, 2))
	screen.Press("1")
	screen.WaitFor("orders")
	screen.Press("d")
	shown := screen.WaitFor("Something is wrong", "acks=all fail on partition 1", "checked")
	if strings.Index(shown, "✗ isr") > strings.Index(shown, "✓") {
		t.Errorf("the failure is not first:\n%s", shown)
	}
	check(t, simulated.SetISR("orders", 1, 1, 2, 3))
	screen.WaitFor("orders · Every check passes")
}

func TestExplorerShowsTheDiagnosisUntilItConnects(t *testing.T) {
	t.Parallel()
	simulated, settings := simulate(t, sim.Options{})
	check(t, simulated.CreateTopic("orders", 1, nil))
	simulated.StopBrokers()
	settings.ZooKeeper.Connect, settings.Kafka.Brokers = "", simulated.Brokers[:1]
	screen, _ := explore(t, settings)
	screen.WaitFor("Cannot connect; kwhere keeps trying", "Nothing listens at "+simulated.Brokers[0], "→ Check the port")
	check(t, simulated.StartBrokers())
	screen.WaitFor("orders")
}
