package topics

import (
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestAMoveOverwritesNoThrottleThatCameAfterItsPlan(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Check(r.Sim.SetReplicas("t", 0, 1))
	r.Check(r.Sim.SetReplicas("other", 0, 1))
	move := Placement{Brokers: []int32{2}, Throttle: 1 << 20}

	plan := plantest.Must(Reassign(ctx, r.Cluster, "t", move))(r)
	r.Check(r.Cluster.Kafka.EditBrokerConfig(ctx, 1, kafka.ConfigEdit{Set: map[string]string{leaderRate: "4096"}}))
	r.Refused(plan, "the throttle of broker 1 has become 4 KiB/s")

	plan = plantest.Must(Reassign(ctx, r.Cluster, "t", move))(r)
	r.Check(r.Cluster.Kafka.EditTopicConfig(ctx, "other", kafka.ConfigEdit{Set: map[string]string{leaderList: everyReplica}}))
	r.Refused(plan, "topic other has begun to use the throttle of broker 1")
	if got := throttlesOf(r); got != "[] [] 4 KiB/s none none" {
		t.Error(got)
	}
}
