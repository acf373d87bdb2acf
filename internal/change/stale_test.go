package change

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/demo/sim"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

func TestAPlanWhoseOffsetsMayNameOtherRecordsIsRefused(t *testing.T) {
	recreate := func(r rig) {
		r.applied(Delete(r.Context(), r.c, "t"))
		r.check(r.sim.CreateTopic("t", 1, nil))
		r.check(r.sim.SetLeader("t", 0, 1))
		r.produce(2)
	}
	for want, c := range map[string]struct {
		options sim.Options
		change  func(rig)
	}{
		"topic t was deleted and created again": {change: recreate},
		"topic t has grown to 3 partitions":     {change: func(r rig) { r.applied(Grow(r.Context(), r.c, "t", 3)) }},
		"t-0 has had a leader election":         {change: func(r rig) { r.check(r.sim.SetLeader("t", 0, 2)) }},
		"t-0 was cut back or created again":     {sim.Options{Kafka: []kfake.Opt{kfake.MaxVersions(kversion.V2_0_0())}}, recreate},
	} {
		t.Run(want, func(t *testing.T) {
			r, ctx, latest := newRigOf(t, c.options, nil), t.Context(), when.Position{Kind: when.Latest}
			r.check(r.sim.SetLeader("t", 0, 1))
			r.produce(5)
			plans := []*Plan{
				r.planned(Purge(ctx, r.c, "t", nil, latest)),
				r.planned(Reset(ctx, r.c, "g", Target{Topic: "t", To: &latest})),
				r.planned(Restore(ctx, r.c, "g", Saved{Offsets: kafka.Offsets{{Topic: "t"}: 4}})),
			}
			c.change(r)
			for _, plan := range plans {
				r.refused(plan, want)
			}
			if commits, _ := commitsOf(ctx, r.c, "g"); len(commits) > 0 || r.sim.Kafka.PartitionInfo("t", 0).LogStartOffset > 0 {
				t.Errorf("something was changed; the commits are %v", commits)
			}
		})
	}
}

func TestAMoveOverwritesNoThrottleThatCameAfterItsPlan(t *testing.T) {
	r, ctx := newRig(t, nil), t.Context()
	r.check(r.sim.SetReplicas("t", 0, 1))
	r.check(r.sim.SetReplicas("other", 0, 1))
	move := Placement{Brokers: []int32{2}, Throttle: 1 << 20}

	plan := r.planned(Reassign(ctx, r.c, "t", move))
	r.check(r.c.Kafka.EditBrokerConfig(ctx, 1, kafka.ConfigEdit{Set: map[string]string{leaderRate: "4096"}}))
	r.refused(plan, "the throttle of broker 1 has become 4 KiB/s")

	plan = r.planned(Reassign(ctx, r.c, "t", move))
	r.check(r.c.Kafka.EditTopicConfig(ctx, "other", kafka.ConfigEdit{Set: map[string]string{leaderList: everyReplica}}))
	r.refused(plan, "topic other has begun to use the throttle of broker 1")
	if got := r.throttles(); got != "[] [] 4 KiB/s none none" {
		t.Error(got)
	}
}
