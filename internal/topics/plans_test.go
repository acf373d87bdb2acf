package topics

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/change"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

func TestAPlanChangesOnlyWhatItShowed(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Produce(3)
	purge := plantest.Must(Purge(ctx, r.Cluster, "t", nil, when.Position{Kind: when.Latest}))(r)
	r.Produce(2)
	r.Applied(purge, nil)
	if start := r.Sim.Kafka.PartitionInfo("t", 0).LogStartOffset; start != 3 {
		t.Errorf("the log starts at %d", start)
	}

	deletion := plantest.Must(Delete(ctx, r.Cluster, "t"))(r)
	r.Applied(Delete(ctx, r.Cluster, "t"))
	r.Applied(Create(ctx, r.Cluster, kafka.TopicSpec{Name: "t", Partitions: 1}))
	r.Refused(deletion, "created again since")
}

func TestAPlanWhoseBeforeNoLongerHoldsIsRefused(t *testing.T) {
	r, ctx := plantest.New(t, map[string]string{"retention.ms": "1000"}), t.Context()
	retention := func(value string) kafka.ConfigEdit {
		return kafka.ConfigEdit{Set: map[string]string{"retention.ms": value}}
	}
	harmless := plantest.Must(Configure(ctx, r.Cluster, "t", retention("2000")))(r)
	r.Applied(Configure(ctx, r.Cluster, "t", retention("-1")))
	r.Refused(harmless, "retention.ms has become -1")

	r.Check(r.Sim.SetReplicas("t", 0, 1, 2))
	r.Check(r.Sim.SetLeader("t", 0, 2))
	election := plantest.Must(Elect(ctx, r.Cluster, "t", nil))(r)
	move := plantest.Must(Reassign(ctx, r.Cluster, "t", Placement{Brokers: []int32{1, 3}}))(r)
	r.Check(r.Sim.SetReplicas("t", 0, 3, 2))
	r.Refused(election, "the replicas of t-0 have become 3 2")
	r.Refused(move, "the replicas of t-0 have become 3 2")

	var target atomic.Int32
	target.Store(1)
	r.Sim.Kafka.ControlKey(kmsg.ListPartitionReassignments.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.Sim.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.ListPartitionReassignmentsResponse)
		reply.Topics = []kmsg.ListPartitionReassignmentsResponseTopic{{Topic: "t",
			Partitions: []kmsg.ListPartitionReassignmentsResponseTopicPartition{
				{Replicas: []int32{target.Load(), 3}, AddingReplicas: []int32{target.Load()}, RemovingReplicas: []int32{3}},
			}}}
		return reply, nil, true
	})
	cancellation := plantest.Must(Cancel(ctx, r.Cluster, "t", nil))(r)
	target.Store(2)
	r.Refused(cancellation, "t-0 has begun to move to 2")

	growth, deletion := plantest.Must(Grow(ctx, r.Cluster, "other", 4))(r), plantest.Must(Delete(ctx, r.Cluster, "other"))(r)
	r.Applied(Grow(ctx, r.Cluster, "other", 3))
	r.Refused(growth, "has grown to 3 partitions")
	r.Refused(deletion, "has grown to 3 partitions")
}

func TestWhichConfigEditsAreDestructive(t *testing.T) {
	r := plantest.New(t, map[string]string{"retention.ms": "-1", "delete.retention.ms": "1000", "remote.storage.enable": "true"})
	for pair, want := range map[string]bool{
		"retention.ms=999999999999": true, "retention.bytes=1": true, "cleanup.policy=compact": true, "min.insync.replicas=4": true,
		"retention.ms": true, "remote.storage.enable=false": true, "delete.retention.ms": false,
		"delete.retention.ms=2000": false, "cleanup.policy=delete": false, "retention.bytes=-1": false, "min.insync.replicas=2": false,
	} {
		edit := kafka.ConfigEdit{Unset: []string{pair}}
		if name, value, set := strings.Cut(pair, "="); set {
			edit = kafka.ConfigEdit{Set: map[string]string{name: value}}
		}
		if plan := plantest.Must(Configure(t.Context(), r.Cluster, "t", edit))(r); plan.Destructive != want || len(plan.Steps) != 1 {
			t.Errorf("%s: %+v", pair, plan)
		}
	}
}

// throttlesOf prints the lists of topic t and each broker's rate.
func throttlesOf(r plantest.Rig) string {
	lists, err := readLists(r.Context(), r.Cluster, []string{"t"})
	r.Check(err)
	text := fmt.Sprint(lists["t"][leaderList], lists["t"][followerList])
	for id := range int32(3) {
		rate, err := rateOf(r.Context(), r.Cluster, id+1)
		r.Check(err)
		text += " " + rate.String()
	}
	return text
}

