package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// shareFromStart has a share group begin at the oldest record.
func (c *cluster) shareFromStart(t *testing.T, group string) {
	t.Helper()
	setting := kmsg.NewIncrementalAlterConfigsRequestResourceConfig()
	setting.Name, setting.Value = "share.auto.offset.reset", new("earliest")
	resource := kmsg.NewIncrementalAlterConfigsRequestResource()
	resource.ResourceType, resource.ResourceName = kmsg.ConfigResourceTypeGroupConfig, group
	resource.Configs = append(resource.Configs, setting)
	req := kmsg.NewPtrIncrementalAlterConfigsRequest()
	req.Resources = append(req.Resources, resource)
	reply, err := req.RequestWith(stepContext(t), c.client(t))
	must(t, err)
	must(t, kerr.ErrorForCode(reply.Resources[0].ErrorCode))
}

func (s kraftMode) GroupThatSharesHasABacklogWithoutMembers(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	s.shareFromStart(t, group)
	s.fill(t, topic, 0, 5)
	member := s.client(t, kgo.ShareGroup(group), kgo.ConsumeTopics(topic))
	// Offset 3 is never acknowledged, so the start offset stays at or below it, and 4 is acknowledged beyond it.
	for acknowledged := 0; acknowledged < 4; {
		fetches := member.PollFetches(stepContext(t))
		must(t, fetches.Err())
		for r := range fetches.RecordsAll() {
			if r.Offset == 3 {
				r.Ack(kgo.AckRelease)
				continue
			}
			r.Ack(kgo.AckAccept)
			acknowledged++
		}
	}
	member.Close()
	s.fill(t, topic, 0, 10)

	line := s.ownersOnce(t, group, func(l []ownerLine) bool {
		return len(l) == 1 && l[0].MemberID == "" && dashOr(l[0].End) == "15" && dashOr(l[0].Lag) == "11"
	})[0]
	tool := s.Tool(stepContext(t), "org.apache.kafka.tools.consumer.group.ShareGroupCommand",
		"--bootstrap-server", s.bootstrap(), "--describe", "--group", group)
	theirs := strings.Join(strings.Fields(runCommand(t, tool, "").ok(t)), " ")
	if ours := fmt.Sprint(group, " ", topic, " 0 ", dashOr(line.Committed), " 11"); !strings.Contains(theirs, ours) {
		t.Errorf("we say %s\nKafka's tool says %s", ours, theirs)
	}
	if got := s.listedGroup(t, group); got.Type != "share" || got.Members != 0 || dashOr(got.Lag) != "11" {
		t.Errorf("groups says %+v", got)
	}
	s.kwhere(t, "topics", "purge", topic, "--dry-run").says(t, 0, "Groups that have not read them all: "+group)
	s.kwhere(t, "topics", "delete", topic, "--dry-run").says(t, 0, "Groups that read it lose their commits: "+group)
	s.kwhere(t, "trace", topic, "--partition", "0", "--offset", "4").says(t, 0, group, "perhaps acknowledged")
	s.openGroupOf(t, topic, group).waitFor("Empty", "share", "lag 11")

	member = s.client(t, kgo.ShareGroup(group), kgo.ConsumeTopics(topic))
	for read := 0; read < 11; {
		fetches := member.PollFetches(stepContext(t))
		must(t, fetches.Err())
		read += fetches.NumRecords()
		for r := range fetches.RecordsAll() {
			r.Ack(kgo.AckAccept)
		}
	}
	member.Close()
	s.ownersOnce(t, group, func(l []ownerLine) bool {
		return dashOr(l[0].Lag) == "0" && l[0].Behind == nil && len(l[0].Findings) == 0
	})
	s.kwhere(t, "trace", topic, "--partition", "0", "--offset", "14").says(t, 0, "Group "+group+" has committed past it")
	if got := s.kwhere(t, "topics", "purge", topic, "--dry-run"); strings.Contains(got.stdout+got.stderr, group) {
		t.Errorf("a group that has read everything is warned of: %s", got)
	}
}

