package rebalance

import (
	"errors"
	"fmt"
	"testing"

	"kwhere/kafka"
)

// pod is the static member "pod" under some member id, and owns partition 0.
func pod(id string, away bool) []kafka.Member {
	owned := []kafka.TopicPartition{{Topic: "t"}}
	return []kafka.Member{{ID: id, InstanceID: "pod", Host: id, Assigned: owned, Target: owned, Away: away}}
}

func TestAStaticMembersRestartIsNoRebalance(t *testing.T) {
	var r Recorder
	for i := range 8 {
		r.Observe(second(float64(i)), kafka.Group{State: "Stable", Epoch: -1, Members: pod(fmt.Sprint(i), false)})
	}
	h := r.History()
	expectEvents(t, h.Events[:1], "-1 poll: pod restarted, no rebalance seen")
	first, _ := h.Letter("0")
	if last, _ := h.Letter("7"); h.Rebalances() != 0 || h.Churn(second(8)) != "" || len(h.MovedSince(second(0))) != 0 || first != last {
		t.Errorf("%d rebalances, letters %d and %d, and %q", h.Rebalances(), first, last, h.Churn(second(8)))
	}

	var logged Recorder
	logged.log(second(9), []generation{
		{at: second(1), first: 1, number: 1, members: pod("a", false), isFirst: true},
		{at: second(2), first: 1, number: 1, members: pod("b", false), isFirst: true},
		{at: second(3), first: 2, number: 2, members: pod("c", false)},
	})
	expectEvents(t, logged.History().Events[1:], "1 log: pod restarted, no rebalance", "2 log: pod restarted")
}

func TestAStaticMemberThatIsAwayOwnsNothing(t *testing.T) {
	var r Recorder
	r.Observe(second(0), kafka.Group{State: "Stable", Epoch: 3, Members: pod("a", false)})
	r.Observe(second(1), kafka.Group{State: "Reconciling", Epoch: 3, Members: pod("a", true)})
	if h := r.History(); !h.RebalancingSince.IsZero() || Owners(h.LastMembers(), kafka.TopicPartition{Topic: "t"}) != nil {
		t.Errorf("got %+v", h)
	}
	r.Observe(second(2), kafka.Group{State: "Stable", Epoch: 3, Members: pod("b", false)})
	expectEvents(t, r.History().Events, "3 poll: pod has left, and its partitions wait for it", "3 poll: pod restarted, no rebalance")
}

func TestNothingIsClaimedOfAssignmentsThatWereNotRead(t *testing.T) {
	for name, group := range map[string]kafka.Group{
		"Connect":     {Protocol: "connect", Members: []kafka.Member{{ID: "w"}}},
		"undecodable": {Protocol: "consumer", Members: []kafka.Member{{ID: "w", Err: errors.New("odd")}}},
	} {
		var r Recorder
		group.Type, group.State, group.Epoch = kafka.ClassicGroup, "Stable", -1
		for i := range 8 {
			r.Observe(second(float64(2*i)), group)
			r.poll(float64(2*i+1), "rebalancing")
		}
		expectEvents(t, r.History().Events[:1], "-1 poll: same members, assignments not read, took 1.0 s")
		if churn := r.History().Churn(second(16)); churn != "" {
			t.Errorf("%s: %s", name, churn)
		}
	}
}
