package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

type rebalanceLine struct {
	Generation   *int32
	Joined, Left []struct {
		ClientID string `json:"client_id"`
	}
	Moved   []struct{ Topic string }
	Missing int `json:"missing_before"`
	Source  string
}

func (l rebalanceLine) String() string {
	return fmt.Sprintf("+%v -%v %d", l.Joined, l.Left, len(l.Moved))
}

// holdUntil is a callback that keeps a member from giving partitions up.
func holdUntil(t *testing.T, release <-chan struct{}) func(context.Context, *kgo.Client, map[string][]int32) {
	return func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
		if len(revoked) > 0 {
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
	}
}

func (s bothModes) GroupPastIsRead(t *testing.T) { s.checkPastIsRead(t) }

func (s kraftMode) GroupPastOfKIP848IsRead(t *testing.T) {
	s.checkPastIsRead(t, kgo.ServerSideBalancer())
}

func (c *cluster) checkPastIsRead(t *testing.T, options ...kgo.Opt) {
	topic, group := c.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	var want []string
	// The member's own view is no proof that the coordinator has settled.
	expect := func(event string) (got outcome) {
		want = append(want, event)
		eventually(t, func() error {
			got = c.kwhere(t, "rebalances", group, "-o", "json")
			if lines := jsonLines[rebalanceLine](t, got.stdout); got.exit != 0 || fmt.Sprint(lines) != fmt.Sprint(want) {
				return fmt.Errorf("got %v, want %v: %s", lines, want, got)
			}
			return nil
		})
		return got
	}
	c.quietMember(t, group, "steady", topic, options...)
	last := expect("+[{steady}] -[] 2")
	for range 3 {
		if strings.Contains(last.stderr, "keeps rebalancing") {
			t.Errorf("flagged too early: %s", last)
		}
		flapper := c.quietMember(t, group, "flapper", topic, options...)
		expect("+[{flapper}] -[] 1")
		flapper.Close()
		last = expect("+[] -[{flapper}] 1")
	}
	if !strings.Contains(last.stderr, "keeps rebalancing: flapper on 127.0.0.1 has joined and left 3 times") {
		t.Errorf("the flapper is not named: %s", last)
	}
	if slices.ContainsFunc(jsonLines[rebalanceLine](t, last.stdout), func(l rebalanceLine) bool {
		return l.Generation == nil || l.Source != "log" || l.Missing != 0 || l.Moved[0].Topic != topic
	}) {
		t.Error(last)
	}
}

func (s bothModes) GroupKeepsOwnersWhileItRebalances(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	release := make(chan struct{})
	s.quietMember(t, group, "holder", topic, kgo.OnPartitionsRevoked(holdUntil(t, release)))
	s.ownersOnce(t, group, ownedBy(map[string]int{"holder": 2}))
	watch := openKwhere(t, "-b", s.bootstrap(), "rebalances", group, "--watch")
	watch.waitFor("holder joined")
	term := s.openGroupOf(t, topic, group)
	term.waitForOwners(topic, "holder", "holder")

	s.quietMember(t, group, "later", topic)
	term.waitFor("PreparingRebalance", "last known owners", "a holder?")
	if got := s.kwhere(t, "owners", group); got.exit == 0 || !strings.Contains(got.stderr, "is rebalancing") {
		t.Error(got)
	}
	close(release)
	term.waitFor("b later ←a", "later joined · 1 partition moved · took")
	if screen := watch.waitFor("later joined; 1 partition moved"); strings.Count(screen, "later joined") != 1 {
		t.Error(screen)
	}
}

func (s secured) GroupNeedsOnlyDescribe(t *testing.T) {
	topic, group, user := s.createTopic(t, topicSpec{}), uniqueName(t), s.newUser(t)
	s.produce(t, topic, &kgo.Record{}, &kgo.Record{})
	s.commitAt(t, group, topic, map[int32]int64{0: 1})
	_, err := s.admin(t).CreateACLs(stepContext(t), kadm.NewACLs().Allow("User:"+user).AllowHosts("*").
		Topics(topic, "__consumer_offsets").Groups(group).Operations(kadm.OpDescribe).ResourcePatternType(kadm.ACLPatternLiteral))
	must(t, err)
	properties := s.propertiesOf(t, user)
	eventually(t, func() error {
		got := runKwhere(t, "-F", properties, "owners", group, "-o", "json")
		lines := jsonLines[ownerLine](t, got.stdout)
		if got.exit != 0 || len(lines) != 1 || dashOr(lines[0].Lag) != "1" || lines[0].Behind != nil ||
			!strings.Contains(got.stderr, "needs Read on topic "+topic) {
			return fmt.Errorf("not as expected: %s", got)
		}
		return nil
	})
	if got := runKwhere(t, "-F", properties, "rebalances", group); got.exit != 1 ||
		!strings.Contains(got.stderr, "need Read on topic __consumer_offsets") {
		t.Error(got)
	}
}
