package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/kafka"
	"kwhere/kafka/producer"
)

func (s bothModes) OneSessionOutlastsItsTopic(t *testing.T) {
	topic, admin := s.createTopic(t, topicSpec{}), s.admin(t)
	partitions, records := s.exploreTopic(t, topic), s.exploreTopic(t, topic)
	partitions.press("enter")
	records.press("m")
	follower := follow(t, topic, s.address()...)
	p := s.numberedProducer(t, topic, nil, "metadata.max.age.ms=500")
	sendAndSee := func(count int) {
		t.Helper()
		want := p.Snapshot().Totals
		want.Acked += int64(count)
		p.send(t, count)
		p.flush(t, want)
		for n := p.next - uint64(count); n < p.next; n++ {
			records.waitFor(fmt.Sprintf("%020d", n))
		}
	}
	sendAndSee(2)
	follower.awaitLines(t, 2)

	grown, err := admin.UpdatePartitions(stepContext(t), 3, topic)
	must(t, errors.Join(err, grown.Error()))
	p.until(t, func(now producer.Snapshot) bool { return len(now.Partitions) == 3 && now.Partitions[2].Leader > 0 })
	sendAndSee(6)
	follower.awaitLines(t, 8)
	partitions.waitFor("3 partitions")
	s.checkNumbers(t, p)

	_, err = admin.DeleteTopic(stepContext(t), topic)
	must(t, err)
	eventually(t, func() error {
		if _, err := p.Send(t.Context(), producer.Record{Topic: topic}); !errors.Is(err, kafka.ErrNotFound) {
			return fmt.Errorf("a send to the deleted topic: %w", err)
		}
		return nil
	})
	must(t, p.Flush(stepContext(t)))
	if last := p.results[len(p.results)-1]; last.Status != producer.StatusFailed || !errors.Is(last.Err, kafka.ErrNotFound) {
		t.Errorf("a record that was queued for it: %+v", last)
	}
	partitions.waitForRow(`stale, \S+ s old: .*does not exist`)
	records.waitFor("does not exist")
	follower.awaitNote(t, "does not exist")
	_ = follower.cmd.Wait()
	if follower.cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("the follower ended with %v", follower.cmd.ProcessState)
	}

	s.createTopic(t, topicSpec{name: topic, partitions: 2})
	must(t, p.Refresh(stepContext(t), topic))
	sendAndSee(4)
	partitions.waitForRow(`2 partitions(?s:.*)\s1 \d \d \d 0 2\s`)
	if screen := records.Screen(); strings.Contains(screen, fmt.Sprintf("%020d", 0)) {
		t.Errorf("a record of the deleted topic is still listed:\n%s", screen)
	}
}

func (s zooKeeperMode) RetentionPassesAReader(t *testing.T) {
	topic, admin, network := s.createTopic(t, topicSpec{}), s.admin(t), startProxy(t)
	yesterday := time.Now().Add(-24 * time.Hour)
	s.produce(t, topic, &kgo.Record{Value: []byte("seen"), Timestamp: yesterday})
	follower := follow(t, topic, network.flags(s.cluster)...)
	explorer := openKwhere(t, network.flags(s.cluster)...)
	explorer.openTopic(topic)
	explorer.press("m")
	explorer.waitFor("following", " seen")
	follower.awaitLines(t, 1)

	network.set(func(reply) []byte { return nil })
	s.produce(t, topic, &kgo.Record{Timestamp: yesterday}, &kgo.Record{Timestamp: yesterday})
	_, err := admin.AlterTopicConfigsState(stepContext(t), []kadm.AlterConfig{{Name: "retention.ms", Value: new("3600000")}}, topic)
	must(t, err)
	eventually(t, func() error {
		starts, err := admin.ListStartOffsets(t.Context(), topic)
		if start := starts[topic][0].Offset; err == nil && start != 3 {
			err = fmt.Errorf("the log starts at %d", start)
		}
		return err
	})
	s.produce(t, topic, kgo.StringRecord("kept"))
	network.repair()

	gap := "offsets 1 to 2 of " + topic + "-0 were not read"
	follower.awaitNote(t, gap)
	if printed := follower.awaitLines(t, 2); len(printed) != 2 || printed[1] != "kept" {
		t.Errorf("the follower printed %q", printed)
	}
	explorer.waitFor(gap, "kept")
}

// Brokers before 3.7 refuse such writes, and later ones lower the minimum.
func (s bothModes) AMinISRAboveTheReplicasIsJudgedAsTheBrokersDo(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"min.insync.replicas": "2"}})
	writer := s.client(t, kgo.RecordRetries(1), kgo.DisableIdempotentWrite())
	refused := writer.ProduceSync(stepContext(t), &kgo.Record{Topic: topic}).FirstErr() != nil
	health, row := "ok", topic+",1,1,false,0,0,0\n"
	if refused {
		health, row = "1 under min ISR", topic+",1,1,false,0,1,0\n"
	}
	if got := s.kwhere(t, "topics", "-o", "csv"); !strings.Contains(got.stdout, row) {
		t.Errorf("want %q: %v", row, got)
	}
	s.exploreTopic(t, topic).waitForRow(topic + `.* ` + health)
}
