package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type ownerLine struct {
	Topic                   string
	Partition               *int32
	MemberID                string `json:"member_id"`
	ClientID                string `json:"client_id"`
	InstanceID              string `json:"instance_id"`
	Host                    string
	Committed, Lag, Expired *int64
	End                     *int64  `json:"end_offset"`
	Behind                  *int64  `json:"behind_ms"`
	Target                  *string `json:"target_member_id"`
	Findings, Notes         []string
}

type groupLine struct {
	Group, Type, Protocol, State string
	Members                      int
	Lag                          *int64
}

func dashOr[N int32 | int64](n *N) string {
	if n == nil {
		return "-"
	}
	return strconv.FormatInt(int64(*n), 10)
}

// ownersOnce runs owners until it succeeds with lines that pass a check.
func (c *cluster) ownersOnce(t *testing.T, group string, check func([]ownerLine) bool) (lines []ownerLine) {
	t.Helper()
	eventually(t, func() error {
		got := c.kwhere(t, "owners", group, "-o", "json")
		lines = jsonLines[ownerLine](t, got.stdout)
		if got.exit != 0 || !check(lines) {
			return fmt.Errorf("not as expected: %s", got)
		}
		return nil
	})
	return lines
}

func (c *cluster) listedGroup(t *testing.T, group string) groupLine {
	t.Helper()
	// Another test's group may be half way through something, so the exit code tells nothing.
	got := c.kwhere(t, "groups", "-o", "json")
	lines := jsonLines[groupLine](t, got.stdout)
	i := slices.IndexFunc(lines, func(line groupLine) bool { return line.Group == group })
	if i < 0 {
		t.Fatalf("%s is not listed: %s", group, got)
	}
	return lines[i]
}

// quietMember joins a group with franz-go, and neither reads nor commits.
func (c *cluster) quietMember(t *testing.T, group, clientID, topic string, options ...kgo.Opt) *kgo.Client {
	t.Helper()
	return c.client(t, append([]kgo.Opt{
		kgo.ClientID(clientID), kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit(),
		kgo.Balancers(kgo.RangeBalancer()), kgo.HeartbeatInterval(200 * time.Millisecond),
	}, options...)...)
}

// ownedBy checks how many partitions each client owns.
func ownedBy(want map[string]int) func([]ownerLine) bool {
	return func(lines []ownerLine) bool {
		got := map[string]int{}
		for _, line := range lines {
			if line.Partition != nil && line.ClientID != "" && line.Target == nil {
				got[line.ClientID]++
			}
		}
		return fmt.Sprint(got) == fmt.Sprint(want)
	}
}

// openGroupOf opens a topic in the explorer, and from it the group that reads it.
func (c *cluster) openGroupOf(t *testing.T, topic, group string) terminal {
	t.Helper()
	args := []string{"-z", c.ZooKeeper}
	if c.kraft() {
		args = []string{"-b", c.bootstrap()}
	}
	term := openKwhere(t, args...)
	term.waitFor("3 brokers")
	term.typeText("/" + topic)
	term.press("enter")
	term.waitFor("▸ " + topic)
	term.press("enter")
	term.waitFor("REPLICAS", group)
	term.press("enter")
	term.waitFor("[partitions]")
	return term
}

// waitForOwners waits until the partitions' rows name these clients, in order.
func (term terminal) waitForOwners(topic string, clients ...string) {
	term.t.Helper()
	term.waitUntil(fmt.Sprint("the owners ", clients), func(screen string) bool {
		for partition, client := range clients {
			if !regexp.MustCompile(fmt.Sprintf(`(?m)^[ ▸]+%d +\d[\d ]+ (\w )?%s `, partition, client)).MatchString(screen) {
				return false
			}
		}
		return strings.Contains(screen, topic)
	})
}

func (s bothModes) GroupScreenFollowsJavaAndKcat(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 4, replicas: 3}), uniqueName(t)
	java := s.javaMember(t, group, "a-java", topic)
	java.waitToOwn(t, topic, 4)
	term := s.openGroupOf(t, topic, group)
	term.waitForOwners(topic, "a-java", "a-java", "a-java", "a-java")

	kcat := s.kcatMember(t, group, "b-kcat", topic)
	term.waitForOwners(topic, "a-java", "a-java", "b-kcat", "b-kcat")
	term.waitFor("b b-kcat ←a", "b-kcat joined · 2 partitions moved")
	if got := kcat.waitToOwn(t, topic, 2); !slices.Equal(got, []int32{2, 3}) {
		t.Errorf("kcat says that it owns %v", got)
	}
	java.stop(t)
	term.waitForOwners(topic, "b-kcat", "b-kcat", "b-kcat", "b-kcat")
	kcat.stop(t)
	term.waitFor("Empty", "b-kcat left · 4 partitions released")

	term.press("r")
	term.waitUntil("each rebalance once, with its generation", func(screen string) bool {
		return strings.Contains(screen, "4 rebalances known") && strings.Count(screen, " watched + log ") == 3 &&
			!strings.Contains(screen, "keeps rebalancing")
	})
}

