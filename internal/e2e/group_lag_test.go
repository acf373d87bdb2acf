package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// commitAt sets the commits of a group without members.
func (c *cluster) commitAt(t *testing.T, group, topic string, at map[int32]int64) {
	t.Helper()
	admin, offsets := c.admin(t), kadm.Offsets{}
	for partition, offset := range at {
		offsets.AddOffset(topic, partition, offset, -1)
	}
	eventually(t, func() error { return admin.CommitAllOffsets(t.Context(), group, offsets) })
}

func (s bothModes) GroupLagIsExplained(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 7}), uniqueName(t)
	three := func(partition int32) []*kgo.Record {
		return []*kgo.Record{{Partition: partition}, {Partition: partition}, {Partition: partition}}
	}
	producer := s.client(t, kgo.TransactionalID(group), kgo.TransactionTimeout(5*time.Minute),
		kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	for partition, ending := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort} {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(patiently(t), three(int32(partition))...).FirstErr())
		must(t, producer.EndTransaction(patiently(t), ending))
	}
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(patiently(t), three(2)...).FirstErr())
	old := three(5)
	old[0].Timestamp, old[1].Timestamp = time.Now().Add(-2*time.Hour), time.Now().Add(-time.Hour)
	s.produce(t, topic, slices.Concat(three(3), three(4), old, three(6))...)
	purge := kadm.Offsets{}
	purge.AddOffset(topic, 3, 2, -1)
	_, err := s.admin(t).DeleteRecords(patiently(t), purge)
	must(t, err)
	s.commitAt(t, group, topic, map[int32]int64{0: 3, 1: 0, 2: 0, 3: 0, 4: 10, 5: 1, 6: 3})

	want := []string{
		"lag 1 expired 0 behind false [only-markers]",
		"lag 4 expired 0 behind false [only-aborted]",
		"lag 3 expired 0 behind true [open-transaction]",
		"lag 3 expired 2 behind true [expired]",
		"lag -7 expired 0 behind false [past-end]",
		"lag 2 expired 0 behind true []",
		"lag 0 expired 0 behind false []",
	}
	lines := s.ownersOnce(t, group, func(lines []ownerLine) bool {
		return slices.EqualFunc(lines, want, func(l ownerLine, want string) bool {
			return want == fmt.Sprint("lag ", dashOr(l.Lag), " expired ", dashOr(l.Expired), " behind ", l.Behind != nil, " ", l.Findings)
		})
	})
	if behind := time.Duration(*lines[5].Behind) * time.Millisecond; behind < time.Hour || behind > 90*time.Minute {
		t.Errorf("the oldest unread record is an hour old, not %v", behind)
	}
	if got := s.kwhere(t, "owners", group); !strings.Contains(got.stderr, topic+"-0: only a transaction marker remains") {
		t.Error(got)
	}

	must(t, producer.EndTransaction(patiently(t), kgo.TryCommit))
	s.ownersOnce(t, group, func(lines []ownerLine) bool { return dashOr(lines[2].Lag) == "4" && len(lines[2].Findings) == 0 })
}

func (s bothModes) GroupCommitThatStandsStill(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 3}), uniqueName(t)
	s.produce(t, topic, &kgo.Record{}, &kgo.Record{}, &kgo.Record{Partition: 1})
	s.commitAt(t, group, topic, map[int32]int64{0: 1, 1: 1})
	s.quietMember(t, group, "sleeper", topic)
	watch := openTerminal(t, kwhereCommand(t, "-b", s.bootstrap(), "owners", group, "--watch"), 200, 40)
	if screen := watch.waitFor("sleeper", "no-commit", "stuck"); strings.Count(screen, "stuck") != 1 {
		t.Errorf("only partition 0 is stuck:\n%s", screen)
	}
	watch.press("ctrl+c")
	if code := watch.exitCode(); code != 0 {
		t.Errorf("exit %d", code)
	}
}
