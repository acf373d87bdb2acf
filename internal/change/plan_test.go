package change

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/access"
	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// rig is a simulated cluster with the topics t and other, of one partition each.
type rig struct {
	*testing.T
	sim *sim.Cluster
	c   *cluster.Cluster
}

func newRig(t *testing.T, configs map[string]string) rig {
	return newRigOf(t, sim.Options{}, configs)
}

func newRigOf(t *testing.T, options sim.Options, configs map[string]string) rig {
	t.Parallel()
	r := rig{T: t}
	var err error
	r.sim, err = sim.Start(options)
	r.check(err)
	t.Cleanup(func() { _ = r.sim.Close() })
	r.check(r.sim.CreateTopic("t", 1, configs))
	r.check(r.sim.CreateTopic("other", 1, nil))
	r.c, err = cluster.Open(config.Settings{Name: "test", Kafka: kafka.Config{Brokers: r.sim.Brokers}})
	r.check(err)
	t.Cleanup(r.c.Close)
	return r
}

func (r rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) planned(plan *Plan, err error) *Plan {
	r.Helper()
	r.check(err)
	return plan
}

func (r rig) applied(plan *Plan, err error) string {
	r.Helper()
	result, err := r.planned(plan, err).Apply(r.Context())
	r.check(err)
	return result
}

func (r rig) refused(plan *Plan, want string) {
	r.Helper()
	if _, err := plan.Apply(r.Context()); err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("%s: %v, want %q", plan.Title, err, want)
	}
}

func (r rig) produce(count int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(r.sim.Brokers...), kgo.DefaultProduceTopic("t"), kgo.ProducerLinger(0))
	r.check(err)
	defer client.Close()
	for range count {
		r.check(client.ProduceSync(r.Context(), kgo.StringRecord("v")).FirstErr())
	}
}

func TestAPlanChangesOnlyWhatItShowed(t *testing.T) {
	r, ctx := newRig(t, nil), t.Context()
	r.produce(3)
	purge := r.planned(Purge(ctx, r.c, "t", nil, when.Position{Kind: when.Latest}))
	r.produce(2)
	r.applied(purge, nil)
	if start := r.sim.Kafka.PartitionInfo("t", 0).LogStartOffset; start != 3 {
		t.Errorf("the log starts at %d", start)
	}

	reset := r.planned(Reset(ctx, r.c, "g", Target{Topic: "t", To: &when.Position{}}))
	r.check(r.c.Kafka.SetCommits(ctx, "g", kafka.Offsets{{Topic: "t"}: 4}))
	r.refused(reset, "the commits of group g have changed since")

	deletion := r.planned(Delete(ctx, r.c, "t"))
	r.applied(Delete(ctx, r.c, "t"))
	r.applied(Create(ctx, r.c, kafka.TopicSpec{Name: "t", Partitions: 1}))
	r.refused(deletion, "created again since")

	r.applied(AddACLs(ctx, r.c, access.Selection{Principal: "a", Topic: "t", Producer: true}))
	removal := r.planned(DeleteACLs(ctx, r.c, func(kafka.ACL) bool { return true }))
	r.applied(AddACLs(ctx, r.c, access.Selection{Principal: "a", Topic: "t", Operations: []string{"Read"}}))
	r.applied(removal, nil)
	if left, _ := r.c.Kafka.ACLs(ctx); len(left) != 1 || left[0].Operation != "Read" {
		t.Errorf("the rules are %v", left)
	}
}

func TestAPlanWhoseBeforeNoLongerHoldsIsRefused(t *testing.T) {
	r, ctx := newRig(t, map[string]string{"retention.ms": "1000"}), t.Context()
	retention := func(value string) kafka.ConfigEdit {
		return kafka.ConfigEdit{Set: map[string]string{"retention.ms": value}}
	}
	harmless := r.planned(Configure(ctx, r.c, "t", retention("2000")))
	r.applied(Configure(ctx, r.c, "t", retention("-1")))
	r.refused(harmless, "retention.ms has become -1")

	r.check(r.sim.SetReplicas("t", 0, 1, 2))
	r.check(r.sim.SetLeader("t", 0, 2))
	election, move := r.planned(Elect(ctx, r.c, "t", nil)), r.planned(Reassign(ctx, r.c, "t", Placement{Brokers: []int32{1, 3}}))
	r.check(r.sim.SetReplicas("t", 0, 3, 2))
	r.refused(election, "the replicas of t-0 have become 3 2")
	r.refused(move, "the replicas of t-0 have become 3 2")

	var target atomic.Int32
	target.Store(1)
	r.sim.Kafka.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.sim.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
		reply.Topics = []kmsg.ListPartitionReassignmentsResponseTopic{{Topic: "t", Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
			{Replicas: []int32{target.Load(), 3}, AddingReplicas: []int32{target.Load()}, RemovingReplicas: []int32{3}},
		}}}
		return reply, nil, true
	})
	cancellation := r.planned(Cancel(ctx, r.c, "t", nil))
	target.Store(2)
	r.refused(cancellation, "t-0 has begun to move to 2")

	growth, deletion := r.planned(Grow(ctx, r.c, "other", 4)), r.planned(Delete(ctx, r.c, "other"))
	r.applied(Grow(ctx, r.c, "other", 3))
	r.refused(growth, "has grown to 3 partitions")
	r.refused(deletion, "has grown to 3 partitions")
}

func TestAShiftToMinusOneIsClampedAndRemovesNoCommit(t *testing.T) {
	r := newRig(t, nil)
	r.produce(3)
	r.check(r.c.Kafka.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "t"}: 2}))
	for shift, want := range map[int64]int64{-3: 0, -1 << 63: 0, 1<<63 - 1: 3} {
		if plan := r.planned(Reset(t.Context(), r.c, "g", Target{Topic: "t", Shift: shift})); plan.Commits[0].New != want {
			t.Errorf("a shift by %d gives %+v", shift, plan.Commits)
		}
	}
}

