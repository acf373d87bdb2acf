package views

import (
	"strings"
	"testing"

	"kwhere/internal/demo/connectserver"
	"kwhere/internal/demo/sim"
)

func TestAFailedTaskIsFoundAndRestarted(t *testing.T) {
	t.Parallel()
	settings := stillCluster(t)
	worker, err := connectserver.Start(sim.ClusterID, map[string]*connectserver.Connector{
		"prod.eu-west-1.warehouse.orders.jdbc-sink": connectserver.FailedSink("orders", wideGroup),
	})
	check(t, err)
	t.Cleanup(func() { _ = worker.Close() })
	settings.Connect.URL = worker.URL
	screen, _ := explore(t, settings)
	screen.Resize(80, 24)
	follow(screen, []string{"?orders", ":connectors", "?FAILED", "j j"})
	awaitGolden(t, screen, "testdata/frames/80x24/connectors.txt", func() string { return mask(screen.Screen()) })
	for _, steps := range [][]string{{"enter", "?Sink.java:88"}, {"esc c", "?connection.url"}} {
		follow(screen, steps)
		if strings.Contains(screen.Screen(), "hunter22") {
			t.Errorf("a password is shown:\n%s", screen.Screen())
		}
	}
	follow(screen, []string{"esc R", "?FAILED → RUNNING", "y", "?was restarted, and is RUNNING"})
	if got := worker.Changes(); len(got) != 1 || !strings.HasSuffix(got[0], "/tasks/1/restart") {
		t.Errorf("the worker got %v", got)
	}
}