func (s bothModes) GroupOwnersAgreeWithKafkasTool(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 3}), uniqueName(t)
	s.produce(t, topic, &kgo.Record{}, &kgo.Record{}, &kgo.Record{}, &kgo.Record{Partition: 1})
	s.commitAt(t, group, topic, map[int32]int64{0: 1, 1: 1})
	for _, name := range []string{"m1", "m2", "m3", "m4"} {
		s.quietMember(t, group, name, topic)
	}
	lines := s.ownersOnce(t, group, func(lines []ownerLine) bool {
		return len(lines) == 4 && ownedBy(map[string]int{"m1": 1, "m2": 1, "m3": 1})(lines)
	})
	if idle := lines[3]; idle.Partition != nil || idle.ClientID != "m4" {
		t.Errorf("the idle member's line is %+v", idle)
	}
	tool := s.recentRelease(t).Tool(stepContext(t), "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand",
		"--bootstrap-server", s.bootstrap(), "--describe", "--group", group)
	theirs := strings.Join(strings.Fields(runCommand(t, tool, "").ok(t)), " ")
	for _, l := range lines[:3] {
		ours := strings.Join([]string{group, l.Topic, dashOr(l.Partition), dashOr(l.Committed), dashOr(l.End),
			dashOr(l.Lag), l.MemberID, "/" + l.Host, l.ClientID}, " ")
		if !strings.Contains(theirs, ours) {
			t.Errorf("we say %s\nKafka's tool says %s", ours, theirs)
		}
	}
	if got := s.listedGroup(t, group); got.Type != "classic" || got.State != "Stable" || got.Members != 4 || dashOr(got.Lag) != "2" {
		t.Errorf("groups says %+v", got)
	}
}

func (s zooKeeperMode) GroupCooperativeHandover(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 4}), uniqueName(t)
	const cooperative = "partition.assignment.strategy=cooperative-sticky"
	s.kcatMember(t, group, "first", topic, cooperative).waitToOwn(t, topic, 4)
	term := s.openGroupOf(t, topic, group)
	term.waitForOwners(topic, "first", "first", "first", "first")
	taken := s.kcatMember(t, group, "second", topic, cooperative).waitToOwn(t, topic, 2)
	owners := []string{"first", "first", "first", "first"}
	owners[taken[0]], owners[taken[1]] = "second", "second"
	term.waitForOwners(topic, owners...)
	term.waitFor("cooperative-sticky", "b second ←a", "second joined · 2 partitions released", "2 partitions assigned")
}

func (s kraftMode) GroupOfKIP848ShowsItsTarget(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	release := make(chan struct{})
	holder := s.quietMember(t, group, "holder", topic, kgo.ServerSideBalancer(), kgo.OnPartitionsRevoked(holdUntil(t, release)))
	s.ownersOnce(t, group, ownedBy(map[string]int{"holder": 2}))
	term := s.openGroupOf(t, topic, group)
	term.waitFor("KIP-848", "holder joined")

	java := s.javaMember(t, group, "java", topic, consumerProtocol)
	term.waitFor("Reconciling", "a holder →b")
	s.ownersOnce(t, group, func(lines []ownerLine) bool {
		return slices.ContainsFunc(lines, func(l ownerLine) bool { return l.Target != nil && l.ClientID == "holder" })
	})
	close(release)
	owners := []string{"holder", "holder"}
	owners[java.waitToOwn(t, topic, 1)[0]] = "java"
	term.waitForOwners(topic, owners...)
	term.waitFor("java joined · 1 partition moved · took")
	if got := s.listedGroup(t, group); got.Type != "consumer" || got.Members != 2 {
		t.Errorf("groups says %+v", got)
	}
	holder.Close()
	term.press("r")
	term.waitUntil("each rebalance once", func(screen string) bool {
		return strings.Contains(screen, "3 rebalances known") && strings.Count(screen, " watched + log ") == 2 &&
			!strings.Contains(screen, "missing")
	})
}