func TestAThrottleOutlivesNeitherItsMoveNorARefusal(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Check(r.Sim.SetReplicas("t", 0, 1))
	move := Placement{Brokers: []int32{2}, Throttle: 1024}
	const clean = "[] [] none none none"

	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.AlterPartitionAssignments}, Err: kerr.InvalidReplicaAssignment})
	r.Refused(plantest.Must(Reassign(ctx, r.Cluster, "t", move))(r), "INVALID_REPLICA_ASSIGNMENT")
	if got := throttlesOf(r); got != clean {
		t.Errorf("after a refusal: %s", got)
	}

	denial := r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.IncrementalAlterConfigs}, Err: kerr.ClusterAuthorizationFailed, Count: -1,
		When: func(req kmsg.Request) bool {
			return req.(*kmsg.IncrementalAlterConfigsRequest).Resources[0].ResourceType == kmsg.ConfigResourceTypeBroker
		}})
	r.Refused(plantest.Must(Reassign(ctx, r.Cluster, "t", move))(r), "needs AlterConfigs on the cluster")
	denial.Remove()
	if throttlesOf(r) != clean {
		t.Errorf("after a denial: %s", throttlesOf(r))
	}

	r.Applied(Reassign(ctx, r.Cluster, "t", move))
	if got := throttlesOf(r); got != "[0:1] [0:2] 1 KiB/s 1 KiB/s none" {
		t.Errorf("during the move: %s", got)
	}
	again := plantest.Must(Reassign(ctx, r.Cluster, "t", move))(r)
	_, err := again.Reassignment.Finish(ctx)
	if got := throttlesOf(r); err != nil || again.Needless == "" || got != clean {
		t.Errorf("after a second run: %s, %v", got, err)
	}
}

func TestAStandingThrottleIsLeftAlone(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Check(r.Sim.SetReplicas("t", 0, 1))
	r.Check(r.Sim.SetReplicas("other", 0, 1))
	r.Check(r.Cluster.Kafka.EditTopicConfig(ctx, "other", kafka.ConfigEdit{Set: map[string]string{leaderList: everyReplica}}))
	r.Check(r.Cluster.Kafka.EditBrokerConfig(ctx, 1, kafka.ConfigEdit{Set: map[string]string{leaderRate: "4096"}}))
	r.Applied(Reassign(ctx, r.Cluster, "t", Placement{Brokers: []int32{2}, Throttle: 1024}))
	result := r.Applied(Cancel(ctx, r.Cluster, "t", nil))
	if got := throttlesOf(r); got != "[] [] 4 KiB/s none none" || !strings.Contains(result, "for topic other") {
		t.Errorf("%s: %s", result, got)
	}
}

func TestParseRate(t *testing.T) {
	for text, want := range map[string]int64{
		"": 0, "none": 0, "512": 512, "10MB": 10_000_000, "1.5 KiB/s": 1536, "2g": 2e9, "0": -1, "-1": -1, "10 Mbit": -1,
	} {
		if got, err := ParseRate(text); err == nil && got != want || err != nil && want != -1 {
			t.Errorf("%q: %d, %v", text, got, err)
		}
	}
}

func TestAPurgeThatTimesOutIsJudgedByTheLeadersLog(t *testing.T) {
	r, ctx := plantest.New(t, nil), t.Context()
	r.Produce(3)
	before := func(offset int64) *change.Plan {
		return plantest.Must(Purge(ctx, r.Cluster, "t", nil, when.Position{Kind: when.Offset, Offset: offset}))(r)
	}
	made, unmade := before(2), before(3)
	r.Applied(before(2), nil)
	r.Sim.Kafka.ControlKey(kmsg.DeleteRecords.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		r.Sim.Kafka.KeepControl()
		reply := req.ResponseKind().(*kmsg.DeleteRecordsResponse)
		reply.Topics = []kmsg.DeleteRecordsResponseTopic{{
			Topic: "t", Partitions: []kmsg.DeleteRecordsResponseTopicPartition{{ErrorCode: kerr.RequestTimedOut.Code}},
		}}
		return reply, nil, true
	})
	if result := r.Applied(made, nil); !strings.Contains(result, "Purged 2 offsets") || !strings.Contains(result, "follower") {
		t.Error(result)
	}
	r.Refused(unmade, "timed out")
}