func (s kraftMode) GroupOfStreamsOwnsWhatItsTasksRead(t *testing.T) {
	wide, narrow, group := s.createTopic(t, topicSpec{partitions: 2}), s.createTopic(t, topicSpec{}), uniqueName(t)
	member := s.newStreamsMember(t, group, "app", kmsg.StreamsGroupHeartbeatRequestTopology{
		Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SubtopologyID: "0", SourceTopics: []string{wide, narrow}}},
	})
	eventually(t, func() error { return member.heartbeat(t, 2) })
	// Task 1 finds no partition 1 in the narrow topic.
	if lines := s.ownersOnce(t, group, ownedBy(map[string]int{"app": 3})); len(lines) != 3 {
		t.Errorf("owners says %+v", lines)
	}
	s.kwhere(t, "topics", "delete", narrow, "--dry-run").says(t, 0, group)
}

type eventLine struct {
	Summary    string
	Rebalanced bool
	Moved      *[]struct{}
}

// lastEvent waits until the group's history ends with an event, and returns all of it.
func (c *cluster) lastEvent(t *testing.T, group, summary string) (events []eventLine, got outcome) {
	t.Helper()
	eventually(t, func() error {
		got = c.kwhere(t, "rebalances", group, "-o", "json")
		events = jsonLines[eventLine](t, got.stdout)
		if got.exit != 0 || len(events) == 0 || !strings.HasPrefix(events[len(events)-1].Summary, summary) {
			return fmt.Errorf("the history does not end with %q: %s", summary, got)
		}
		return nil
	})
	return events, got
}

func (s bothModes) GroupOfConnectMakesNoClaimAboutAssignments(t *testing.T) {
	group := uniqueName(t)
	client, sync := s.joinUnsynced(t, group, "connect", []byte("worker"))
	// A worker rejoins twice for each connector, and is given other tasks.
	const generations = 9
	for generation := 1; ; generation++ {
		sync.GroupAssignment = []kmsg.SyncGroupRequestGroupAssignment{{MemberID: sync.MemberID,
			MemberAssignment: fmt.Append(nil, generation)}}
		synced, err := sync.RequestWith(stepContext(t), client)
		must(t, err)
		must(t, kerr.ErrorForCode(synced.ErrorCode))
		if generation == generations {
			break
		}
		join := kmsg.NewPtrJoinGroupRequest()
		join.Group, join.MemberID, join.ProtocolType, join.SessionTimeoutMillis = group, sync.MemberID, "connect", 120_000
		join.RebalanceTimeoutMillis = 120_000
		join.Protocols = []kmsg.JoinGroupRequestProtocol{{Name: "own", Metadata: fmt.Append(nil, generation)}}
		joined, err := join.RequestWith(stepContext(t), client)
		must(t, err)
		must(t, kerr.ErrorForCode(joined.ErrorCode))
		sync.Generation = joined.Generation
	}
	events, got := s.lastEvent(t, group, "same members; assignments not read")
	claimsMoves := func(e eventLine) bool { return e.Moved != nil }
	if len(events) != generations || slices.ContainsFunc(events, claimsMoves) || strings.Contains(got.stderr, "keeps rebalancing") {
		t.Error(got)
	}
}

func (s bothModes) GroupWithoutCommitsIsNamedInAPurge(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	s.fill(t, topic, 0, 3)
	s.quietMember(t, group, "reader", topic)
	s.ownersOnce(t, group, ownedBy(map[string]int{"reader": 1}))
	s.kwhere(t, "topics", "purge", topic, "--dry-run").says(t, 0, "have no commit to show how far: "+group)
}

func (s bothModes) GroupStaticMemberRestartsWithoutARebalance(t *testing.T) {
	s.needKafka(t, "2.5", "static members")
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	s.quietMember(t, group, "leader", topic)
	s.ownersOnce(t, group, ownedBy(map[string]int{"leader": 2}))
	var memberID string
	for range 5 {
		static := s.quietMember(t, group, "pod", topic, kgo.InstanceID("pod-0"))
		s.ownersOnce(t, group, func(lines []ownerLine) bool {
			i := slices.IndexFunc(lines, func(l ownerLine) bool { return l.InstanceID == "pod-0" && l.MemberID != memberID })
			if i < 0 || lines[i].Partition == nil {
				return false
			}
			memberID = lines[i].MemberID
			return true
		})
		static.Close()
	}
	events, got := s.lastEvent(t, group, "pod-0 restarted, no rebalance")
	if last := events[len(events)-1]; last.Rebalanced || len(*last.Moved) != 0 || strings.Contains(got.stderr, "keeps rebalancing") {
		t.Error(got)
	}
}

