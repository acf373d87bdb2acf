package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	owners "kwhere/internal/cluster"
	"kwhere/internal/demo/txn"
	"kwhere/internal/explain/lag"
	"kwhere/kafka"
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

// lagTracker returns a function that explains a commit and an end of partition 0, some seconds after the first look.
func (c *cluster) lagTracker(t *testing.T, topic string) func(seconds int, committed, end int64) lag.Partition {
	client := kafka.NewClient(kafka.Config{Brokers: c.Brokers})
	t.Cleanup(client.Close)
	topology, err := client.Topics(stepContext(t), topic)
	must(t, err)
	tracker, start, which := lag.NewTracker(client), time.Now(), kafka.TopicPartition{Topic: topic}
	return func(seconds int, committed, end int64) lag.Partition {
		ownership := owners.Ownership{Claims: []owners.Claim{{TopicPartition: which, Committed: committed, End: end}}}
		now := start.Add(time.Duration(seconds) * time.Second)
		return tracker.Assess(stepContext(t), now, ownership, topology, func(kafka.TopicPartition) bool { return true }).Partitions[which]
	}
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
		must(t, producer.ProduceSync(stepContext(t), three(int32(partition))...).FirstErr())
		must(t, txn.End(stepContext(t), producer, ending))
	}
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(stepContext(t), three(2)...).FirstErr())
	old := three(5)
	old[0].Timestamp, old[1].Timestamp = time.Now().Add(-2*time.Hour), time.Now().Add(-time.Hour)
	s.produce(t, topic, slices.Concat(three(3), three(4), old, three(6))...)
	purge := kadm.Offsets{}
	purge.AddOffset(topic, 3, 2, -1)
	_, err := s.admin(t).DeleteRecords(stepContext(t), purge)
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

	must(t, txn.End(stepContext(t), producer, kgo.TryCommit))
	s.ownersOnce(t, group, func(lines []ownerLine) bool { return dashOr(lines[2].Lag) == "4" && len(lines[2].Findings) == 0 })
}

// GroupLagOverTime watches two groups at once, since each verdict takes a quarter of a minute.
func (s bothModes) GroupLagOverTime(t *testing.T) {
	topic, still, busy := s.createTopic(t, topicSpec{partitions: 3}), uniqueName(t), uniqueName(t)
	records := []*kgo.Record{{Partition: 1}}
	for range 2000 {
		records = append(records, &kgo.Record{})
	}
	s.produce(t, topic, records...)
	s.commitAt(t, busy, topic, map[int32]int64{0: 0})
	term := s.openGroupOf(t, topic, busy)
	s.commitAt(t, still, topic, map[int32]int64{0: 1, 1: 1})
	s.quietMember(t, still, "sleeper", topic)
	watch := openTerminal(t, kwhereCommand(t, "-b", s.bootstrap(), "owners", still, "--watch"), 200, 40)

	admin, next := s.admin(t), int64(0)
	eventually(t, func() error {
		offsets := kadm.Offsets{}
		next++
		offsets.AddOffset(topic, 0, next, -1)
		if err := admin.CommitAllOffsets(t.Context(), busy, offsets); err != nil || !strings.Contains(term.Screen(), "caught up in about") {
			return errors.Join(err, errors.New(term.Screen()))
		}
		return nil
	})

	if screen := watch.waitFor("sleeper", "no-commit", "stuck"); strings.Count(screen, "stuck") != 1 {
		t.Errorf("only partition 0 is stuck:\n%s", screen)
	}
	watch.press("ctrl+c")
	if code := watch.exitCode(); code != 0 {
		t.Errorf("exit %d", code)
	}
}
