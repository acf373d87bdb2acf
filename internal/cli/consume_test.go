package cli

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/kafka/record"
)

// consumed is a topic on a simulated cluster, to be read by consume.
type consumed struct {
	*testing.T
	*sim.Cluster
	topic  string
	writer *kgo.Client
}

func newConsumed(t *testing.T, topic string, partitions int32) consumed {
	t.Parallel()
	c := consumed{T: t, Cluster: simulate(t), topic: topic}
	c.check(c.CreateTopic(topic, partitions, nil))
	c.writer = c.client()
	return c
}

func (c consumed) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c consumed) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.Brokers...),
		kgo.DefaultProduceTopic(c.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	c.check(err)
	c.Cleanup(client.Close)
	return client
}

func (c consumed) write(records ...*kgo.Record) {
	c.Helper()
	c.check(c.writer.ProduceSync(c.Context(), records...).FirstErr())
}

// count writes {"id":i} with the key k<i> to each partition in turn, a second apart from 2023-11-14 22:13:20 UTC.
func (c consumed) count(n, partitions int) {
	var records []*kgo.Record
	for i := range n {
		records = append(records, &kgo.Record{
			Partition: int32(i % partitions), Key: fmt.Append(nil, "k", i),
			Value: fmt.Appendf(nil, `{"id":%d}`, i), Timestamp: time.Unix(1_700_000_000+int64(i), 0),
		})
	}
	c.write(records...)
}

func (c consumed) args(flags ...string) []string {
	return append([]string{"-b", c.Brokers[0], "consume", c.topic}, flags...)
}

func (c consumed) consume(flags ...string) outcome {
	c.Helper()
	return run(c.T, "", c.args(flags...)...)
}

// expectIDs checks the values that --raw prints, in their order.
func (c consumed) expectIDs(want string, flags ...string) outcome {
	c.Helper()
	o := c.consume(append(flags, "--raw")...).expect(c.T, exitDone)
	if got := strings.TrimSpace(strings.NewReplacer(`{"id":`, "", "}", "", "\n", " ").Replace(o.stdout)); got != want {
		c.Errorf("%v printed %q, want %q", flags, got, want)
	}
	return o
}

func TestConsumePositions(t *testing.T) {
	c := newConsumed(t, "t", 4) // the last stays empty
	c.count(12, 3)
	if o := c.consume("-o", "json").expect(t, exitDone); strings.Count(o.stdout, "\n") != 12 || o.stderr != "" {
		t.Errorf("%+v", o)
	}
	c.expectIDs("1 4 7 10", "--partition", "1")
	c.expectIDs("4 7", "--partition", "1", "--from", "1", "--to", "3")
	c.expectIDs("3 6", "-p", "0", "--from", "2023-11-14T22:13:23Z", "--to", "2023-11-14T22:13:29Z").expect(t, exitDone, "--from 2023-11-1")
	c.expectIDs("", "--from", "-15m")
	c.expectIDs("", "--from", "99").expect(t, exitDone, "past the end, which is offset 4")
	c.expectIDs("7 8 9 10 11", "--last", "5")
	c.expectIDs("", "--last", "0")
	c.expectIDs("2 5 8 11", "--last", "99", "-p", "2")
	c.expectIDs("1 2", "--last", "2", "--where", ".value.id < 3")
	c.expectIDs("0 3", "-p", "0", "--max", "2")
	c.consume("-p", "3").expect(t, exitDone, "no records")

	var purge kadm.Offsets
	purge.Add(kadm.Offset{Topic: "t", Partition: 0, At: 2})
	_, err := kadm.NewClient(c.writer).DeleteRecords(t.Context(), purge)
	c.check(err)
	c.expectIDs("6 9", "-p", "0", "--from", "1").expect(t, exitDone, "no longer kept: t-0 starts at offset 2")
}

func TestConsumeLastOverSeveralPages(t *testing.T) {
	c := newConsumed(t, "t", 2)
	c.count(12_000, 2)
	var want []string
	for i := 1500; i < 12_000; i++ {
		want = append(want, fmt.Sprint(i))
	}
	c.expectIDs(strings.Join(want, " "), "--last", "10500")
}