func (s kraftMode) GroupWaitsForAStaticMemberOfKIP848(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	s.quietMember(t, group, "other", topic, kgo.ServerSideBalancer())
	start := func() *groupMember {
		static := s.javaMember(t, group, "pod", topic, consumerProtocol, "group.instance.id=pod-0")
		static.waitToOwn(t, topic, 1)
		s.ownersOnce(t, group, ownedBy(map[string]int{"other": 1, "pod": 1}))
		return static
	}
	static := start()
	term := s.openGroupOf(t, topic, group)
	term.waitFor("Stable", "pod-0")

	static.stop(t)
	const waits = "pod-0 has left, and its partitions wait for it"
	s.ownersOnce(t, group, func(lines []ownerLine) bool {
		return len(lines) == 2 && slices.ContainsFunc(lines, func(l ownerLine) bool {
			return l.MemberID == "" && l.InstanceID == "pod-0" && slices.Contains(l.Findings, "owner-away") &&
				strings.Contains(fmt.Sprint(l.Notes), waits)
		})
	})
	s.lastEvent(t, group, waits)
	term.waitFor("Member away", "waits for pod-0", waits)

	start()
	s.lastEvent(t, group, "pod-0 restarted, no rebalance")
	if shown := term.waitFor("Stable", "pod-0 restarted, no rebalance"); strings.Count(shown, "restarted") != 1 {
		t.Errorf("the restart is not one event:\n%s", shown)
	}
}

func (s bothModes) GroupWithOneStuckPartition(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 2}), uniqueName(t)
	s.produce(t, topic, &kgo.Record{Timestamp: time.Now().Add(-time.Minute)})
	s.commitAt(t, group, topic, map[int32]int64{0: 0, 1: 0})
	member := s.quietMember(t, group, "worker", topic, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	s.ownersOnce(t, group, ownedBy(map[string]int{"worker": 2}))
	stopped := make(chan struct{})
	t.Cleanup(func() { <-stopped })
	work := func() {
		// A failure shows as a partition that is not found stuck.
		if written, err := member.ProduceSync(t.Context(), &kgo.Record{Partition: 1}).First(); err == nil {
			_ = member.CommitRecords(t.Context(), written)
		}
	}
	work()
	go func() {
		defer close(stopped)
		for ticks := time.Tick(300 * time.Millisecond); t.Context().Err() == nil; <-ticks {
			work()
		}
	}()
	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("3 brokers")
	term.press("2", "!")
	term.typeText("/" + group)
	term.press("enter")

	got := s.kwhere(t, "owners", group, "-o", "json")
	if lines := jsonLines[ownerLine](t, got.stdout); len(lines) != 2 || fmt.Sprint(lines[0].Findings, lines[1].Findings) != "[stuck] []" {
		t.Error(got)
	}
	term.waitFor("Stuck", "only problems")
	term.press("enter")
	if shown := term.waitFor("1 partition stuck"); strings.Contains(shown, "steady") {
		t.Error(shown)
	}
}

// checkGroupOfAHiddenTopic needs an authorizer that allows whatever has no rule.
func (c *cluster) checkGroupOfAHiddenTopic(t *testing.T) {
	topic, modern, classic := c.createTopic(t, topicSpec{}), uniqueName(t), uniqueName(t)
	c.commitAt(t, classic, topic, map[int32]int64{0: 0})
	c.quietMember(t, modern, "reader", topic, kgo.ServerSideBalancer())
	c.quietMember(t, classic, "reader", topic)
	for _, group := range []string{modern, classic} {
		c.ownersOnce(t, group, ownedBy(map[string]int{"reader": 1}))
	}
	c.kwhere(t, "acls", "add", "--principal", "alice", "--operation", "Describe", "--topic", topic, "--yes").says(t, 0)
	eventually(t, func() error {
		want := "needs Describe on every topic that group " + modern + " reads"
		if got := c.kwhere(t, "owners", modern); !strings.Contains(got.stderr, want) {
			return fmt.Errorf("the topics' permission is not named: %s", got)
		}
		return nil
	})
	got := c.kwhere(t, "owners", classic, "-o", "json")
	got.says(t, 3, "needs Describe on topic "+topic)
	if strings.Contains(got.stdout, "no-commit") {
		t.Errorf("a hidden commit passes for none: %s", got)
	}
}
