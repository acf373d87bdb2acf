package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
)

type expiryLine struct {
	Expiry struct {
		Due       *int64
		NotBefore *int64 `json:"not_before"`
		AtLatest  *int64 `json:"at_latest"`
		Overdue   bool
	}
}

func (c *cluster) expiryOf(t *testing.T, topic string, offset int) expiryLine {
	t.Helper()
	traced := c.kwhere(t, "trace", topic, "--partition", "0", "--offset", fmt.Sprint(offset), "-o", "json")
	return jsonLines[expiryLine](t, traced.ok(t))[0]
}

// produceEach writes a batch for each record, since the brokers close a segment only between two.
func (c *cluster) produceEach(t *testing.T, topic string, records ...*kgo.Record) {
	t.Helper()
	for _, r := range records {
		c.produce(t, topic, r)
	}
}

func (c *cluster) startOf(t *testing.T, topic string) func() int64 {
	admin := c.admin(t)
	return func() int64 {
		starts, err := admin.ListStartOffsets(t.Context(), topic)
		must(t, err)
		return starts[topic][0].Offset
	}
}

// The broker is the judge. The records are dated so that the traced one is overdue, and its segment is not yet.
func (s bothModes) ARecordExpiresWhenItsTraceSays(t *testing.T) {
	const year = "31536000000"
	topic := s.createTopic(t, topicSpec{configs: map[string]string{"retention.ms": year, "segment.ms": "600000"}})
	ago := func(d time.Duration) *kgo.Record { return &kgo.Record{Timestamp: time.Now().Add(-d)} }
	records := []*kgo.Record{ago(65 * time.Minute), ago(90 * time.Minute), ago(56 * time.Minute), ago(0)}
	s.produceEach(t, topic, records...)
	s.setTopicConfig(t, topic, "retention.ms", "3600000")

	// Offset 1 is older, but waits for offset 0. Both wait for offset 2, which is within segment.ms of offset 0.
	e, due := s.expiryOf(t, topic, 1).Expiry, records[0].Timestamp.Add(time.Hour).UnixMilli()
	goes := records[2].Timestamp.Add(time.Hour).UnixMilli()
	if e.NotBefore == nil || e.AtLatest == nil || *e.NotBefore != due || !e.Overdue || *e.AtLatest < goes || *e.AtLatest > due+660_000 {
		t.Fatalf("it is due at %d and goes at %d: got %s to %s", due, goes, dashOr(e.NotBefore), dashOr(e.AtLatest))
	}
	runDoctor(t, "-b", s.bootstrap(), topic).has(t, "retention", "ok", "kept for 60 min").has(t, "retention", "ok", "share a segment")
	start := s.startOf(t, topic)
	expectSame(t, "the start while the segment is not due", 0, start())

	// Ten minutes less is as if they had passed, which is beyond the latest time that the trace gave.
	s.setTopicConfig(t, topic, "retention.ms", "3000000")
	becomes(t, "the start", "3", start)
}

func (s bothModes) TheDoctorSaysWhyRecordsStayOrGo(t *testing.T) {
	hourly := map[string]string{"retention.ms": "3600000"}
	old := func() *kgo.Record { return &kgo.Record{Timestamp: time.Now().Add(-5 * time.Hour)} }
	diagnose := func(topic string) diagnosis { return runDoctor(t, "-b", s.bootstrap(), topic) }

	open := s.createTopic(t, topicSpec{})
	future, backdated := s.createTopic(t, topicSpec{configs: hourly}), s.createTopic(t, topicSpec{configs: hourly})
	s.produceEach(t, open, old(), &kgo.Record{})
	s.setTopicConfig(t, open, "retention.ms", "3600000")
	ahead := &kgo.Record{Timestamp: time.Now().Add(50 * time.Minute)} // Kafka 4 refuses more than an hour
	s.produceEach(t, future, ahead, old())
	// Once this has gone, the broker has had its turn at the others too.
	s.produce(t, backdated, old())
	becomes(t, "the start of a topic with only old timestamps", "1", s.startOf(t, backdated))
	expectSame(t, "the starts of the others", []int64{0, 0}, []int64{s.startOf(t, open)(), s.startOf(t, future)()})

	diagnose(backdated).has(t, "retention", "ok", "nothing before offset 1", "old timestamps")
	diagnose(future).has(t, "retention", "note", "A timestamp in the future", "Offset 0 of")
	expectSame(t, "when the old record after it is due", fmt.Sprint(ahead.Timestamp.Add(time.Hour).UnixMilli()),
		dashOr(s.expiryOf(t, future, 1).Expiry.NotBefore))
	if s.since("3.0") {
		diagnose(open).has(t, "retention", "note", "share the open segment", "5.0 h old")
	}

	// Each batch is a segment, and takes more than the limit.
	sized := s.createTopic(t, topicSpec{configs: map[string]string{"segment.ms": "1000", "retention.bytes": "60"}})
	for i := range 4 {
		s.produce(t, sized, &kgo.Record{Timestamp: time.Now().Add(time.Duration(i-4) * time.Minute)})
	}
	becomes(t, "the start under a size limit", "3", s.startOf(t, sized))
	diagnose(sized).has(t, "retention", "note", "The size limit decides")
	if e := s.expiryOf(t, sized, 3).Expiry; e.NotBefore != nil || e.Due == nil {
		t.Errorf("under a size limit a record can go at any time: %+v", e)
	}
}

func (s bothModes) TheDoctorNamesTheTransactionThatHoldsCompactionBack(t *testing.T) {
	s.needKafka(t, "3.0", "listing transactions")
	configs := map[string]string{"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0"}
	held, free, id := s.createTopic(t, topicSpec{configs: configs}), s.createTopic(t, topicSpec{configs: configs}), uniqueName(t)
	version := func(minutesAgo time.Duration) *kgo.Record {
		return &kgo.Record{Key: []byte("k"), Value: []byte("v"), Timestamp: time.Now().Add(-minutesAgo * time.Minute)}
	}
	producer := s.client(t, kgo.TransactionalID(id), kgo.TransactionTimeout(5*time.Minute), kgo.DefaultProduceTopic(held))
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(stepContext(t), version(9)).FirstErr())
	for _, topic := range []string{held, free} {
		s.produceEach(t, topic, version(3), version(2), version(1))
	}
	count := func(topic string) func() int {
		return func() int {
			return strings.Count(s.kwhere(t, "consume", topic, "--isolation", "uncommitted", "--raw").stdout, "v")
		}
	}
	becomes(t, "the records without a transaction", "2", count(free))
	expectSame(t, "the records behind one", 4, count(held)())
	runDoctor(t, "-b", s.bootstrap(), held).has(t, "compaction", "ok", "transaction "+id+" holds compaction back at offset 0").
		has(t, "compaction", "ok", "open segment is never compacted")
	must(t, txn.End(stepContext(t), producer, kgo.TryCommit))
	becomes(t, "the records once it has ended", "1", count(held))
}
