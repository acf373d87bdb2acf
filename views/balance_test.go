package views

import (
	"testing"

	"kwhere/kafka"
)

func init() {
	trips["balance"] = []frame{
		{"drain", []string{"3", "?controller 3", "D"}},
		{"drain-refused", []string{"enter", "?cannot be drained"}},
		{"balance", []string{"esc B"}},
		{"all-moves", []string{"esc W", "?nothing is moving"}},
		{"forget", []string{"2", "?Stable", "X", "?Forget"}},
	}
}

func TestADrainIsWatchedThrottledAgainAndGuardedUntilItEnds(t *testing.T) {
	screen, x, simulated := operate(t, false)
	moving := holdMove(simulated)
	follow(screen, []string{"3", "?controller", "D", "enter", "?will be copied"})
	agree(screen, "throttle of broker 2 none → 50 MiB/s", "1 partition moving")
	screen.WaitFor("all topics", "throttled", "orders-0 1 2")
	screen.Press("R")
	fillIn(screen, "1MiB")
	agree(screen, "throttle of broker 2 50 MiB/s → 1 MiB/s", "1 partition moving")

	x.Leave(func() { t.Error("left without a question") })
	screen.WaitFor("moving under a throttle")
	screen.Press("n", "X")
	screen.WaitFor("moving to 2 → 1")
	screen.Press("n")
	moving.Store(false)
	screen.WaitFor("The throttle is cleared.", "is on broker 1.")
	if rates, err := x.session.Cluster.Kafka.BrokerConfig(t.Context(), 2, "leader.replication.throttled.rate"); err != nil ||
		len(rates) > 0 && rates[0].Source == kafka.SourceBroker {
		t.Error(rates, err)
	}
}

func TestBrokersAreBalancedAndElectedFromTheirList(t *testing.T) {
	screen, _, simulated := operate(t, false)
	check(t, simulated.CreateTopic("refunds", 1, nil))
	check(t, simulated.SetReplicas("refunds", 0, 1))
	follow(screen, []string{"3", "?controller", "B", "enter"})
	agree(screen, "refunds-0 1 → 2", "are in place")
	follow(screen, []string{"?E elect leaders", "E", "?Elect the preferred leaders", "esc"})
	check(t, simulated.SetReplicas("orders", 0, 3, 1))
	follow(screen, []string{"3", "E", "enter"})
	agree(screen, "orders-0 broker 1 → broker 3", "Handed 1 partition")
}

func TestAStaleCommitIsForgottenAndBroughtBack(t *testing.T) {
	screen, _, _ := operate(t, false)
	follow(screen, []string{"2", "?▸ billing", "X"})
	agree(screen, "orders-0 3 → no commit", "Removed 1 commit")
	screen.Press("u")
	agree(screen, "orders-0 no commit → 3", "Reset group billing")
}

func TestReadOnlyModeTurnsOffTheBrokersChanges(t *testing.T) {
	screen, _, _ := operate(t, true)
	follow(screen, []string{"3", "?controller", "D", "?drain is unavailable", "B", "?balance is unavailable",
		"E", "?elect leaders is unavailable", "2", "?▸ billing", "X", "?forget topic is unavailable"})
}

func TestThePlansForAllBrokersAreFoundByName(t *testing.T) {
	screen, _, _ := operate(t, false)
	follow(screen, []string{":balance", "?throttle", "esc", ":elect all", "?Elect the preferred leaders", "esc"})
	follow(screen, []string{":drain", "?Drain a broker", "enter", "?name the broker"})
}
