package groups

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/demo/sim"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/text/when"
	"kwhere/internal/topics"
	"kwhere/kafka"
)

func TestAResetOverwritesOnlyTheCommitsThatItShowed(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Produce(5)
	reset := plantest.Must(Reset(ctx, r.Cluster, "g", Target{Topic: "t", To: &when.Position{}}))(r)
	r.Check(r.Cluster.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 4}))
	r.Refused(reset, "the commits of group g have changed since")
}

func TestAShiftToMinusOneIsClampedAndRemovesNoCommit(t *testing.T) {
	r := plantest.New(t, nil)
	r.Produce(3)
	r.Check(r.Cluster.Kafka.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "t"}: 2}))
	for shift, want := range map[int64]int64{-3: 0, -1 << 63: 0, 1<<63 - 1: 3} {
		if plan := plantest.Must(Reset(t.Context(), r.Cluster, "g", Target{Topic: "t", Shift: shift}))(r); plan.Commits[0].New != want {
			t.Errorf("a shift by %d gives %+v", shift, plan.Commits)
		}
	}
}

func TestASlipThatWouldMeanTheEndIsRefused(t *testing.T) {
	r, now := plantest.New(t, nil), time.Now().UTC()
	r.Produce(3)
	for text, want := range map[string]string{
		now.Add(time.Hour).Format(time.DateTime): "is in the future",
		now.AddDate(0, 0, -1).Format("20060102"): "did you mean the time",
		fmt.Sprint(now.Unix() - 60):              "did you mean the time",
	} {
		position, err := when.Parse(text, now, time.UTC)
		r.Check(err)
		r.Fails(want)(topics.Purge(t.Context(), r.Cluster, "t", nil, position))
		r.Fails(want)(Reset(t.Context(), r.Cluster, "g", Target{Topic: "t", To: &position}))
	}
}

func TestAResetThatIsUndoneFailsWhereTheCommitLogIsDenied(t *testing.T) {
	r, ctx := plantest.NewWith(t, sim.Options{ConsumerOffsets: true}, nil), t.Context()
	r.Produce(3)
	r.Check(r.Cluster.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 3}))
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Topic: kafka.OffsetsTopic, Err: kerr.TopicAuthorizationFailed,
		Count: -1})
	plan := plantest.Must(Reset(ctx, r.Cluster, "g", Target{Topic: "t", To: &when.Position{}}))(r)

	// The consumer commits again once the reset has been read back and the watch has begun.
	var consumer sync.WaitGroup
	defer consumer.Wait()
	watch := plan.afterApply
	if watch == nil {
		t.Fatal("the plan does not watch the commits")
	}
	plan.afterApply = func(ctx context.Context) error {
		fetches := 0
		r.Sim.Kafka.ControlKey(kmsg.OffsetFetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			fetches++
			if fetches == 2 {
				consumer.Go(func() { _ = r.Cluster.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 3}) })
			}
			return nil, nil, false
		})
		return watch(ctx)
	}
	r.Refused(plan, "made and then undone")
}

func TestAPlanWhoseOffsetsMayNameOtherRecordsIsRefused(t *testing.T) {
	recreate := func(r plantest.Rig) {
		r.Applied(topics.Delete(r.Context(), r.Cluster, "t"))
		r.Check(r.Sim.CreateTopic("t", 1, nil))
		r.Check(r.Sim.SetLeader("t", 0, 1))
		r.Produce(2)
	}
	for want, c := range map[string]struct {
		options sim.Options
		change  func(plantest.Rig)
	}{
		"topic t was deleted and created again": {change: recreate},
		"topic t has grown to 3 partitions":     {change: func(r plantest.Rig) { r.Applied(topics.Grow(r.Context(), r.Cluster, "t", 3)) }},
		"t-0 has had a leader election":         {change: func(r plantest.Rig) { r.Check(r.Sim.SetLeader("t", 0, 2)) }},
		"t-0 was truncated or created again":    {sim.Options{Kafka: []kfake.Opt{kfake.MaxVersions(kversion.V2_0_0())}}, recreate},
	} {
		t.Run(want, func(t *testing.T) {
			r, ctx, latest := plantest.NewWith(t, c.options, nil), t.Context(), when.Position{Kind: when.Latest}
			r.Check(r.Sim.SetLeader("t", 0, 1))
			r.Produce(5)
			plans := []plantest.Plan{
				plantest.Must(topics.Purge(ctx, r.Cluster, "t", nil, latest))(r),
				plantest.Must(Reset(ctx, r.Cluster, "g", Target{Topic: "t", To: &latest}))(r),
				plantest.Must(Restore(ctx, r.Cluster, "g", Saved{Offsets: kafka.Offsets{{Topic: "t"}: 4}}))(r),
			}
			c.change(r)
			for _, plan := range plans {
				r.Refused(plan, want)
			}
			if commits, _ := commitsOf(ctx, r.Cluster, "g"); len(commits) > 0 || r.Sim.Kafka.PartitionInfo("t", 0).LogStartOffset > 0 {
				t.Errorf("something was changed; the commits are %v", commits)
			}
		})
	}
}
