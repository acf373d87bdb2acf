package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// acceptShared acknowledges records until it has had the one at an offset, and returns the lowest offset that it got.
func acceptShared(t *testing.T, member *kgo.Client, until int64) (first int64) {
	t.Helper()
	var got []int64
	for !slices.Contains(got, until) {
		fetches := member.PollFetches(stepContext(t))
		must(t, fetches.Err())
		for r := range fetches.RecordsAll() {
			r.Ack(kgo.AckAccept)
			got = append(got, r.Offset)
		}
	}
	return slices.Min(got)
}

func (s kraftMode) GroupThatSharesIsReset(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	s.fill(t, topic, 0, 10)
	reset := func(args ...string) outcome {
		return s.kwhere(t, append([]string{"groups", "reset", group, "--yes"}, args...)...)
	}
	join := func() *kgo.Client {
		return s.client(t, kgo.ShareGroup(group), kgo.ConsumeTopics(topic), kgo.ClientID("worker"))
	}
	empty := func(lag string) {
		s.ownersOnce(t, group, func(l []ownerLine) bool { return len(l) == 1 && l[0].MemberID == "" && dashOr(l[0].Lag) == lag })
	}

	unstarted := reset("--share", "--topic", topic, "--to", "4", "-o", "json").says(t, 0, "creates the group", `"committed":null`).stdout
	member := join()
	expectSame(t, "the first offset of a new group", 4, acceptShared(t, member, 9))
	reset("--topic", topic, "--to", "0").says(t, 1, "is active", "worker")
	s.kwhere(t, "groups", "members", group, "-o", "json").says(t, 0, `"client_id":"worker"`, `"assigned":["`+topic+`-0"]`)
	member.Close()
	empty("0")

	reset("--topic", topic, "--to", "7", "--read-only").says(t, 1, "read-only")
	reset("--topic", topic, "--to", "7", "--dry-run").says(t, 0, "about 3 offsets again")
	empty("0")
	reset("--topic", topic, "--to", "7").says(t, 0, "read the start offsets back")
	reset("--topic", topic, "--shift", "-5").says(t, 0)
	empty("8")
	expectMatch(t, s.toolSays(t, "org.apache.kafka.tools.consumer.group.ShareGroupCommand", "--describe", "--group", group),
		`^%s %s 0 2 8$`, group, topic)
	member = join()
	expectSame(t, "the first offset after the reset", 2, acceptShared(t, member, 9))
	member.Close()
	empty("0")

	reset("--from-file", writeTemp(t, "unstarted.json", unstarted)).says(t, 0, "share.auto.offset.reset", "read the start offsets back")
	empty("-")
}

// streamsMember speaks the protocol of Streams groups, which franz-go has only as requests.
type streamsMember struct {
	client *kgo.Client
	beat   *kmsg.StreamsGroupHeartbeatRequest
}

func (c *cluster) newStreamsMember(t *testing.T, group, name string, topology kmsg.StreamsGroupHeartbeatRequestTopology) streamsMember {
	// franz-go must be told of the request, and of the broker that takes it.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.StreamsGroupHeartbeat.Int16(), 0)
	beat := kmsg.NewPtrStreamsGroupHeartbeatRequest()
	beat.Group, beat.MemberID, beat.ProcessID, beat.RebalanceTimeoutMillis = group, name, new("process-"+name), 60_000
	beat.ActiveTasks, beat.StandbyTasks, beat.WarmupTasks = []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
	beat.Topology = &topology
	return streamsMember{c.client(t, kgo.ClientID(name), kgo.MaxVersions(versions)), beat}
}

// heartbeat takes whatever tasks it is given, and fails unless the active ones are as many as wanted.
func (m streamsMember) heartbeat(t *testing.T, wanted int) error {
	find := kmsg.NewPtrFindCoordinatorRequest()
	find.CoordinatorKey, find.CoordinatorKeys = m.beat.Group, []string{m.beat.Group}
	found, err := find.RequestWith(t.Context(), m.client)
	if err != nil || len(found.Coordinators) == 0 || found.Coordinators[0].ErrorCode != 0 {
		return cmp.Or(err, errors.New("the group has no coordinator"))
	}
	reply, err := m.beat.RequestWith(t.Context(), m.client.Broker(int(found.Coordinators[0].NodeID)))
	if err != nil {
		return err
	}
	if reply.ErrorCode != 0 {
		return fmt.Errorf("%w: %s", kerr.ErrorForCode(reply.ErrorCode), *cmp.Or(reply.ErrorMessage, new("")))
	}
	m.beat.MemberEpoch, m.beat.Topology = reply.MemberEpoch, nil
	if reply.ActiveTasks != nil {
		m.beat.ActiveTasks, m.beat.StandbyTasks, m.beat.WarmupTasks = reply.ActiveTasks, reply.StandbyTasks, reply.WarmupTasks
	}
	has := 0
	for _, tasks := range m.beat.ActiveTasks {
		has += len(tasks.Partitions)
	}
	if has != wanted {
		return fmt.Errorf("%s has %d tasks, and is told %+v", m.beat.MemberID, has, reply.Status)
	}
	return nil
}

