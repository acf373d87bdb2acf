package e2e

import (
	"errors"
	"strings"
	"testing"
)

// The first death tells which broker to bring back. Under KRaft, the second takes the controller away.
func (s faults) LostLeadersAndALostQuorumFailTheDoctor(t *testing.T) {
	strict := map[string]string{"min.insync.replicas": "2"}
	lone := s.createTopic(t, topicSpec{assignment: [][]int32{{3}}})
	short := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 3}}, configs: strict})
	healthy := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}}, configs: strict})
	screen := openKwhere(t, "-b", s.Brokers[0])
	screen.selectTopic(short)

	must(t, s.Stop(stepContext(t), 3))
	first := screen.waitUntil("trouble in the topic's row",
		func(shown string) bool { return strings.Contains(rowOf(shown, short), "under") })
	if !strings.Contains(rowOf(first, short), "under min ISR") {
		t.Errorf("the first sight of the short ISR is\n%s", first)
	}
	why := "it was last in sync"
	if s.kraft() {
		why = "it holds an eligible leader replica"
	}
	eventually(t, func() error {
		whole := runDoctor(t, "-b", s.Brokers[0])
		return errors.Join(
			whole.find("leaders", "failed", "ring back broker 3 ("+why),
			whole.find("isr", "failed", "acks=all fail", "Bring back broker 3"),
			runDoctor(t, "-b", s.Brokers[0], lone).find("leaders", "failed", "Bring back broker 3 ("+why))
	})
	s.checkAgreesOnADeadBroker(t, lone, short)
	if !s.kraft() {
		return
	}

	s.checkFencedAndEligible(t, short)

	must(t, s.Kill(2))
	screen.waitFor("no controller is active, so leaders and ISRs are stale")
	d := runDoctor(t, "-b", s.Brokers[0], healthy, "--timeout", "8s").has(t, "controller", "failed", "No controller is active", "majority")
	if strings.Contains(d.String(), "acks=all work:") {
		t.Error(d)
	}
	if result := runKwhere(t, "quorum", "-b", s.Brokers[0], "--timeout", "4s"); result.exit != 1 ||
		!strings.Contains(result.stderr, "has no leader") && !strings.Contains(result.stderr, "no majority") {
		t.Error(result)
	}
	must(t, runCheck(t, "-b", s.Brokers[0], "--topic", healthy, "--timeout", "4s").is(1, "error no-controller cluster"))
	for _, command := range [][]string{{"topics"}, {"brokers"}, {"partitions", healthy}} {
		result := runKwhere(t, append(command, "-b", s.Brokers[0], "--timeout", "4s")...)
		if result.exit != 3 || !strings.Contains(result.stderr, "leaders and ISRs are stale") {
			t.Error(result)
		}
	}
}

// rowOf returns the last line of a screen that names the topic.
func rowOf(screen, topic string) (row string) {
	for line := range strings.Lines(screen) {
		if strings.Contains(line, topic) && !strings.Contains(line, "/"+topic) {
			row = line
		}
	}
	return row
}
