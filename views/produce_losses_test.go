package views

import (
	"context"
	"strings"
	"testing"

	"kwhere/internal/demo/sim"
	"kwhere/kafka/producer"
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

func TestLeavingCountsRecordsThatTheProducerNeverTook(t *testing.T) {
	t.Parallel()
	screen, _, x := openConsole(t, nil)
	building, finish := context.WithCancel(t.Context())
	defer finish()
	x.session.producer.Burst(3, func(int) (producer.Record, error) {
		<-building.Done()
		return producer.Record{Topic: "missing"}, nil
	})
	left := false
	x.Leave(func() { left = true })
	screen.WaitFor("has 3 records that no broker has confirmed")
	screen.Press("f")
	finish()
	if screen.WaitFor("Not all were delivered", "3 failed"); left {
		t.Error("it left without a word")
	}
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
	if unsent := x.unsent.Load(); unsent == nil || !strings.Contains((*unsent).Error(), "2 failed") {
		t.Errorf("the exit says %v", unsent)
	}
}
