package checks

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

func TestAHiddenTopicIsAGap(t *testing.T) {
	r := newRig(t)
	r.write("other", 0)
	r.Check(r.Cluster.Kafka.CreateACLs(t.Context(), []kafka.ACL{
		{Principal: "User:bob", Host: "*", Operation: "Read", ResourceType: "Topic", ResourceName: "other"},
	}))
	hidden := func() error {
		run, err := New(r.Cluster, Defaults()).begin(t.Context(), nil)
		r.Check(err)
		run.overview.Topics = slices.DeleteFunc(run.overview.Topics, func(t kafka.Topic) bool { return t.Name == "other" })
		_, err = run.hiddenTopics(t.Context())
		return err
	}
	r.Check(hidden()) // as if it were created during the check
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Err: kerr.TopicAuthorizationFailed, Count: -1,
		When: func(req kmsg.Request) bool {
			asked := req.(*kmsg.MetadataRequest).Topics
			return slices.ContainsFunc(asked, func(t kmsg.MetadataRequestTopic) bool { return t.Topic != nil && *t.Topic == "other" })
		}})
	if err := hidden(); !strings.Contains(fmt.Sprint(err), "you lack Describe on topic other") {
		t.Errorf("got %v", err)
	}
}

func TestATopicThatItsLeaderDoesNotKnowIsNotTakenForDeleted(t *testing.T) {
	r := newRig(t)
	r.write("t", 0, 0)
	r.commit("slow", "t", 0)
	r.Sim.Kafka.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.UnknownTopicOrPartition, Count: -1})
	report := r.run(func(o *Options) { o.Groups, o.MaxLag = []string{"slow"}, 1 })
	if !slices.ContainsFunc(report.Gaps, func(gap Gap) bool { return slices.Contains(gap.Kinds, Lag) }) {
		t.Errorf("the lag passes unread: %+v", report)
	}
}

func TestOneExpiredOffsetMayBeAMarker(t *testing.T) {
	r := newRig(t)
	r.write("t", 0, 0, 0, 0)
	r.commit("readers", "t", 1)
	member := r.client(kgo.ConsumerGroup("readers"), kgo.ConsumeTopics("t"), kgo.DisableAutoCommit(), kgo.Balancers(kgo.RangeBalancer()))
	r.Check(member.PollRecords(r.Context(), 1).Err())
	for i, want := range []string{"warning expired readers: only a transaction's marker", "error expired readers: 2 offsets"} {
		_, err := kadm.NewClient(r.client()).DeleteRecords(r.Context(), at("t", int64(2+i)))
		r.Check(err)
		r.expect(r.run(func(o *Options) { o.Skip = []Kind{Stuck} }).Findings, want)
	}
}
