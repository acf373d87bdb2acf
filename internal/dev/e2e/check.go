package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type findingLine struct {
	Severity, Kind, Subject, Detail, Hurts string
	Groups                                 []string
	Partitions                             []struct {
		Topic     string
		Partition int32
	}
}

// checked is a run of check.
type checked struct {
	outcome
	lines []findingLine
}

func runCheck(t *testing.T, args ...string) checked {
	t.Helper()
	// Another test's Connect worker may be starting on the same cluster.
	o := runKwhere(t, append([]string{"check", "--read-only", "-o", "json", "--skip", "connector"}, args...)...)
	return checked{o, jsonLines[findingLine](t, o.stdout)}
}

// is wants an exit code and exactly these findings, each as "severity kind subject".
func (c checked) is(exit int, want ...string) error {
	if c.exit != exit || !slices.EqualFunc(c.lines, want, func(l findingLine, want string) bool { return l.head() == want }) {
		return fmt.Errorf("want exit %d and %q from %v", exit, want, c.outcome)
	}
	return nil
}

func (l findingLine) head() string { return l.Severity + " " + l.Kind + " " + l.Subject }

// has wants these findings among others.
func (c checked) has(want ...string) error {
	for _, head := range want {
		if !slices.ContainsFunc(c.lines, func(l findingLine) bool { return l.head() == head }) {
			return fmt.Errorf("want %q from %v", head, c.outcome)
		}
	}
	return nil
}

// partitions returns those of the findings of some kinds, sorted.
func (c checked) partitions(kinds ...string) (names []string) {
	for _, line := range c.lines {
		for _, p := range line.Partitions {
			if slices.Contains(kinds, line.Kind) {
				names = append(names, fmt.Sprint(p.Topic, "-", p.Partition))
			}
		}
	}
	slices.Sort(names)
	return names
}

func (s bothModes) CheckFindsWhatAilsTopicsAndGroups(t *testing.T) {
	healthy := s.createTopic(t, topicSpec{partitions: 3, replicas: 3})
	risky := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}},
		configs: map[string]string{"unclean.leader.election.enable": "true"}})
	brief := s.createTopic(t, topicSpec{replicas: 3, configs: map[string]string{"retention.ms": "3600000"}})
	reader, late, id := uniqueName(t), uniqueName(t), uniqueName(t)
	check := func(args ...string) checked { return runCheck(t, append(args, "-b", s.bootstrap())...) }
	must(t, check("--topic", healthy).is(0))
	must(t, check("--topic", risky).is(0, "warning unsafe-setting "+risky))

	s.fill(t, healthy, 0, 7)
	s.commitAt(t, reader, healthy, map[int32]int64{0: 2})
	must(t, check("--group", reader, "--max-lag", "5", "--max-behind", "1h").is(0))
	must(t, check("--group", reader, "--max-lag", "4", "--max-behind", "1ms").is(1, "error lag "+reader, "error behind "+reader))

	s.produce(t, brief, &kgo.Record{Timestamp: time.Now().Add(-50 * time.Minute)})
	s.commitAt(t, late, brief, map[int32]int64{0: 0})
	must(t, check("--topic", brief).is(0, "warning expiring "+late))
	s.setTopicConfig(t, brief, "retention.ms", "60000")
	eventually(t, func() error { return check("--topic", brief).is(0, "warning expired "+late) })

	s.needKafka(t, "3.0", "listing transactions")
	producer := s.client(t, kgo.TransactionalID(id), kgo.TransactionTimeout(5*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(stepContext(t), &kgo.Record{Topic: healthy}).FirstErr())
	long := check("--topic", healthy, "--max-transaction", "1ms")
	must(t, long.is(0, "warning long-transaction "+id))
	expectSame(t, "who waits", []string{reader}, long.lines[0].Groups)
}