func (s kraftMode) GroupThatShares(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	for _, name := range []string{"one", "two"} {
		s.client(t, kgo.ClientID(name), kgo.ShareGroup(group), kgo.ConsumeTopics(topic))
	}
	lines := s.ownersOnce(t, group, ownedBy(map[string]int{"one": 1, "two": 1}))
	if got := s.listedGroup(t, group); got.Type != "share" || got.Members != 2 || len(lines) != 2 {
		t.Errorf("groups says %+v, and owners %+v", got, lines)
	}
	s.openGroupOf(t, topic, group).waitFor("share", "ab 2 members")
}

// joinRaw makes a group's only member, with any bytes for its subscription and assignment.
func (c *cluster) joinRaw(t *testing.T, group, protocolType string, metadata, assignment []byte) {
	t.Helper()
	client, sync := c.joinUnsynced(t, group, protocolType, metadata)
	sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: sync.MemberID, MemberAssignment: assignment}}
	synced, err := sync.RequestWith(stepContext(t), client)
	must(t, err)
	if synced.ErrorCode != 0 {
		t.Fatalf("SyncGroup: error code %d", synced.ErrorCode)
	}
}

// joinUnsynced returns the request that would complete the generation.
func (c *cluster) joinUnsynced(t *testing.T, group, protocolType string, metadata []byte) (*kgo.Client, *kmsg.SyncGroupRequest) {
	t.Helper()
	client := c.client(t, kgo.ClientID("raw"))
	join := kmsg.NewPtrJoinGroupRequest()
	join.Group, join.ProtocolType, join.SessionTimeoutMillis, join.RebalanceTimeoutMillis = group, protocolType, 120_000, 120_000
	join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "own", Metadata: metadata}}
	sync := kmsg.NewPtrSyncGroupRequest()
	eventually(t, func() error {
		joined, err := join.RequestWith(t.Context(), client)
		if err != nil {
			return err
		}
		join.MemberID = cmp.Or(joined.MemberID, join.MemberID)
		if joined.ErrorCode != 0 {
			return fmt.Errorf("error code %d", joined.ErrorCode)
		}
		sync.Group, sync.Generation, sync.MemberID = group, joined.Generation, joined.MemberID
		sync.ProtocolType, sync.Protocol = joined.ProtocolType, joined.Protocol
		return nil
	})
	return client, sync
}

func (s bothModes) GroupsOfOtherKinds(t *testing.T) {
	topic, connect, odd := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t), uniqueName(t)
	s.joinRaw(t, connect, "connect", []byte(`{"url":"worker"}`), []byte("tasks"))
	if got := s.listedGroup(t, connect); got.Protocol != "connect" || got.Members != 1 {
		t.Errorf("groups says %+v", got)
	}
	s.ownersOnce(t, connect, func(l []ownerLine) bool { return len(l) == 1 && l[0].ClientID == "raw" && len(l[0].Findings) == 0 })

	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: []int32{1}}}}
	s.joinRaw(t, odd, "consumer", append(subscription.AppendTo(nil), "trailing"...), append(assignment.AppendTo(nil), "trailing"...))
	s.ownersOnce(t, odd, func(l []ownerLine) bool { return len(l) == 2 && l[0].ClientID == "" && l[1].ClientID == "raw" })

	// A generation that nobody syncs is never stored.
	unfinished := uniqueName(t)
	_, joined := s.joinUnsynced(t, unfinished, "consumer", nil)
	left, err := (&kmsg.LeaveGroupRequest{Group: unfinished, MemberID: joined.MemberID,
		Members: []kmsg.LeaveGroupRequestMember{{MemberID: joined.MemberID}}}).
		RequestWith(stepContext(t), s.client(t))
	must(t, err)
	if left.ErrorCode != 0 {
		t.Fatalf("LeaveGroup: error code %d", left.ErrorCode)
	}
	eventually(t, func() error {
		got := s.kwhere(t, "rebalances", unfinished, "-o", "json")
		lines := jsonLines[rebalanceLine](t, got.stdout)
		if len(lines) != 1 || lines[0].Missing != 1 || strings.Contains(got.stdout, "nothing moved") ||
			!strings.Contains(got.stderr, "generation 1 did not finish") {
			return fmt.Errorf("not as expected: %s", got)
		}
		return nil
	})
}
