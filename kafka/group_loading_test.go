package kafka_test

import (
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/kafka"
)

func TestReadsOfGroupsWaitForALoadingCoordinator(t *testing.T) {
	list := func(c *kafka.Client) error {
		_, err := c.Groups(t.Context())
		return err
	}
	commits := func(c *kafka.Client) error {
		_, err := c.Commits(t.Context(), kafka.Group{Name: "g"})
		return err
	}
	describe := func(kind string) func(*kafka.Client) error {
		return func(c *kafka.Client) error {
			return c.DescribeGroups(t.Context(), kafka.Group{Name: "g", Type: kind})[0].Err
		}
	}
	for name, c := range map[string]struct {
		key     kmsg.Key
		read    func(*kafka.Client) error
		options []kfake.Opt
	}{
		"list":           {key: kmsg.ListGroups, read: list},
		"classic":        {key: kmsg.DescribeGroups, read: describe(kafka.ClassicGroup)},
		"consumer":       {key: kmsg.ConsumerGroupDescribe, read: describe(kafka.ConsumerGroup)},
		"share":          {key: kmsg.ShareGroupDescribe, read: describe(kafka.ShareGroup)},
		"commits":        {key: kmsg.OffsetFetch, read: commits},
		"commits singly": {kmsg.OffsetFetch, commits, []kfake.Opt{kfake.MaxVersions(kversion.V2_8_0())}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, client := adminRig(t, kafka.Config{Timeout: time.Minute}, c.options...)
			refusals := fake.Fault(kfake.Fault{Keys: []kmsg.Key{c.key}, Err: kerr.CoordinatorLoadInProgress, Count: 2})
			// The group does not exist, which only a loaded coordinator can say.
			if err := c.read(client); err != nil && !errors.Is(err, kafka.ErrNotFound) || refusals.Hits() != 2 {
				t.Errorf("%v, after %d refusals", err, refusals.Hits())
			}
		})
	}
}

func TestALongLoadIsReportedAndWaitedForOnce(t *testing.T) {
	t.Parallel()
	fake, client := adminRig(t, kafka.Config{})
	refusals := fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups, kmsg.OffsetFetch}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
	_, err := client.Group(t.Context(), "g")
	if refused, ok := errors.AsType[*kafka.Error](err); !ok || refused.Code != kerr.CoordinatorLoadInProgress.Code {
		t.Error(err)
	}
	before := refusals.Hits()
	if _, err := client.Commits(t.Context(), kafka.Group{Name: "g"}); err == nil || refusals.Hits() != before+1 {
		t.Errorf("%v, after %d more refusals", err, refusals.Hits()-before)
	}
}

// rigWithGroup has the group g. Each ListGroups is answered by list, unless that returns nil.
func rigWithGroup(
	t *testing.T, list func(empty *kmsg.ListGroupsResponse) *kmsg.ListGroupsResponse,
) (*kfake.Cluster, *kafka.Client, *atomic.Int32) {
	fake, client := adminRig(t, kafka.Config{Timeout: time.Minute}, kfake.SeedTopics(1, kafka.OffsetsTopic))
	if err := client.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "t"}: 0}); err != nil {
		t.Fatal(err)
	}
	calls := new(atomic.Int32)
	fake.ControlKey(kmsg.ListGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		empty := kmsg.NewPtrListGroupsResponse()
		empty.Version = req.GetVersion()
		calls.Add(1)
		reply := list(empty)
		return reply, nil, reply != nil
	})
	return fake, client, calls
}

func TestALoadedGroupDoesNotWaitForItsBrokersOthers(t *testing.T) {
	_, client, lists := rigWithGroup(t, func(reply *kmsg.ListGroupsResponse) *kmsg.ListGroupsResponse {
		reply.ErrorCode, reply.Groups = kerr.CoordinatorLoadInProgress.Code, []kmsg.ListGroupsResponseGroup{{Group: "g"}}
		return reply
	})
	if _, err := client.Group(t.Context(), "g"); err != nil || lists.Load() != 1 {
		t.Errorf("%v, after %d lists", err, lists.Load())
	}
}

// A broker that has yet to take over a group lists nothing, and no error.
func TestAGroupIsNotCalledMissingWhileItChangesBrokers(t *testing.T) {
	for name, offsetsTopic := range map[string]*kerr.Error{
		"known": nil, "denied": kerr.TopicAuthorizationFailed, "leaderless": kerr.LeaderNotAvailable,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fake, client, _ := rigWithGroup(t, func(empty *kmsg.ListGroupsResponse) *kmsg.ListGroupsResponse { return empty })
			if offsetsTopic != nil {
				fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Err: offsetsTopic, Count: -1})
			}
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator, Count: 2})
			if group, err := client.Group(t.Context(), "g"); err != nil || group.State != "Empty" {
				t.Errorf("%+v, %v", group, err)
			}
			if _, err := client.Group(t.Context(), "absent"); !errors.Is(err, kafka.ErrNotFound) {
				t.Error(err)
			}
		})
	}
}

func TestAGroupIsFollowedBetweenTheListAndTheDescription(t *testing.T) {
	fake, client, lists := rigWithGroup(t, func(*kmsg.ListGroupsResponse) *kmsg.ListGroupsResponse { return nil })
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator})
	if _, err := client.Group(t.Context(), "g"); err != nil || lists.Load() != 2 {
		t.Errorf("%v, after %d lists", err, lists.Load())
	}
}

func TestAGroupWithoutACoordinatorIsMissingOnlyOnANewCluster(t *testing.T) {
	for offsetsTopic, want := range map[*kerr.Error]string{
		kerr.UnknownTopicOrPartition:  "group g does not exist",
		kerr.TopicAuthorizationFailed: "group g does not exist",
		kerr.LeaderNotAvailable:       "no broker is the coordinator of group g",
	} {
		t.Run(offsetsTopic.Message, func(t *testing.T) {
			t.Parallel()
			fake, client := adminRig(t, kafka.Config{Timeout: 4 * time.Second}, kfake.SeedTopics(1, kafka.OffsetsTopic))
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Metadata}, Topic: kafka.OffsetsTopic, Err: offsetsTopic, Count: -1})
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator, Count: -1})
			if _, err := client.Group(t.Context(), "g"); err == nil || !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		})
	}
}
