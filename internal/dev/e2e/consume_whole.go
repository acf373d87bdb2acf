package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/txn"
)

var keepForEver = map[string]string{"retention.ms": "-1"}

// values runs consume, which must call its answer whole.
func (c *cluster) values(t *testing.T, topic string, flags ...string) []string {
	t.Helper()
	return strings.Fields(c.kwhere(t, append([]string{"consume", topic, "--raw"}, flags...)...).ok(t))
}

// A broker cuts its reply at a number of bytes. With batches of this size, that is within the zeros that lead a base offset.
func (s bothModes) ConsumeOneRecordABatch(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	want := make([]string, 20)
	for i := range want {
		want[i] = fmt.Sprintf("%02080d", i)
	}
	s.kcat(t, strings.Join(want, "\n")+"\n", "-P", "-t", topic, "-X", "batch.num.messages=1").ok(t)
	expectSame(t, "the values", want, s.values(t, topic))
}

// tieredTopic has the values r0 to r29 in remote storage only, and l0 to l9 after them on the broker's disk.
func (c *cluster) tieredTopic(t *testing.T) (topic string, values []string) {
	t.Helper()
	topic = c.createTopic(t, topicSpec{tiered: true})
	write := func(prefix string, count int) {
		var records []*kgo.Record
		for i := range count {
			values = append(values, fmt.Sprint(prefix, i))
			records = append(records, kgo.KeyStringRecord(values[len(values)-1], values[len(values)-1]))
		}
		c.produce(t, topic, records...)
	}
	write("r", 30)
	c.moveToStore(t, topic)
	write("l", 10)
	return topic, values
}

// outlasts starts consume with and without --follow, and repairs the store once both have met its fault more than once.
func (c *cluster) outlasts(t *testing.T, store remoteStore, topic string, want []string, trouble time.Duration) {
	t.Helper()
	args := []string{"-b", c.bootstrap(), "consume", topic, "--raw"}
	before := store.faultyReads()
	once, following := startKwhere(t, args...), startKwhere(t, append(args, "--follow")...)
	store.awaitFaultyReads(t, before+4)
	time.Sleep(trouble) // the length of the fault, and no wait for a state
	if got := following.stdout.String(); got != "" {
		t.Errorf("--follow has jumped over what is remote, to %q", got)
	}
	store.repair(t)
	expectSame(t, "the values", want, strings.Fields(once.wait(t).ok(t)))
	eventually(t, func() error { return following.hasLines(len(want)) })
	expectSame(t, "the values followed", want, strings.Fields(following.interrupt(t).ok(t)))
}

func (s bothModes) ConsumeASlowRemoteStore(t *testing.T) {
	topic, want := s.tieredTopic(t)
	store := s.storeOf(t, topic)
	store.slow(t, tooSlow)
	args := []string{"-b", s.bootstrap(), "--timeout", "2s", "consume", topic, "--raw"}
	export, search := startKwhere(t, args...), startKwhere(t, append(args, "--key", "r7")...)

	got := export.wait(t)
	got.says(t, 3, "remote storage", "remote.fetch.max.wait.ms")
	printed, named := strings.Fields(got.stdout), answer{unread: unreadIn(got.stderr, topic)}
	for offset, value := range want {
		if slices.Contains(printed, value) == named.names(javaRecord{Offset: int64(offset)}) {
			t.Fatalf("offset %d must be either printed or named: %v", offset, got)
		}
	}
	search.wait(t).says(t, 3, "remote.fetch.max.wait.ms")
	expectSame(t, "what is local", want[30:], s.values(t, topic, "--from", "30"))

	s.outlasts(t, store, topic, want, 0)
}

func (s bothModes) ConsumeARemoteStoreThatFails(t *testing.T) {
	topic, want := s.tieredTopic(t)
	store := s.storeOf(t, topic)
	store.fail(t)
	s.outlasts(t, store, topic, want, 2*time.Second)
}