func (s kraftMode) GroupOfStreamsShowsWhatItLacksItsTasksAndItsPast(t *testing.T) {
	group := uniqueName(t)
	source, shuffled, changelog := group+"-in", group+"-by-key-repartition", group+"-sums-changelog"
	topology := kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
		{SubtopologyID: "0", SourceTopics: []string{source}, RepartitionSinkTopics: []string{shuffled}},
		{
			SubtopologyID: "1", RepartitionSourceTopics: []kmsg.TopicInfo{{Topic: shuffled}},
			StateChangelogTopics: []kmsg.TopicInfo{
				{Topic: changelog, Configs: []kmsg.TopicInfoConfig{{Key: "cleanup.policy", Value: "compact"}}},
			},
		},
	}}
	first := s.newStreamsMember(t, group, "first", topology)
	lacks := "no task runs until these source topics exist: " + source
	eventually(t, func() error { return first.heartbeat(t, 0) })
	s.kwhere(t, "groups", "topology", group, "-o", "json", "--read-only").
		says(t, 0, lacks, `"role":"source","topic":"`+source+`","partitions":null,"needed_partitions":null,"missing":true`)
	s.kwhere(t, "owners", group).says(t, 0, "NotReady", lacks)
	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("3 brokers")
	term.goTo(t, "streams", "NotReady")
	term.typeText("/" + group)
	term.press("enter", "enter")
	t.Log("\n" + term.waitFor("no task runs until these source topics exist"))
	term.press("S")
	t.Log("\n" + term.waitFor("repartition-sink", "missing"))

	s.createTopic(t, topicSpec{name: source, partitions: 2})
	eventually(t, func() error { return first.heartbeat(t, 4) })
	second := s.newStreamsMember(t, group, "second", topology)
	eventually(t, func() error { return errors.Join(second.heartbeat(t, 2), first.heartbeat(t, 2)) })
	eventually(t, func() error {
		err := errors.Join(second.heartbeat(t, 2), first.heartbeat(t, 2))
		if state := s.listedGroup(t, group).State; state != "Stable" {
			return fmt.Errorf("the group is %s", state)
		}
		return err
	})
	term.press("esc", "T")
	t.Log("\n" + term.waitFor("Stable", "4 tasks", "1_1", "second"))

	type taskLine struct {
		Member, Subtopology string
		Partition           int
		Inputs              []string
	}
	tasks := jsonLines[taskLine](t, s.kwhere(t, "groups", "tasks", group, "-o", "json").ok(t))
	events, got := s.lastEvent(t, group, "second joined; 2 partitions moved")
	if len(events) < 2 || !strings.Contains(got.stdout, `"source":"log"`) || !strings.Contains(got.stdout, shuffled) {
		t.Errorf("the past is not told: %s", got)
	}
	t.Log(s.kwhere(t, "rebalances", group).stdout, s.kwhere(t, "groups", "tasks", group).stdout)
	theirs := s.toolSays(t, "org.apache.kafka.tools.streams.StreamsGroupCommand", "--describe", "--members", "--group", group)
	expectSame(t, "the number of tasks", 4, len(tasks))
	for _, task := range tasks {
		expectMatch(t, theirs, ` %s ACTIVE: ([^A-Z]*[ ;])?%s:\[(\d,)?%d[],]`, task.Member, task.Subtopology, task.Partition)
		input := map[string]string{"0": source, "1": shuffled}[task.Subtopology]
		expectSame(t, "a task's inputs", []string{fmt.Sprint(input, "-", task.Partition)}, task.Inputs)
	}
}

func (s kraftMode) GroupThatSubscribesToAPatternShowsIt(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	pattern := topic + "-?.*"
	s.quietMember(t, group, "matcher", pattern, kgo.ConsumeRegex(), kgo.ServerSideBalancer(), kgo.InstanceID("pod-7"))
	s.ownersOnce(t, group, ownedBy(map[string]int{"matcher": 1}))
	type line struct {
		Regex    string
		Instance string `json:"instance_id"`
	}
	for _, command := range [][]string{{"owners"}, {"groups", "members"}} {
		got := jsonLines[line](t, s.kwhere(t, append(command, group, "-o", "json")...).ok(t))
		if len(got) != 1 || !strings.Contains(got[0].Regex, pattern) || got[0].Instance != "pod-7" {
			t.Errorf("%s says %+v", command, got)
		}
	}
	term := s.openGroupOf(t, topic, group)
	term.waitFor("pod-7")
	term.press("]")
	t.Log("\n" + term.waitFor("pattern", "-?.*"))
}

func (s bothModes) GroupsTellWhenTheyLastCommitted(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{}), uniqueName(t)
	s.fill(t, topic, 0, 3)
	expectCommitDuring := func(what string, commit func()) {
		t.Helper()
		from := time.Now().UnixMilli()
		commit()
		to := time.Now().UnixMilli()
		type line struct {
			Group string
			At    int64 `json:"last_commit"`
		}
		eventually(t, func() error {
			got := s.kwhere(t, "groups", "-o", "json")
			during := func(l line) bool { return l.Group == group && l.At >= from && l.At <= to }
			if !slices.ContainsFunc(jsonLines[line](t, got.stdout), during) {
				return fmt.Errorf("%s was from %d to %d: %s", what, from, to, got)
			}
			return nil
		})
	}
	s.commitAt(t, group, topic, map[int32]int64{0: 0})
	expectCommitDuring("the second commit", func() { s.commitAt(t, group, topic, map[int32]int64{0: 1}) })
	session, err := kgo.NewGroupTransactSession(kgo.SeedBrokers(s.Brokers...), kgo.TransactionalID(group), kgo.ConsumerGroup(group),
		kgo.ConsumeTopics(topic), kgo.Balancers(kgo.RangeBalancer()))
	must(t, err)
	defer session.Close()
	expectCommitDuring("the transaction", func() {
		must(t, session.PollRecords(stepContext(t), 1).Err())
		must(t, session.Begin())
		must(t, session.ProduceSync(stepContext(t), &kgo.Record{Topic: topic}).FirstErr())
		_, err := session.End(stepContext(t), kgo.TryCommit)
		must(t, err)
	})
}
