package e2e

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
	"kwhere/kafka"
)

// printedPair is a key and a value as consume and log dump print them.
type printedPair struct {
	Key      *string
	Value    *string
	KeyB64   []byte `json:"key_b64"`
	ValueB64 []byte `json:"value_b64"`
}

func (p printedPair) bytes() (key, value []byte) {
	pick := func(text *string, raw []byte) []byte {
		if text == nil {
			return raw
		}
		return append([]byte{}, *text...)
	}
	return pick(p.Key, p.KeyB64), pick(p.Value, p.ValueB64)
}

type printedLine struct {
	printedPair
	Partition         int32
	Offset, Timestamp int64
	Headers           []printedPair
	Transaction       string
}

// asJavaReads sorts printed records as javaRead does, and returns their transactions beside them.
func asJavaReads(t *testing.T, printed string) (records []javaRecord, transactions []string) {
	lines := jsonLines[printedLine](t, printed)
	slices.SortStableFunc(lines, func(a, b printedLine) int { return cmp.Compare(a.Partition, b.Partition) })
	for _, line := range lines {
		r := javaRecord{Partition: line.Partition, Offset: line.Offset, Timestamp: line.Timestamp}
		r.Key, r.Value = line.bytes()
		for _, header := range line.Headers {
			key, value := header.bytes()
			r.Headers = append(r.Headers, javaHeader{string(key), value})
		}
		records, transactions = append(records, r), append(transactions, line.Transaction)
	}
	return records, transactions
}

func (c *cluster) consumed(t *testing.T, topic string, flags ...string) ([]javaRecord, []string) {
	t.Helper()
	return asJavaReads(t, c.kwhere(t, append([]string{"consume", topic, "-o", "json"}, flags...)...).ok(t))
}

// ConsumeEqualsDiskAndJava has every codec and transactions in partition 0,
// a last offset that is a marker in partition 1, and nothing in partition 2.
func (s bothModes) ConsumeEqualsDiskAndJava(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}, {2}, {3}}})
	s.writeEveryKindOfBatch(t, topic)
	// In partition 0, this one ends behind a transaction that is still open.
	late := s.client(t, kgo.DefaultProduceTopic(topic), kgo.TransactionalID(topic+"-late"), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(t, late.BeginTransaction())
	must(t, late.ProduceSync(stepContext(t), kgo.StringRecord("late"), &kgo.Record{Partition: 1, Value: []byte("late")}).FirstErr())
	must(t, txn.End(stepContext(t), late, kgo.TryAbort))

	want := slices.Concat(make([]string, 100), slices.Repeat([]string{"aborted"}, 20), slices.Repeat([]string{"committed"}, 20),
		slices.Repeat([]string{"open"}, 20), []string{"aborted", "aborted"})
	var all []javaRecord
	eventually(t, func() error { // markers are written after the transaction has ended
		var transactions []string
		all, transactions = s.consumed(t, topic, "--isolation", "uncommitted")
		if !slices.Equal(transactions, want) {
			return fmt.Errorf("the transactions are %q", transactions)
		}
		return nil
	})
	expectSame(t, "uncommitted", s.javaRead(t, topic), all)
	upToOpen := func(flags ...string) []javaRecord {
		o := s.kwhere(t, append([]string{"consume", topic, "-o", "json"}, flags...)...)
		if o.exit != 3 || !strings.Contains(o.stderr, "an open transaction holds them back") {
			t.Fatal(o)
		}
		printed, _ := asJavaReads(t, o.stdout)
		return printed
	}
	committed := upToOpen()
	expectSame(t, "committed", s.javaRead(t, topic, readCommitted), committed)
	onDisk, outcomes := asJavaReads(t, runKwhere(t, "log", "dump", filepath.Join(s.LogDirs[0], topic+"-0"), "-o", "json").ok(t))
	expectSame(t, "on disk", all[:161], onDisk)
	expectSame(t, "transactions on disk", want[:161], outcomes)

	expectSame(t, "the last 25", committed[95:], upToOpen("--last", "25"))
	within, outcomes := s.consumed(t, topic, "-p", "0", "--from", "118", "--to", "123", "--isolation", "uncommitted")
	expectSame(t, "within batches", all[118:122], within)
	expectSame(t, "transactions within batches", want[118:122], outcomes)

	client := kafka.NewClient(kafka.Config{Brokers: s.Brokers})
	defer client.Close()
	first, err := client.FirstRecords(t.Context(), kafka.Offsets{{Topic: topic}: 100, {Topic: topic, Partition: 1}: 0}, kafka.ReadOptions{})
	if err != nil || len(first) != 1 || first[kafka.TopicPartition{Topic: topic}].Offset != 121 {
		t.Errorf("the first committed records: %v, %v", first, err)
	}
}