// The quota holds for a whole broker, so no other test may read remote storage meanwhile.
func (s faults) ConsumeWaitsOutTheRemoteFetchQuota(t *testing.T) {
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1}}, tiered: true})
	s.produce(t, topic, kgo.StringRecord("remote"))
	s.moveToStore(t, topic)
	s.produce(t, topic, kgo.StringRecord("local"))
	admin := s.admin(t)
	alter := func(op kadm.IncrementalOp) {
		altered, err := admin.AlterBrokerConfigs(stepContext(t),
			[]kadm.AlterConfig{{Op: op, Name: "remote.log.manager.fetch.max.bytes.per.second", Value: new("1")}}, 1)
		must(t, err)
		must(t, altered[0].Err)
	}
	alter(kadm.SetConfig)
	defer alter(kadm.DeleteConfig)
	eventually(t, func() error { // each read that passes spends the quota for about ten seconds
		if got := s.fetchOnce(t, "spender", topic, 0).Topics[0].Partitions[0]; got.ErrorCode != 0 || len(got.RecordBatches) > 0 {
			return fmt.Errorf("the quota is not spent: error %d, %d bytes", got.ErrorCode, len(got.RecordBatches))
		}
		return nil
	})

	// The quota outlasts the three seconds that this timeout allows for other faults.
	expectSame(t, "the values", []string{"remote", "local"}, s.values(t, topic, "--timeout", "1s"))
}

// On a compacted topic, the leader's empty reply could pass for a gap.
func (s bothModes) ConsumeFromThePreferredReplica(t *testing.T) {
	s.needKafka(t, "3.9", "the tests' replica selector")
	for _, policy := range []string{"delete", "compact"} {
		topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}}, configs: map[string]string{"cleanup.policy": policy}})
		s.produce(t, topic, kgo.KeyStringRecord("a", "one"), kgo.KeyStringRecord("b", "two"))
		if got := s.fetchOnce(t, toFollower, topic, 0).Topics[0].Partitions[0]; got.PreferredReadReplica != 2 {
			t.Fatalf("the leader answers %+v", got)
		}
		expectSame(t, policy, []string{"one", "two"}, s.values(t, topic, "-X", "client.id="+toFollower))
		expectSame(t, policy+", the last", []string{"two"}, s.values(t, topic, "-X", "client.id="+toFollower, "--last", "1"))
	}
}

// produceFile writes a file of testdata, whose lines name their partitions and timestamps.
func (c *cluster) produceFile(t *testing.T, topic, name string) {
	t.Helper()
	text, err := os.ReadFile(testdata(name))
	must(t, err)
	for _, line := range jsonLines[printedLine](t, string(text)) {
		c.produce(t, topic, &kgo.Record{Partition: line.Partition, Value: []byte(*line.Value), Timestamp: time.UnixMilli(line.Timestamp)})
	}
}

// The records are of 10:00, 10:01, 11:00, 10:02, 10:03, 11:01 and 10:04.
func (s bothModes) ConsumeTimesOutOfOrder(t *testing.T) {
	topic := s.createTopic(t, topicSpec{configs: keepForEver})
	s.produceFile(t, topic, "time-window.jsonl")
	for _, test := range []struct{ flags, want string }{
		{"--from 2026-05-29T10:02:00Z --to 2026-05-29T10:05:00Z", "r3 r4 r6"},
		{"--from 2026-05-29T10:30:00Z", "r2 r5"},
		{"--to 2026-05-29T10:03:00Z", "r0 r1 r3"},
		{"--from 2026-05-29T10:02:00Z --to 2026-05-29T10:05:00Z --grep r[56]", "r6"},
		{"--from 2026-05-29T10:00:00Z --to 2026-05-29T10:05:00Z --last 2", "r4 r6"},
		{"--from 2026-05-29T10:05:00Z --to 2026-05-29T11:00:00Z", ""},
	} {
		expectSame(t, test.flags, test.want, strings.Join(s.values(t, topic, strings.Fields(test.flags)...), " "))
	}
}

// ConsumeFromATimeAfterAPurge has a purged record that is newer than the rest of its segment, where the broker's lookup stops.
func (s bothModes) ConsumeFromATimeAfterAPurge(t *testing.T) {
	topic := s.createTopic(t, topicSpec{tiered: true, configs: keepForEver})
	at := func(value string, second int64) *kgo.Record {
		return &kgo.Record{Value: []byte(value), Timestamp: time.Unix(1_700_000_000+second, 0)}
	}
	s.produce(t, topic, at("purged", 55), at("old", 10))
	s.moveToStore(t, topic)
	s.produce(t, topic, at("remote", 60))
	s.moveToStore(t, topic)
	s.kwhere(t, "topics", "purge", topic, "--before", "1", "--yes").ok(t)
	expectSame(t, "with nothing local", []string{"remote"}, s.values(t, topic, "--from", "@1700000050000"))
	s.produce(t, topic, at("local", 70))
	expectSame(t, "with a local record", []string{"remote", "local"}, s.values(t, topic, "--from", "@1700000050000"))
}

func (s bothModes) ConsumeLastAfterAReplay(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 2, configs: keepForEver})
	s.produceFile(t, topic, "last-after-replay.jsonl")
	expectSame(t, "the last three", []string{"quiet-4", "busy-3", "busy-4"}, s.values(t, topic, "--last", "3"))
}

