package kafka_test

import (
	"errors"
	"strings"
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

func TestAGroupIsNotCalledMissingWhileItsCoordinatorLoads(t *testing.T) {
	t.Parallel()
	fake, client := adminRig(t, kafka.Config{})
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.ListGroups}, Err: kerr.CoordinatorLoadInProgress, Count: -1})
	_, err := client.Group(t.Context(), "g")
	if refused, ok := errors.AsType[*kafka.Error](err); !ok || refused.Code != kerr.CoordinatorLoadInProgress.Code {
		t.Error(err)
	}
}

// A broker that has yet to take over a group lists nothing, and no error.
func TestAGroupIsNotCalledMissingBeforeABrokerTakesItOver(t *testing.T) {
	t.Parallel()
	fake, client := adminRig(t, kafka.Config{Timeout: time.Minute}, kfake.SeedTopics(1, kafka.OffsetsTopic))
	if err := client.SetCommits(t.Context(), "g", kafka.Offsets{{Topic: "t"}: 0}); err != nil {
		t.Fatal(err)
	}
	const looks = 3 // the last one ends just before the takeover
	lists := 0
	fake.ControlKey(kmsg.ListGroups.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		fake.KeepControl()
		lists++
		return req.ResponseKind(), nil, lists <= looks
	})
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator, Count: looks - 1})
	if group, err := client.Group(t.Context(), "g"); err != nil || group.Name != "g" {
		t.Errorf("%+v, %v", group, err)
	}
	fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator})
	if _, err := client.Group(t.Context(), "g"); err != nil {
		t.Errorf("after a move between the list and the description: %v", err)
	}
	if _, err := client.Group(t.Context(), "absent"); !errors.Is(err, kafka.ErrNotFound) {
		t.Error(err)
	}
}

func TestAGroupWithoutACoordinatorIsMissingOnlyOnANewCluster(t *testing.T) {
	for topic, want := range map[string]string{"other": "group g does not exist", kafka.OffsetsTopic: "no broker is the coordinator of group g"} {
		t.Run(topic, func(t *testing.T) {
			t.Parallel()
			fake, client := adminRig(t, kafka.Config{Timeout: 4 * time.Second}, kfake.SeedTopics(1, topic))
			fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.DescribeGroups}, Err: kerr.NotCoordinator, Count: -1})
			if _, err := client.Group(t.Context(), "g"); err == nil || !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
		})
	}
}
