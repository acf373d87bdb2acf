package trace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
)

func TestARecordBehindAnOpenTransactionIsFoundAndSaidToBeHeldBack(t *testing.T) {
	r := newRig(t, sim.Options{})
	plain, open := r.writer, r.client(kgo.TransactionalID("slow-writer"))
	r.must(open.BeginTransaction())
	r.writer = open
	r.write("inside", 0, 0, 1)
	r.writer = plain
	r.write(key, 0, 0, 1)
	r.commit(0)
	if s := r.find(t.Context(), key, func(Search) {}); !s.Complete() || len(s.Sightings) != 1 {
		t.Fatalf("%+v", s)
	}
	tracer := r.tracer(0, 1)
	r.expect(tracer, "the open transaction slow-writer of producer", "from offset 0", "not yet: behind an open transaction")
	r.must(txn.End(t.Context(), open, kgo.TryCommit))
	if after := r.expect(tracer, "1 offset to go"); after.Blocker != nil {
		t.Errorf("still held by %v", after.Blocker)
	}
}

func TestAnOffsetIsCompactedAwayOnlyIfTheTopicCompacts(t *testing.T) {
	r := newRig(t, sim.Options{})
	setPolicy := func(policy string) {
		_, err := kadm.NewClient(r.writer).AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: &policy}}, "t")
		r.must(err)
	}
	setPolicy("compact")
	for _, key := range []string{"first", key, key, "last"} {
		r.write(key, 0, 0, 1)
	}
	r.sim.Kafka.Compact()
	r.expect(r.tracer(0, 1), "was compacted away")
	setPolicy("delete")
	got := r.expect(r.tracer(0, 1), "has no record", "cleanup.policy=delete")
	if told := fmt.Sprint(Story{Trace: got}.Verdict()); got.State != Empty || strings.Contains(told, "compacted away") {
		t.Error(told)
	}
}