func (s bothModes) ConsumeBehindAnOpenTransaction(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	s.produce(t, topic, kgo.KeyStringRecord("early", "before"))
	other := s.client(t, kgo.DefaultProduceTopic(topic), kgo.TransactionalID(topic), kgo.TransactionTimeout(5*time.Minute))
	must(t, other.BeginTransaction())
	must(t, other.ProduceSync(stepContext(t), kgo.KeyStringRecord("other", "undecided")).FirstErr())
	s.produce(t, topic, kgo.KeyStringRecord("order-42", "behind"))

	args := []string{"-b", s.bootstrap(), "consume", topic, "--raw", "--key", "order-42"}
	for _, search := range []*running{startKwhere(t, args...), startKwhere(t, append(args, "--to", "now")...)} {
		search.wait(t).says(t, 3, "offsets 1 to 2 of "+topic+"-0", "open transaction")
	}
	expectSame(t, "before the transaction", []string{"before"}, s.values(t, topic, "--to", "1"))
	expectSame(t, "uncommitted", []string{"behind"}, s.values(t, topic, "--key", "order-42", "--isolation", "uncommitted"))

	// The transaction is open when the search first looks, and has ended by the time that the broker's reply gets there.
	network := startProxy(t)
	asked, ended := make(chan struct{}), make(chan struct{})
	network.set(holdStableOffset(t, 1, asked, ended))
	search := startKwhere(t, append(network.flags(s.cluster), args[2:]...)...)
	select {
	case <-asked:
	case <-search.ended:
	}
	must(t, txn.End(stepContext(t), other, kgo.TryAbort))
	admin := s.admin(t)
	eventually(t, func() error {
		if _, stable, _ := listOffsets(t, admin, topic); stable[0] != 4 {
			return fmt.Errorf("the last stable offset is %d", stable[0])
		}
		return nil
	})
	close(ended)
	expectSame(t, "a search that waited", "behind\n", search.wait(t).ok(t))
}

// holdStableOffset holds back the first reply that gives an offset, from when it closes asked until ended is closed.
func holdStableOffset(t *testing.T, offset int64, asked chan<- struct{}, ended <-chan struct{}) func(reply) []byte {
	hold := sync.OnceFunc(func() {
		close(asked)
		select {
		case <-ended:
		case <-t.Context().Done():
		}
	})
	return func(r reply) []byte {
		if r.to != kmsg.ListOffsets {
			return r.frame
		}
		response := kmsg.NewPtrListOffsetsResponse()
		return r.rewritten(t, response, func() {
			if response.Topics[0].Partitions[0].Offset == offset {
				hold()
			}
		})
	}
}

// With one of two replicas down, the leader takes a record with acks=1, and its high watermark stands still.
func (s faults) ConsumeUnderMinISR(t *testing.T) {
	s.needKafka(t, "3.7", "a high watermark that waits for min.insync.replicas")
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 3}}, configs: map[string]string{"min.insync.replicas": "2"}})
	s.produce(t, topic, kgo.KeyStringRecord("early", "replicated"))
	must(t, s.Stop(stepContext(t), 3))
	client := s.client(t, kgo.DefaultProduceTopic(topic), kgo.RequiredAcks(kgo.LeaderAck()), kgo.DisableIdempotentWrite())
	eventually(t, func() error {
		return s.everyBrokerSees(t.Context(), client, []string{topic}, func(topic kmsg.MetadataResponseTopic) error {
			return everyPartition(topic, "has its follower", func(p kmsg.MetadataResponseTopicPartition) bool { return len(p.ISR) == 1 })
		})
	})
	must(t, client.ProduceSync(stepContext(t), kgo.KeyStringRecord("order-42", "hidden")).FirstErr())

	for _, isolation := range []string{"committed", "uncommitted"} {
		s.kwhere(t, "consume", topic, "--key", "order-42", "--isolation", isolation).
			says(t, 3, "offsets 1 to 1 of "+topic+"-0", "under min ISR")
	}
	expectSame(t, "below the high watermark", []string{"replicated"}, s.values(t, topic, "--to", "1"))
	runKwhere(t, "log", "dump", filepath.Join(s.LogDirs[0], topic+"-0"), "--key", "order-42").says(t, 0, "hidden")

	s.heal(t)
	eventually(t, func() error {
		if got := s.kwhere(t, "consume", topic, "--key", "order-42", "--raw"); got.exit != 0 || got.stdout != "hidden\n" {
			return fmt.Errorf("with the replica back: %v", got)
		}
		return nil
	})
}