func (s bothModes) CheckFindsAGroupThatKeepsRebalancing(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 2, replicas: 2})
	protocols := map[string][]kgo.Opt{uniqueName(t): nil}
	if s.kraft() {
		protocols[uniqueName(t)] = []kgo.Opt{kgo.ServerSideBalancer()}
	}
	for group, options := range protocols {
		s.quietMember(t, group, "steady", topic, options...)
		s.ownersOnce(t, group, ownedBy(map[string]int{"steady": 2}))
		must(t, runCheck(t, "-b", s.bootstrap(), "--group", group).is(0))
		for range 3 {
			crasher := s.quietMember(t, group, "crasher", topic, options...)
			s.ownersOnce(t, group, ownedBy(map[string]int{"steady": 1, "crasher": 1}))
			crasher.Close()
			s.ownersOnce(t, group, ownedBy(map[string]int{"steady": 2}))
		}
		eventually(t, func() error {
			return runCheck(t, "-b", s.bootstrap(), "--group", group).is(0, "warning flapping "+group)
		})
	}
}

// The wait takes a quarter of a minute, and is the same in both modes.
func (s kraftMode) CheckWatchesACommitThatStands(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{replicas: 2}), uniqueName(t)
	s.produce(t, topic, &kgo.Record{Timestamp: time.Now().Add(-time.Hour)}, &kgo.Record{})
	s.commitAt(t, group, topic, map[int32]int64{0: 0})
	s.quietMember(t, group, "sleeper", topic)
	s.ownersOnce(t, group, ownedBy(map[string]int{"sleeper": 1}))
	must(t, runCheck(t, "-b", s.bootstrap(), "--group", group, "--wait", "0").is(3))
	must(t, runCheck(t, "-b", s.bootstrap(), "--group", group).is(0, "warning stuck "+group))
}

func (s secured) CheckNamesWhatAReaderMayNotSee(t *testing.T) {
	r := s.newReader(t)
	runKwhere(t, "-F", r.properties, "check").says(t, 3, "needs Describe on the cluster", "needs DescribeConfigs on topic "+r.topic,
		"need Read on topic __consumer_offsets")
	must(t, runCheck(t, "-F", r.properties, "--group", r.group, "--max-lag", "4").is(1, "error lag "+r.group))
	must(t, runCheck(t, "-F", r.properties, "--group", r.group, "--max-lag", "5", "--skip", "flapping,expiring").is(0))
	// One broker is no cause for alarm.
	must(t, runCheck(t, "-b", s.bootstrap(), "--topic", r.topic).is(0))
	runKwhere(t, "-F", r.properties, "trace", r.topic, "--partition", "0", "--offset", "3").says(t, 0, "needs DescribeConfigs")
}

var describedPartition = regexp.MustCompile(`Topic: (\S+)\s+Partition: (\d+)`)

// checkAgreesOnADeadBroker runs while broker 3 is down, which holds the only replica of lone and one of the two that short needs.
func (c *cluster) checkAgreesOnADeadBroker(t *testing.T, lone, short string) {
	t.Helper()
	want := []string{"error broker-down broker 3", "error offline " + lone, "error under-min-isr " + short}
	if c.kraft() {
		want = append(want, "warning lagging-voter voter 3")
	}
	var found checked
	eventually(t, func() error {
		found = runCheck(t, "-b", c.Brokers[0], "--skip", "stuck")
		if found.exit != 1 {
			return errors.New(found.String())
		}
		return found.has(want...)
	})
	tool := c.recentRelease(t).Tool(stepContext(t), "org.apache.kafka.tools.TopicCommand",
		"--bootstrap-server", c.Brokers[0], "--describe", "--under-min-isr-partitions")
	var byTool []string
	for _, match := range describedPartition.FindAllStringSubmatch(runCommand(t, tool, "").ok(t), -1) {
		byTool = append(byTool, strings.Join(match[1:], "-"))
	}
	slices.Sort(byTool)
	expectSame(t, "the partitions that refuse acks=all", byTool, found.partitions("offline", "under-min-isr"))
}
