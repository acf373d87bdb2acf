package cluster

import (
	"maps"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka"
)

func TestAGroupIsFollowedOnceBetweenItsDescriptionAndItsCommits(t *testing.T) {
	fake, err := kfake.NewCluster(kfake.SeedTopics(1, "t"))
	if err != nil {
		t.Fatal(err)
	}
	defer fake.Close()
	c := Cluster{Kafka: kafka.NewClient(kafka.Config{Brokers: fake.ListenAddrs()})}
	defer c.Close()
	commits := kafka.Offsets{{Topic: "t"}: 7}
	if err := c.Kafka.SetCommits(t.Context(), "g", commits); err != nil {
		t.Fatal(err)
	}
	readAfterMoves := func(moves int) (Group, error) {
		fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetFetch}, Err: kerr.NotCoordinator, Count: moves})
		return c.Group(t.Context(), GroupKey{Name: "g"})
	}
	if group, err := readAfterMoves(1); err != nil || !maps.Equal(group.Commits, commits) {
		t.Errorf("one move: %v, %v", group.Commits, err)
	}
	if group, err := readAfterMoves(2); err == nil || !strings.Contains(err.Error(), "NOT_COORDINATOR") || group.Name != "g" {
		t.Errorf("two moves: %+v, %v", group, err)
	}
}
