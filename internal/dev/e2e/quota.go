package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

func expectThrottled(t *testing.T, result outcome, clientID string) {
	t.Helper()
	if result.exit != 0 || !strings.Contains(result.stderr, "is throttling client id "+clientID) ||
		strings.Contains(result.stderr, "frozen") {
		t.Error(result)
	}
}

// The quota lets a megabyte through at once, and holds the rest back for longer than the timeout.
func (s bothModes) AByteQuotaIsWaitedOut(t *testing.T) {
	const count, size = 1300, 1000
	topic, clientID := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}}), uniqueName(t)
	open := s.client(t, kgo.DefaultProduceTopic(topic), kgo.TransactionalID(topic))
	must(t, open.BeginTransaction())
	must(t, open.ProduceSync(stepContext(t), kgo.StringRecord("open")).FirstErr())
	records := make([]*kgo.Record, count)
	for i := range records {
		records[i] = &kgo.Record{Value: bytes.Repeat([]byte("x"), size)}
	}
	plain := s.client(t, kgo.DefaultProduceTopic(topic), kgo.ProducerBatchMaxBytes(50_000),
		kgo.ProducerBatchCompression(kgo.NoCompression()))
	must(t, plain.ProduceSync(stepContext(t), records...).FirstErr())
	s.setQuota(t, clientID, "consumer_byte_rate", 100_000)

	result := s.kwhere(t, "consume", topic, "--isolation", "uncommitted", "-o", "json", "-X", "client.id="+clientID, "--timeout", "4s")
	expectThrottled(t, result, clientID)
	if got := strings.Count(result.stdout, "\n"); got != count+1 || !strings.Contains(result.stderr, "Broker 1 is throttling") {
		t.Errorf("%d of %d records were printed, with: %s", got, count+1, result.stderr)
	}
	must(t, open.EndTransaction(stepContext(t), kgo.TryAbort))
}

func (s kraftMode) ARequestQuotaIsWaitedOut(t *testing.T) {
	topic, clientID := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}}), uniqueName(t)
	s.setQuota(t, clientID, "request_percentage", 0.0001)
	flags := []string{"-b", s.Brokers[0], "-X", "client.id=" + clientID}

	screen := openKwhere(t, flags...)
	result := runKwhere(t, append(flags, "topics")...)
	expectThrottled(t, result, clientID)
	if !strings.Contains(result.stdout, topic) || !strings.Contains(result.stderr, "Broker 1 is throttling") {
		t.Error(result)
	}
	if shown := screen.waitFor("is throttling client id "+clientID, "3 brokers"); strings.Contains(shown, "frozen") {
		t.Error(shown)
	}
	screen.press("ctrl+c")

	// Five seconds are too few for every check, which must not pass for a failure or for health.
	hurried := runKwhere(t, append(flags, "doctor", topic)...)
	if hurried.exit != 3 || !strings.Contains(hurried.stdout, "is throttling client id") {
		t.Error(hurried)
	}
}

func (s bothModes) ASlowRemoteLookupByTimeIsWaitedOut(t *testing.T) {
	s.needKafka(t, "3.9", "Tiered storage")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, tiered: true})
	start := time.Now().Add(-time.Minute)
	s.produce(t, topic, &kgo.Record{Timestamp: start}, &kgo.Record{Timestamp: start.Add(30 * time.Second)})
	s.moveToStore(t, topic)
	store := s.storeOf(t, topic)
	store.slow(t, 4*time.Second)
	defer store.repair(t)

	at := start.Add(10 * time.Second).UTC().Format(time.RFC3339)
	result := s.kwhere(t, "groups", "reset", uniqueName(t), "--topic", topic, "--to", at, "--dry-run", "--timeout", "3s")
	if result.exit != 0 || !strings.Contains(result.stderr, "Broker 1 is slow to find the offset of a time") {
		t.Error(result)
	}
}

func (s bothModes) TieredSizesAreLabelledLocal(t *testing.T) {
	s.needKafka(t, "3.9", "Tiered storage")
	topic := s.createTopic(t, topicSpec{tiered: true, configs: map[string]string{"local.retention.ms": "2000"}})
	s.produce(t, topic, kgo.StringRecord("a"), kgo.StringRecord("b"))
	s.moveToStore(t, topic)

	type row struct {
		Start      int64 `json:"start_offset"`
		LocalStart int64 `json:"local_start_offset"`
	}
	expectSame(t, "the offsets", []row{{0, 2}}, jsonLines[row](t, s.kwhere(t, "partitions", topic, "-o", "json").ok(t)))
	table := s.kwhere(t, "partitions", topic)
	if !strings.Contains(table.ok(t), "LOCAL") || !strings.Contains(table.stderr, "in remote storage") {
		t.Error(table)
	}
	plan := s.kwhere(t, "topics", "config", topic, "--set", "local.retention.ms=1", "--dry-run")
	if said := plan.ok(t) + plan.stderr; !strings.Contains(said, "only the local copy") || strings.Contains(said, "for good") {
		t.Error(plan)
	}

	screen := openKwhere(t, "-b", s.bootstrap())
	screen.selectTopic(topic)
	screen.waitFor("0 B local")
	screen.press("enter")
	screen.waitFor(fmt.Sprintf("%s-0", topic), "local from 2, the rest in remote storage")
}
