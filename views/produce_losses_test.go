package views

import (
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
)

func TestAFailureIsToldOnWhateverScreenIsOpen(t *testing.T) {
	t.Parallel()
	screen, cluster, _ := openConsole(t, map[string]string{"linger.ms": "0", "request.timeout.ms": "500", "delivery.timeout.ms": "1000"})
	check(t, cluster.SetLeader("orders", 0, sim.NoLeader))
	screen.Type("order-42")
	screen.WaitFor("which has no leader")
	screen.Press("enter", "esc", "esc")
	screen.WaitFor("[1 topics]", "records, 1 failed and 0 may", "orders-0: ", "delivery.timeout.ms")
}

func TestASignalTellsOfRecordsThatWereStillWaitingTheirTurn(t *testing.T) {
	t.Parallel()
	screen, cluster, x := openConsole(t, map[string]string{"linger.ms": "0"})
	check(t, cluster.SetLeader("orders", 0, sim.NoLeader))
	screen.Type("order-42")
	screen.WaitFor("which has no leader")
	screen.Press("enter")
	screen.WaitFor("no leader, expires in")
	screen.Press("ctrl+p", "enter")
	screen.WaitFor("known once the queued records are flushed")
	x.close()
	if unsent := x.failure.Load(); unsent == nil || !strings.Contains((*unsent).Error(), "2 failed") {
		t.Errorf("the exit says %v", unsent)
	}
}
