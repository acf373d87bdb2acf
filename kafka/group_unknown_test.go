package kafka_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

func TestAListOfGroupsWaitsWhileSomeChangeBrokers(t *testing.T) {
	t.Parallel()
	fake, client := adminRig(t, kafka.Config{Timeout: 4 * time.Second}, kfake.SeedTopics(1, kafka.OffsetsTopic))
	moves := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.NotLeaderForPartition, Count: 1})
	if _, err := client.Groups(t.Context()); err != nil || moves.Hits() != 1 {
		t.Errorf("after a short move: %v", err)
	}
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListOffsets}, Err: kerr.NotLeaderForPartition, Count: -1})
	if _, err := client.Groups(t.Context()); fmt.Sprint(err) != "groups may be missing: __consumer_offsets-0 is changing brokers" {
		t.Errorf("during a long move: %v", err)
	}
}

func TestACommitThatWasNotToldIsNotTakenForNone(t *testing.T) {
	for want, groups := range map[string][]kmsg.OffsetFetchResponseGroup{
		"said nothing of the offsets of group g": nil,
		"group g in t-0": {{Group: "g", Topics: []kmsg.OffsetFetchResponseGroupTopic{{
			Topic: "t", Partitions: []kmsg.OffsetFetchResponseGroupTopicPartition{{Offset: -1, ErrorCode: kerr.UnstableOffsetCommit.Code}},
		}}}},
	} {
		fake, client := adminRig(t, kafka.Config{})
		fake.ControlKey(kmsg.OffsetFetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			reply := req.ResponseKind().(*kmsg.OffsetFetchResponse)
			reply.Groups = groups
			return reply, nil, true
		})
		commits, err := client.Commits(t.Context(), kafka.Group{Name: "g"})
		if len(commits) != 0 || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v and %v, want %q", commits, err, want)
		}
	}
}

func TestAGroupThatIsDeniedForItsTopicsNamesThem(t *testing.T) {
	fake, client := adminRig(t, kafka.Config{})
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ConsumerGroupDescribe}, Err: kerr.TopicAuthorizationFailed})
	err := client.DescribeGroups(t.Context(), kafka.Group{Name: "g", Type: kafka.ConsumerGroup})[0].Err
	if !errors.Is(err, kafka.ErrDenied) || !strings.Contains(err.Error(), "needs Describe on every topic that group g reads") {
		t.Error(err)
	}
}

func TestAStreamsGroupsTasksAreKnownOnlyWithItsTopology(t *testing.T) {
	type described = kmsg.StreamsGroupDescribeResponseGroup
	member := kmsg.NewStreamsGroupDescribeResponseGroupMember()
	member.Assignment.ActiveTasks = []kmsg.TaskIDs{{SubtopologyID: "0", Partitions: []int32{1}}}
	topology := &kmsg.StreamsGroupDescribeResponseGroupTopology{
		Subtopologies: []kmsg.StreamsGroupDescribeResponseGroupTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{"t"}}},
	}
	for want, group := range map[string]described{"[t] [t-1] false": {Topology: topology}, "[] [] true": {}} {
		fake, client := adminRig(t, kafka.Config{})
		fake.ControlKey(kmsg.ApiVersions.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			fake.KeepControl()
			reply := req.ResponseKind().(*kmsg.ApiVersionsResponse)
			reply.ApiKeys = []kmsg.ApiVersionsResponseApiKey{
				{ApiKey: kmsg.ApiVersions.Int16(), MaxVersion: 3}, {ApiKey: kmsg.Metadata.Int16(), MaxVersion: 12},
				{ApiKey: kmsg.StreamsGroupDescribe.Int16()},
			}
			return reply, nil, true
		})
		fake.ControlKey(kmsg.StreamsGroupDescribe.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
			reply := req.ResponseKind().(*kmsg.StreamsGroupDescribeResponse)
			group.Group, group.Members = "g", append(group.Members, member)
			reply.Groups = []described{group}
			return reply, nil, true
		})
		got := client.DescribeGroups(t.Context(), kafka.Group{Name: "g", Type: kafka.StreamsGroup})[0]
		if len(got.Members) != 1 || fmt.Sprint(got.Members[0].Topics, got.Members[0].Assigned, got.Members[0].Err != nil) != want {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}
