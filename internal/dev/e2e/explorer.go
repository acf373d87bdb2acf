package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// address is how a user would connect: through the chroot alone, or under KRaft through the brokers.
func (c *cluster) address() []string {
	if c.kraft() {
		return []string{"-b", c.bootstrap()}
	}
	return []string{"-z", c.ZooKeeper}
}

// exploreTopic opens the explorer in a terminal, with the cursor on a topic.
func (c *cluster) exploreTopic(t *testing.T, topic string, args ...string) terminal {
	t.Helper()
	term := openKwhere(t, append(c.address(), args...)...)
	term.selectTopic(topic)
	return term
}

// waitForRow waits for a regular expression in which a space stands for any gap, and returns its groups.
func (term terminal) waitForRow(pattern string) []string {
	term.t.Helper()
	re := regexp.MustCompile(strings.ReplaceAll(pattern, " ", `\s+`))
	return re.FindStringSubmatch(term.waitUntil(pattern, re.MatchString))
}

type listedPartition struct {
	Partition   int32   `json:"partition"`
	Leader      *int32  `json:"leader"`
	Replicas    []int32 `json:"replicas"`
	ISR         []int32 `json:"isr"`
	StartOffset *int64  `json:"start_offset"`
	EndOffset   *int64  `json:"end_offset"`
	Bytes       *int64  `json:"bytes"`
}

func (s bothModes) ListingsAgreeWithAnotherClient(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{3, 1, 2}, {2, 3, 1}}})
	s.produce(t, topic, &kgo.Record{Partition: 1, Value: []byte("a")}, &kgo.Record{Partition: 1, Value: []byte("b")})
	list := func(args ...string) string {
		return runKwhere(t, slices.Concat(args, s.address(), []string{"-o", "json", "--read-only"})...).ok(t)
	}

	details, err := s.admin(t).ListTopics(stepContext(t), topic)
	must(t, err)
	partitions := jsonLines[listedPartition](t, list("partitions", topic))
	for _, got := range partitions {
		want := details[topic].Partitions[got.Partition]
		if *got.Leader != want.Leader || !slices.Equal(got.Replicas, want.Replicas) || !slices.Equal(got.ISR, want.ISR) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if len(partitions) != 2 || *partitions[0].Bytes != 0 || *partitions[1].StartOffset != 0 ||
		*partitions[1].EndOffset != 2 || *partitions[1].Bytes < 61 {
		t.Errorf("got %+v", partitions)
	}

	type broker struct {
		ID         int32  `json:"id"`
		Rack       string `json:"rack"`
		Controller bool   `json:"controller"`
	}
	want := []broker{{1, "a", false}, {2, "b", false}, {3, "c", false}}
	want[s.activeController(t)-1].Controller = true
	if got := jsonLines[broker](t, list("brokers")); !reflect.DeepEqual(got, want) {
		t.Errorf("brokers are %+v, want %+v", got, want)
	}
	// Other tests' topics may be half made, which makes the list partial.
	if got := runKwhere(t, append(s.address(), "topics", "-o", "csv")...); !strings.Contains(got.stdout, topic+",2,3,false,0,0,0\n") {
		t.Errorf("topics: %v", got)
	}
}

func (s bothModes) LookingAtAMistypedNameCreatesNothing(t *testing.T) {
	name := uniqueName(t)
	for _, command := range []string{"partitions", "owners"} {
		if got := s.kwhere(t, command, name); got.exit != 1 || !strings.Contains(got.stderr, name+" does not exist") {
			t.Errorf("%s: %v", command, got)
		}
	}
	s.createTopic(t, topicSpec{name: name}) // fails if the topic exists
}

func (s bothModes) ExplorerFollowsATopicAndItsOwners(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{3, 1, 2}, {2, 3, 1}},
		configs: map[string]string{"min.insync.replicas": "2"}})
	term := s.exploreTopic(t, topic, "--read-only")
	term.press("c")
	term.waitForRow(`\* min.insync.replicas 2 topic`)
	term.press("esc")
	term.waitFor("▸ " + topic)
	term.press("enter")
	term.waitForRow(`0 3 3 1 2 3 1 2 0 0 `)
	s.produce(t, topic, &kgo.Record{Partition: 1}, &kgo.Record{Partition: 1}, &kgo.Record{Partition: 1})
	term.waitForRow(`1 2 2 3 1 2 3 1 0 3 `)

	group := uniqueName(t)
	member := s.kcatMember(t, group, "reader", topic)
	term.waitForRow(`reader 3 0\s`)
	member.stop(t)
	s.produce(t, topic, &kgo.Record{Partition: 1})
	term.waitForRow(`nobody 3 1\s`)
	term.press("ctrl+c")
	if term.exitCode() != 0 {
		t.Error("quitting failed")
	}
}

func (s bothModes) ConsoleSendsWhereItSays(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6, replicas: 3})
	editor := filepath.Join(t.TempDir(), "editor")
	must(t, os.WriteFile(editor, []byte("printf 'two\\nlines\\n' > \"$1\"\n"), 0o600))
	cmd := kwhereCommand(t, s.address()...)
	cmd.Env = append(cmd.Env, "VISUAL=sh "+editor)
	term := openTerminal(t, cmd, 120, 40)
	term.selectTopic(topic)
	term.press("P")

	keyless, _ := strconv.Atoi(term.waitForRow(`turn \d of 6 available → \S+-(\d) on broker`)[1])
	term.press("tab")
	term.typeText("no key")
	term.press("enter")
	term.waitFor("This writes 1 record to topic")
	term.press("y")
	term.waitForRow(fmt.Sprintf(`turn \d of 6 %d 0 acked linger over`, keyless))

	term.press("ctrl+o")
	term.waitFor("2 lines", "line 1 of 2")
	term.press("shift+tab")
	term.typeText("order-42")
	term.waitFor("murmur2 501153024 mod 6 = 0 → " + topic + "-0")
	term.press("ctrl+g", "enter")
	term.waitFor("held, expires in")
	term.press("ctrl+c")
	term.waitFor("Records are still queued")
	term.press("f")
	if term.exitCode() != 0 {
		t.Error("quitting failed")
	}

	var got []string
	for _, r := range s.javaRead(t, topic) {
		got = append(got, fmt.Sprintf("%s|%t|%s|%d", r.Key, r.Key == nil, r.Value, r.Partition))
	}
	slices.Sort(got)
	if !slices.Equal(got, []string{"order-42|false|two\nlines|0", fmt.Sprintf("|true|no key|%d", keyless)}) {
		t.Errorf("Java read %q", got)
	}
}

func (s kraftMode) TheZooKeeperScreenSaysThatThereIsNone(t *testing.T) {
	screen := openKwhere(t, "-b", s.bootstrap())
	screen.waitFor("· KRaft")
	screen.typeText("4")
	screen.waitFor("runs on KRaft, and has no ZooKeeper")
}
