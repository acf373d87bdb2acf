package e2e

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/kafka"
)

// Partitions 0 and 3 lose records, and their new logs grow past the reader's offsets. It has read those of 0,
// and waits at the end of 3. Partition 1 changes leaders twice and loses nothing.
func (s zooKeeperFaults) ReaderNoticesAnUncleanElection(t *testing.T) {
	s.needKafka(t, "2.7", "divergence in Fetch replies")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{2, 3}, {3, 2}, {2, 1}, {2, 3}},
		configs: map[string]string{"unclean.leader.election.enable": "true"}})
	write := func(partition int32, values ...string) {
		for _, value := range values {
			s.produce(t, topic, &kgo.Record{Partition: partition, Value: []byte(value)})
		}
	}
	write(0, "kept")
	write(1, "before")
	write(3, "stays")
	must(t, s.Stop(stepContext(t), 3))
	write(3, "gone")
	write(0, "lost", "lost-last")

	openRecords := func() terminal {
		term := openTerminal(t, kwhereCommand(t, "-b", s.bootstrap()), 80, 24)
		term.waitFor("PARTS")
		term.typeText("/" + topic)
		term.waitFor("▸ " + topic)
		term.press("enter", "m")
		term.waitFor("following", "lost-last")
		return term
	}
	term, paused := openRecords(), openRecords()
	paused.press("f")
	paused.waitFor("paused")
	paused.press("t")
	paused.waitFor("-0 at offset 2.")
	purge := openKwhere(t, "-b", s.bootstrap(), "topics", "purge", topic, "--partition", "0")
	purge.waitFor("offsets 0 to 2", "type "+topic)
	write(2, "fetched") // one fetch serves all four
	term.waitFor("fetched")

	client := kafka.NewClient(kafka.Config{Brokers: s.Brokers})
	defer client.Close()
	ranges := []kafka.Range{
		{TopicPartition: kafka.TopicPartition{Topic: topic}, To: kafka.NoEnd},
		{TopicPartition: kafka.TopicPartition{Topic: topic, Partition: 1}, From: 1, To: kafka.NoEnd},
		{TopicPartition: kafka.TopicPartition{Topic: topic, Partition: 3}, From: 2, To: kafka.NoEnd},
	}
	var seen []string
	var failures []error
	for r, err := range client.NewReader(ranges, kafka.ReadOptions{Follow: true}).Records(stepContext(t)) {
		if err != nil {
			failures = append(failures, err)
		} else {
			seen = append(seen, string(r.Value))
		}
		if err == nil && len(seen) == 3 {
			must(t, s.Kill(2))
			must(t, s.Restart(stepContext(t), 3))
			write(3, "other-1", "other-2")
			write(0, "new-1", "new-2", "new-3")
			write(1, "after")
		}
		if len(seen)+len(failures) == 6 {
			break
		}
	}
	failure := errors.Join(failures...)
	if fmt.Sprint(seen) != "[kept lost lost-last after]" || !errors.Is(failure, kafka.ErrCutBack) ||
		strings.Count(failure.Error(), "cut back to offset 1") != 2 {
		t.Errorf("read %q, and failed with %v", seen, failure)
	}
	if screen := term.waitFor("new-1", "new-3", "the partition was cut back"); strings.Contains(screen, "lost-last") {
		t.Errorf("a lost record is still listed:\n%s", screen)
	}

	paused.waitFor("was used again") // the trace that was open all along
	paused.press("esc")
	paused.waitFor("paused", "lost-last")
	paused.press("t")
	paused.waitFor("was used again")
	paused.press("esc")
	paused.waitFor("paused", "lost-last")
	paused.press("down")
	paused.waitFor("no longer holds the records shown")

	purge.refuses(topic, "has had a leader election")
}
