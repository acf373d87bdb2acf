package e2e

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
)

func (s bothModes) ConsumeDecodesTheTransactionLog(t *testing.T) {
	topic, id := s.createTopic(t, topicSpec{partitions: 1, replicas: 1}), uniqueName(t)
	client := s.client(t, kgo.TransactionalID(id), kgo.DefaultProduceTopic(topic), kgo.UnknownTopicRetries(-1))
	must(t, client.BeginTransaction())
	written, err := client.ProduceSync(stepContext(t), kgo.StringRecord("paid")).First()
	must(t, err)
	must(t, txn.End(stepContext(t), client, kgo.TryCommit))

	type entry struct {
		Value struct {
			State      string
			ProducerID int64 `json:"producer_id"`
			Topics     []struct{ Topic string }
		} `json:"value_decoded"`
	}
	got := jsonLines[entry](t, s.kwhere(t, "consume", "__transaction_state",
		"--where", ".key.transactional_id == "+strconv.Quote(id), "-o", "json").ok(t))
	i := slices.IndexFunc(got, func(e entry) bool { return e.Value.State == "PrepareCommit" })
	if i < 0 || got[i].Value.ProducerID != written.ProducerID || len(got[i].Value.Topics) != 1 || got[i].Value.Topics[0].Topic != topic {
		t.Errorf("found %+v", got)
	}
	if all := s.kwhere(t, "consume", "__transaction_state", "-o", "json").ok(t); strings.Contains(all, `_error":`) {
		t.Errorf("not every record decoded:\n%.2000s", all)
	}
}

func (s bothModes) ConsumeFindsWhatItsPropertiesFileWrote(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 3, replicas: 1})
	file := writeProperties(t, []string{"key.serializer=org.apache.kafka.common.serialization.LongSerializer"})
	s.kwhereWithInput(t, "42:other\n"+`43:{"city":"Z\u00fcrich"}`+"\n", "-F", file, "produce", topic, "-K", ":").ok(t)
	if got := s.kwhere(t, "-F", file, "consume", topic, "--key", "43", "--grep", "Zürich").ok(t); !strings.Contains(got, "Zürich") {
		t.Errorf("printed %s", got)
	}
}