func TestConsumeRefusals(t *testing.T) {
	c := newConsumed(t, "orders", 2)
	for phrase, flags := range map[string][]string{
		"committed or uncommitted": {"--isolation", "dirty"},
		"--from":                   {"--from", "soon"},
		"lies after":               {"--from", "5", "--to", "2"},
		"has no end":               {"--follow", "--to", "2"},
		"only the values":          {"--raw", "-o", "json"},
		"1 or more":                {"--max", "0"},
		"(":                        {"--grep", "("},
		"jq":                       {"--where", ".value.id =="},
		"--key":                    {"--key", "seven", "--key-format", "long"},
		"--registry":               {"--value-format", "registry"},
	} {
		c.consume(flags...).expect(t, exitUsage, phrase)
	}
	c.consume("-p", "2").expect(t, exitFailed, "no partition 2: it has 2 partitions")
	run(t, "", "-b", c.Brokers[0], "consume", "ordres").expect(t, exitFailed, "does not exist", "orders")
}

func TestConsumeTransactions(t *testing.T) {
	c := newConsumed(t, "t", 1)
	for i, commit := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit, kgo.TryCommit} {
		client := c.client(kgo.TransactionalID(fmt.Sprint("tx", i)))
		c.check(client.BeginTransaction())
		c.check(client.ProduceSync(t.Context(), kgo.StringRecord("ABCD"[i:i+1])).FirstErr())
		if i < 3 {
			c.check(txn.End(t.Context(), client, commit))
		}
	}
	for _, amount := range []string{"--from=0", "--last=2"} {
		o := c.consume("--raw", amount).expect(t, exitPartial, "offsets 6 to 6 of t-0 were not read: an open transaction holds them back")
		if o.stdout != "A\nC\n" {
			t.Errorf("%s printed %q", amount, o.stdout)
		}
	}
	type row struct {
		Aborted             bool
		Transaction, Marker string
	}
	got := rowsOf[row](t, c.consume("--isolation", "uncommitted", "--markers", "-o", "json").expect(t, exitDone))
	want := []row{
		{false, "committed", ""}, {false, "", "commit"}, {true, "aborted", ""}, {false, "", "abort"},
		{false, "committed", ""}, {false, "", "commit"}, {false, "open", ""},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestConsumeKeepsEveryByte(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.check(c.CreateTopic("copy", 1, nil))
	c.write(
		&kgo.Record{Headers: []kgo.RecordHeader{{Key: "h", Value: []byte("1")}, {Key: "h", Value: []byte("2")}, {Key: "h"}}},
		&kgo.Record{Key: []byte{}, Value: []byte{}},
		kgo.KeyStringRecord("null", "null"),
		kgo.KeyStringRecord("\xff\xfe\x00A", `{"id":9007199254740993,"p":1.10}`),
		kgo.StringRecord("\x1b[2J\x1b]0;title\a"),
	)
	exported := c.consume("-o", "json").expect(t, exitDone).stdout
	run(t, exported, "-b", c.Brokers[0], "produce", "copy", "--input", "jsonl").expect(t, exitDone)
	copied := run(t, "", "-b", c.Brokers[0], "consume", "copy", "-o", "json").expect(t, exitDone).stdout
	if strings.ReplaceAll(copied, `"topic":"copy"`, `"topic":"t"`) != exported {
		t.Errorf("exported\n%scopied\n%s", exported, copied)
	}
	table := c.consume().expect(t, exitDone).stdout
	for _, cell := range []string{"h=1, h=2, h=<null>", "<empty>", "ff fe 00 41", `{"id":9007199254740993,"p":1.10}`, "[2J"} {
		if !strings.Contains(table, cell) || strings.ContainsAny(table+exported, "\x1b\a") {
			t.Errorf("no harmless %q in\n%s", cell, table)
		}
	}
	if rows := rowsOf[struct{ Offset int }](t, c.consume("--key", "", "-o", "json")); len(rows) != 1 || rows[0].Offset != 1 {
		t.Errorf("the empty key matched %v", rows)
	}
}

func TestConsumeLooksForAKeyEverywhereAndHashedPartitionsFirst(t *testing.T) {
	c := newConsumed(t, "t", 6)
	c.count(600, 6)
	c.write(&kgo.Record{Partition: 1, Key: []byte("order-42"), Value: []byte("stray")},
		&kgo.Record{Partition: 4, Key: []byte("order-42"), Value: []byte("crc32")})
	c.expectIDs("crc32 stray", "--key", "order-42")
	c.expectIDs("77", "--grep", `"id":77\b`)
	c.expectIDs("", "--key", "order-43").expect(t, exitDone, "no match in 602 offsets of 6 partitions")

	c.check(c.SetLeader("t", 5, sim.NoLeader))
	c.consume("--key", "k5").expect(t, exitPartial, "t-5 has no leader", "one may be in")
	if o := c.consume("--key", "k4", "--raw").expect(t, exitPartial, "t-5 has no leader"); o.stdout != "{\"id\":4}\n" {
		t.Errorf("printed %q", o.stdout)
	}
}

// answerFetches passes each partition of every fetch through answer, in place of the broker.
func (c consumed) answerFetches(answer func(offset int64, reply *kmsg.FetchResponseTopicPartition)) {
	c.Kafka.ControlKey(int16(kmsg.Fetch), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.Kafka.KeepControl()
		reply := request.ResponseKind().(*kmsg.FetchResponse)
		reply.Topics = []kmsg.FetchResponseTopic{{Topic: c.topic}}
		for _, p := range request.(*kmsg.FetchRequest).Topics[0].Partitions {
			part := kmsg.NewFetchResponseTopicPartition()
			part.Partition = p.Partition
			answer(p.FetchOffset, &part)
			reply.Topics[0].Partitions = append(reply.Topics[0].Partitions, part)
		}
		return reply, nil, true
	})
}

