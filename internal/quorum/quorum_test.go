package quorum

import (
	"testing"
	"time"

	"kwhere/kafka"
)

func TestAQuorumIsLostWithHalfOfItsVoters(t *testing.T) {
	q := kafka.Quorum{Nodes: []kafka.QuorumNode{
		{Role: kafka.QuorumLeader}, {Role: kafka.QuorumFollower}, {Role: kafka.QuorumFollower, SinceFetch: time.Minute},
		{Role: kafka.QuorumObserver}, {Role: kafka.QuorumObserver},
	}}
	if margin, _ := Margin(q); Lost(q) != nil || margin != "2 of 3 voters up, none to spare" {
		t.Errorf("got %q, %v", margin, Lost(q))
	}
	q.Nodes = append(q.Nodes, kafka.QuorumNode{Role: kafka.QuorumFollower, LogEndOffset: -1, SinceFetch: -1})
	if Lost(q) == nil {
		t.Error("two of four voters pass for a majority")
	}
}