func TestWhichConfigEditsAreDestructive(t *testing.T) {
	r := newRig(t, map[string]string{"retention.ms": "-1", "delete.retention.ms": "1000", "remote.storage.enable": "true"})
	for pair, want := range map[string]bool{
		"retention.ms=999999999999": true, "retention.bytes=1": true, "cleanup.policy=compact": true, "min.insync.replicas=4": true,
		"retention.ms": true, "remote.storage.enable=false": true, "delete.retention.ms": false,
		"delete.retention.ms=2000": false, "cleanup.policy=delete": false, "retention.bytes=-1": false, "min.insync.replicas=2": false,
	} {
		edit := kafka.ConfigEdit{Unset: []string{pair}}
		if name, value, set := strings.Cut(pair, "="); set {
			edit = kafka.ConfigEdit{Set: map[string]string{name: value}}
		}
		if plan := r.planned(Configure(t.Context(), r.c, "t", edit)); plan.Destructive != want || len(plan.Steps) != 1 {
			t.Errorf("%s: %+v", pair, plan)
		}
	}
}

// throttles prints the lists of topic t and each broker's rate.
func (r rig) throttles() string {
	lists, err := throttledReplicas(r.Context(), r.c, "t")
	r.check(err)
	text := fmt.Sprint(lists[leaderList], lists[followerList])
	for id := range int32(3) {
		rate, err := rateOf(r.Context(), r.c, id+1)
		r.check(err)
		text += " " + rate
	}
	return text
}

func TestAThrottleOutlivesNeitherItsMoveNorARefusal(t *testing.T) {
	r, ctx := newRig(t, nil), t.Context()
	r.check(r.sim.SetReplicas("t", 0, 1))
	move := Placement{Brokers: []int32{2}, Throttle: 1024}
	const clean = "[] [] none none none"

	r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.AlterPartitionAssignments}, Err: kerr.InvalidReplicaAssignment})
	r.refused(r.planned(Reassign(ctx, r.c, "t", move)), "INVALID_REPLICA_ASSIGNMENT")
	if got := r.throttles(); got != clean {
		t.Errorf("after a refusal: %s", got)
	}

	denial := r.sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.IncrementalAlterConfigs}, Err: kerr.ClusterAuthorizationFailed, Count: -1,
		When: func(req kmsg.Request) bool {
			return req.(*kmsg.IncrementalAlterConfigsRequest).Resources[0].ResourceType == kmsg.ConfigResourceTypeBroker
		}})
	r.refused(r.planned(Reassign(ctx, r.c, "t", move)), "needs AlterConfigs on the cluster")
	denial.Remove()
	if r.throttles() != clean {
		t.Errorf("after a denial: %s", r.throttles())
	}

	r.applied(Reassign(ctx, r.c, "t", move))
	if got := r.throttles(); got != "[0:1] [0:2] 1 KiB/s 1 KiB/s none" {
		t.Errorf("during the move: %s", got)
	}
	again := r.planned(Reassign(ctx, r.c, "t", move))
	_, err := again.Reassignments[0].Finish(ctx)
	if got := r.throttles(); err != nil || again.Needless == "" || got != clean {
		t.Errorf("after a second run: %s, %v", got, err)
	}
}

func TestAStandingThrottleIsLeftAlone(t *testing.T) {
	r, ctx := newRig(t, nil), t.Context()
	r.check(r.sim.SetReplicas("t", 0, 1))
	r.check(r.sim.SetReplicas("other", 0, 1))
	r.check(r.c.Kafka.EditTopicConfig(ctx, "other", kafka.ConfigEdit{Set: map[string]string{leaderList: everyReplica}}))
	r.check(r.c.Kafka.EditBrokerConfig(ctx, 1, kafka.ConfigEdit{Set: map[string]string{leaderRate: "4096"}}))
	r.applied(Reassign(ctx, r.c, "t", Placement{Brokers: []int32{2}, Throttle: 1024}))
	result := r.applied(Cancel(ctx, r.c, "t", nil))
	if got := r.throttles(); got != "[] [] 4 KiB/s none none" || !strings.Contains(result, "for topic other") {
		t.Errorf("%s: %s", result, got)
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]int64{"": 0, "512": 512, "10MB": 10_000_000, "1.5 KiB/s": 1536, "2g": 2e9, "0": -1, "-1": -1, "10 Mbit": -1} {
		if got, err := ParseRate(text); err == nil && got != want || err != nil && want != -1 {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
}

func TestAPurgeThatTimesOutIsJudgedByTheLeadersLog(t *testing.T) {
	r, ctx := newRig(t, nil), t.Context()
	r.produce(3)
	before := func(offset int64) *Plan {
		return r.planned(Purge(ctx, r.c, "t", nil, when.Position{Kind: when.Offset, Offset: offset}))
	}
	made, unmade := before(2), before(3)
	r.applied(before(2), nil)
	r.sim.Kafka.ControlKey(kmsg.DeleteRecords.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.sim.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.DeleteRecordsResponse)
		reply.Topics = []kmsg.DeleteRecordsResponseTopic{{Topic: "t", Partitions: []kmsg.DeleteRecordsResponseTopicPartition{{ErrorCode: kerr.RequestTimedOut.Code}}}}
		return reply, nil, true
	})
	if result := r.applied(made, nil); !strings.Contains(result, "Purged 2 offsets") || !strings.Contains(result, "follower") {
		t.Error(result)
	}
	r.refused(unmade, "timed out")
}
