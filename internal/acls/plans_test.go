package acls

import (
	"testing"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

func TestADeletionSparesRulesThatCameAfterItsPlan(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Applied(Add(ctx, r.Cluster, Selection{Principal: "a", Topic: "t", Producer: true}))
	removal := plantest.Must(Delete(ctx, r.Cluster, func(kafka.ACL) bool { return true }))(r)
	r.Applied(Add(ctx, r.Cluster, Selection{Principal: "a", Topic: "t", Operations: []string{"Read"}}))
	r.Applied(removal, nil)
	if left, _ := r.Cluster.Kafka.ACLs(ctx); len(left) != 1 || left[0].Operation != "Read" {
		t.Errorf("the rules are %v", left)
	}
}
