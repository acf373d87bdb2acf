package doctor

import (
	"strings"
	"testing"

	"kwhere/kafka"
)

func TestTheClusterFailsWithoutALeaderOrUnderMinISR(t *testing.T) {
	c := simulate(t)
	settings := brokers(c.Brokers[0])
	must(t, c.SetISR("orders", 0, 1, 2))
	diagnose(t, settings, "").atWorst(t, Noted).has(t, stageISR, Noted, "1 partition of orders", "broker 3 lag")
	must(t, c.SetISR("orders", 0, 1))
	diagnose(t, settings, "").failsOnly(t, stageISR, "acks=all fail on 1 partition of orders", "brokers 2 and 3")
	must(t, c.SetISR("orders", 0, 1, 2, 3))
	must(t, c.SetLeader("orders", 1, kafka.NoBroker))
	diagnose(t, settings, "").failsOnly(t, stageLeaders, "No leader for 1 partition of orders", "Look for a failed log directory")
}

func TestTheBrokerToBringBackIsOneThatCanLead(t *testing.T) {
	live := kafka.Topology{Brokers: []kafka.Broker{{ID: 1}}}
	for _, c := range []struct {
		isr      []int32
		eligible kafka.EligibleLeaders
		want     string
	}{
		{isr: []int32{3}, want: "bring back broker 3 (it was last in sync"},
		{eligible: kafka.EligibleLeaders{Safe: []int32{3, 2}, LastKnown: []int32{1}},
			want: "bring back one of brokers 2 and 3 (it holds an eligible"},
		{eligible: kafka.EligibleLeaders{LastKnown: []int32{2}}, want: "bring back broker 2 (it was last eligible, but stopped uncleanly"},
		{isr: []int32{1}, want: "failed log directory on broker 1 (up"},
		{want: "which one is complete is not known"},
	} {
		if got := RecoveryStep(kafka.Partition{Replicas: []int32{1, 2, 3}, ISR: c.isr}, c.eligible, live); !strings.Contains(got, c.want) {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
