package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/kafka"
)

// The new log grows past the reader's offset, so no fetch of it is out of range.
func (s zooKeeperFaults) ReaderNoticesAnUncleanElection(t *testing.T) {
	s.needKafka(t, "2.7", "divergence in Fetch replies")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{2, 3}}, configs: map[string]string{"unclean.leader.election.enable": "true"}})
	write := func(values ...string) {
		for _, value := range values {
			s.produce(t, topic, kgo.StringRecord(value))
		}
	}
	write("kept")
	must(t, s.Stop(patiently(t), 3))
	write("lost", "lost-last")

	client := kafka.NewClient(kafka.Config{Brokers: s.Brokers})
	defer client.Close()
	whole := kafka.Range{TopicPartition: kafka.TopicPartition{Topic: topic}, To: kafka.NoEnd}
	var seen []string
	var last error
	for r, err := range client.NewReader([]kafka.Range{whole}, kafka.ReadOptions{Follow: true}).Records(patiently(t)) {
		if last = err; err != nil {
			break
		}
		if seen = append(seen, string(r.Value)); len(seen) > 3 {
			break
		}
		if len(seen) == 3 {
			must(t, s.Kill(2))
			must(t, s.Restart(patiently(t), 3))
			write("new-1", "new-2", "new-3")
		}
	}
	if fmt.Sprint(seen) != "[kept lost lost-last]" || !strings.Contains(fmt.Sprint(last), "cut back to offset 1") {
		t.Errorf("read %q, and ended with %v", seen, last)
	}
}
