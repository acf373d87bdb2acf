package groups

import (
	"os"
	"path/filepath"
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestASkipNeedsTheCommitAndTheFileThatItShowed(t *testing.T) {
	r, ctx, p := plantest.New(t, nil), t.Context(), kafka.TopicPartition{Topic: "t"}
	target := SkipTarget{TopicPartition: p, File: filepath.Join(t.TempDir(), "saved")}
	commit := func(offset int64) { r.Check(r.Cluster.Kafka.SetCommits(ctx, "g", kafka.Offsets{p: offset})) }
	r.Produce(5)
	commit(1)
	plan := plantest.Must(Skip(ctx, r.Cluster, "g", target))(r)
	commit(2)
	r.Refused(plan, "the commits of group g have changed since")
	commit(1)
	r.Check(os.Mkdir(target.File, 0o700))
	r.Refused(plan, "exists")
	if commits, err := commitsOf(ctx, r.Cluster, "g"); err != nil || commits[p] != 1 {
		t.Errorf("the commits are %v, %v", commits, err)
	}
	r.Check(r.Cluster.Kafka.DeleteRecords(ctx, kafka.Offsets{p: 3}))
	r.Fails("has expired")(Skip(ctx, r.Cluster, "g", target))
	commit(5)
	r.Fails("nothing to skip")(Skip(ctx, r.Cluster, "g", target))
}