func TestConsumeDeniedIsNotEmpty(t *testing.T) {
	c := newConsumed(t, "t", 3)
	c.count(3, 3)
	c.answerFetches(func(_ int64, part *kmsg.FetchResponseTopicPartition) {
		part.ErrorCode = kerr.TopicAuthorizationFailed.Code
	})
	if o := c.consume().expect(t, exitFailed); o.stderr != "kwhere: denied: this needs Read on topic t\n" {
		t.Errorf("stderr: %s", o.stderr)
	}
}

func TestConsumeWaitsForANewLeaderWhoseOffsetsLag(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.count(1, 1)
	builder := record.NewBuilder(nil)
	builder.Append(&record.Record{Value: []byte("A")})
	batch, _ := builder.Finish(record.NoCompression)
	batch[22] |= 0x10 // transactional
	record.StampProducer(batch, 1, 0, 0)
	var fetches atomic.Int32
	c.answerFetches(func(_ int64, part *kmsg.FetchResponseTopicPartition) {
		part.HighWatermark, part.LastStableOffset = 1, 0
		if n := fetches.Add(1); n == 1 || n > 4 {
			part.LastStableOffset, part.RecordBatches = 1, batch
		}
	})
	c.expectIDs("A", "--isolation", "uncommitted")
	fetches.Store(1) // now the very first reply lags
	c.expectIDs("A")
}

func TestConsumeGoesPastABadChecksumAndEndsAtACompactedTail(t *testing.T) {
	c := newConsumed(t, "t", 1)
	c.count(5, 1)
	c.answerFetches(func(offset int64, part *kmsg.FetchResponseTopicPartition) {
		for part.HighWatermark = 5; offset < 3; offset++ {
			builder := record.NewBuilder(nil)
			builder.Append(&record.Record{Value: fmt.Append(nil, offset)})
			batch, _ := builder.Finish(record.NoCompression)
			batch[7] = byte(offset)
			if offset == 1 {
				batch[len(batch)-1] ^= 1
			}
			part.RecordBatches = append(part.RecordBatches, batch...)
		}
	})
	if o := c.consume("--raw").expect(t, exitPartial, "offsets 1 to 1 of t-0 were not read: CRC mismatch"); o.stdout != "0\n2\n" {
		t.Errorf("printed %q", o.stdout)
	}
}
