package groups

import (
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestForgettingRemovesOnlyTheCommitsThatItShowed(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	commit := func(topic string, offset int64) {
		r.Check(r.Cluster.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: topic}: offset}))
	}
	commit("t", 1)
	commit("other", 1)
	r.Fails("did you mean other?")(Forget(ctx, r.Cluster, "g", "othre"))
	r.Fails("group none does not exist")(Forget(ctx, r.Cluster, "none", "t"))
	stale := plantest.Must(Forget(ctx, r.Cluster, "g", "t"))(r)
	commit("t", 2)
	r.Refused(stale, "in topic t have changed")

	plan := plantest.Must(Forget(ctx, r.Cluster, "g", "t"))(r)
	commit("other", 2)
	r.Applied(plan, nil)
	if left, err := commitsOf(ctx, r.Cluster, "g"); err != nil || len(left) != 1 || left[kafka.TopicPartition{Topic: "other"}] != 2 {
		t.Error(left, err)
	}
	if again := plantest.Must(Forget(ctx, r.Cluster, "g", "t"))(r); again.Needless == "" {
		t.Error(again.Steps)
	}
}