func (s bothModes) ConsumeACompactedTopic(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, configs: map[string]string{
		"cleanup.policy": "compact", "segment.ms": "1000", "min.cleanable.dirty.ratio": "0.0001",
	}})
	records := make([]*kgo.Record, 1000)
	for i := range records {
		records[i] = &kgo.Record{Key: fmt.Append(nil, i%10), Value: fmt.Append(nil, i), Timestamp: time.Now().Add(-time.Hour)}
	}
	s.produce(t, topic, records...)
	s.produce(t, topic, kgo.KeyStringRecord("rolls", "the segment"))
	var kept []javaRecord
	eventually(t, func() error {
		kept, _ = s.consumed(t, topic)
		if len(kept) != 11 {
			return fmt.Errorf("%d records are left", len(kept))
		}
		return nil
	})
	expectSame(t, "the wire", s.javaRead(t, topic), kept)
	onDisk, _ := asJavaReads(t, runKwhere(t, "log", "dump", filepath.Join(s.LogDirs[0], topic+"-0"), "-o", "json").ok(t))
	expectSame(t, "the disk", kept, onDisk)
	newest, _ := s.consumed(t, topic, "--last", "50")
	expectSame(t, "the last 50", kept, newest)
	if gone, _ := s.consumed(t, topic, "--from", "5", "--to", "900"); gone != nil {
		t.Errorf("read %d records where compaction left none", len(gone))
	}
}

func (s bothModes) ConsumeIntoProduceKeepsEveryByte(t *testing.T) {
	source := s.createTopic(t, topicSpec{partitions: 2, replicas: 1, configs: map[string]string{"message.timestamp.type": "LogAppendTime"}})
	copied := s.createTopic(t, topicSpec{partitions: 2, replicas: 1})
	large := []byte(strings.Repeat("\x00\xff", 400_000))
	s.produce(t, source,
		&kgo.Record{Timestamp: time.UnixMilli(1000),
			Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte{0xff}}, {Key: "h"}}},
		&kgo.Record{Key: []byte{}, Value: []byte{}}, kgo.KeyStringRecord("null", "\x1b[2J 注文\u2028\n"),
		&kgo.Record{Partition: 1, Key: []byte("\xff\xfe\x00A"), Value: large})
	s.kwhereWithInput(t, s.kwhere(t, "consume", source, "-o", "json").ok(t), "produce", copied, "--input", "jsonl",
		"--keep-partition").ok(t)
	original := s.javaRead(t, source)
	if len(original) != 4 || original[0].Timestamp == 1000 {
		t.Fatalf("Java read %d records, or the producer's time", len(original))
	}
	expectSame(t, "the copy", original, s.javaRead(t, copied))
}

func (s bothModes) ConsumeDecodesConsumerOffsets(t *testing.T) {
	topic, group := s.createTopic(t, topicSpec{partitions: 1, replicas: 1}), uniqueName(t)
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: topic, At: 77, LeaderEpoch: -1})
	eventually(t, func() error { return s.admin(t).CommitAllOffsets(stepContext(t), group, offsets) })
	type commit struct {
		Key   struct{ Group, Topic string } `json:"key_decoded"`
		Value struct{ Offset int64 }        `json:"value_decoded"`
	}
	got := jsonLines[commit](t, s.kwhere(t, "consume", "__consumer_offsets",
		"--where", ".key.group == "+strconv.Quote(group)+" and .value.offset", "-o", "json").ok(t))
	if len(got) == 0 || got[0].Key.Topic != topic || got[0].Value.Offset != 77 {
		t.Errorf("found %+v", got)
	}
}

func (s bothModes) ConsumeInATerminal(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 3, replicas: 1})
	records := make([]*kgo.Record, 3000)
	for i := range records {
		records[i] = &kgo.Record{Partition: int32(i % 3), Key: fmt.Append(nil, "key-", i), Value: fmt.Appendf(nil, `{"n":%d}`, i),
			Timestamp: time.Now().Add(time.Duration(i-len(records)) * time.Second)}
	}
	s.produce(t, topic, records...)
	term := openKwhere(t, "-b", s.bootstrap())
	term.waitFor("topics", "brokers")
	term.typeText("/" + topic)
	term.press("enter")
	term.waitFor("1 of ")
	term.typeText("m")
	term.waitFor("key-2999", "following")
	s.produce(t, topic, kgo.KeyStringRecord("live", "\x1b[2Jjust now"))
	term.waitFor("key-2999", "just now")
	term.typeText("g")
	term.waitFor("key-0", "at the oldest")
	term.typeText("/")
	term.press("tab")
	term.typeText("key-1234")
	term.press("enter")
	term.waitFor("1 hit", "all 3,001 offsets searched")
	term.press("enter")
	term.waitFor(topic+"-1 offset 411", `"n": 1234`)
}
