package e2e

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"kwhere/internal/demo/txn"
)

type listedTransaction struct {
	ID          string `json:"transactional_id"`
	ProducerID  int64  `json:"producer_id"`
	Epoch       int32
	State       string
	Started     int64
	TimeoutMs   int64 `json:"timeout_ms"`
	Coordinator int32
	Hanging     *bool
	Groups      []string
	Waiting     []string `json:"waiting_groups"`
	Partitions  []struct {
		Topic       string
		Partition   int32
		FirstOffset int64 `json:"first_offset"`
	}
}

func (c *cluster) transactionsOf(t *testing.T, topic string) []listedTransaction {
	t.Helper()
	listed := jsonLines[listedTransaction](t, c.kwhere(t, "transactions", "--topic", topic, "-o", "json").ok(t))
	// The commits of other tests' groups can wait in the same partition of __consumer_offsets.
	thisTest := strings.TrimLeft(topic, "t0123456789")
	for i := range listed {
		listed[i].Groups = slices.DeleteFunc(listed[i].Groups, func(group string) bool { return !strings.HasSuffix(group, thisTest) })
	}
	return listed
}

// transactionsTool returns the fields of each row that Kafka's tool prints.
func (c *cluster) transactionsTool(t *testing.T, args ...string) (rows [][]string) {
	t.Helper()
	args = append([]string{"--bootstrap-server", c.bootstrap()}, args...)
	out := runCommand(t, c.Tool(stepContext(t), "org.apache.kafka.tools.TransactionsCommand", args...), "").ok(t)
	for _, line := range strings.Split(strings.TrimSpace(out), "\n")[1:] {
		rows = append(rows, strings.Fields(line))
	}
	return rows
}

func (c *cluster) stableOffsets(t *testing.T, topic string) (offsets []int64) {
	t.Helper()
	for _, row := range jsonLines[struct {
		Stable int64 `json:"stable_offset"`
	}](t, c.kwhere(t, "partitions", topic, "-o", "json").ok(t)) {
		offsets = append(offsets, row.Stable)
	}
	return offsets
}

// beginTransaction writes a record to each of the partitions, and leaves the transaction open.
func beginTransaction(t *testing.T, client *kgo.Client, topic, value string, partitions ...int32) {
	t.Helper()
	must(t, client.BeginTransaction())
	for _, p := range partitions {
		must(t, client.ProduceSync(stepContext(t), &kgo.Record{Topic: topic, Partition: p, Value: []byte(value)}).FirstErr())
	}
}

func (c *cluster) transactionalClient(t *testing.T, id string) *kgo.Client {
	return c.client(t, kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
}

// commitInTransaction adds a commit to the client's open transaction.
func commitInTransaction(t *testing.T, client *kgo.Client, id, group, topic string, offset int64) {
	t.Helper()
	producerID, epoch, err := client.ProducerID(stepContext(t))
	must(t, err)
	add := kmsg.NewPtrAddOffsetsToTxnRequest()
	add.TransactionalID, add.ProducerID, add.ProducerEpoch, add.Group = id, producerID, epoch, group
	added, err := add.RequestWith(stepContext(t), client)
	must(t, err)
	must(t, kerr.ErrorForCode(added.ErrorCode))
	partition := kmsg.NewTxnOffsetCommitRequestTopicPartition()
	partition.Offset = offset
	commit := kmsg.NewPtrTxnOffsetCommitRequest()
	commit.TransactionalID, commit.ProducerID, commit.ProducerEpoch, commit.Group = id, producerID, epoch, group
	commit.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{partition}}}
	committed, err := commit.RequestWith(stepContext(t), client)
	must(t, err)
	must(t, kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode))
}

func (s bothModes) TransactionsAgreeWithKafkasToolAndAreAborted(t *testing.T) {
	s.needKafka(t, "3.0", "listing transactions")
	topic, input := s.createTopic(t, topicSpec{partitions: 2}), s.createTopic(t, topicSpec{})
	id, waiting, behind, past, owner := uniqueName(t), uniqueName(t), uniqueName(t), uniqueName(t), uniqueName(t)
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 4) // later ones name topics by id
	client := s.client(t, kgo.TransactionalID(id), kgo.TransactionTimeout(10*time.Minute),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MaxVersions(versions))
	beginTransaction(t, client, topic, "committed", 0)
	must(t, txn.End(stepContext(t), client, kgo.TryCommit))
	beginTransaction(t, client, topic, "aborted", 0, 1) // in partition 0, after a marker at offset 1
	s.produce(t, topic, kgo.StringRecord("behind"))
	for group, offset := range map[string]string{waiting: "1", behind: "0", past: "4"} {
		s.kwhere(t, "groups", "reset", group, "--topic", topic, "--partition", "0", "--to", offset, "--yes").says(t, 0)
	}
	s.kwhere(t, "groups", "reset", owner, "--topic", input, "--to", "earliest", "--yes").says(t, 0)
	commitInTransaction(t, client, id, owner, input, 0)

	listed := s.transactionsOf(t, topic)
	if len(listed) != 1 || listed[0].Hanging == nil || *listed[0].Hanging {
		t.Fatalf("listed %+v", listed)
	}
	got := listed[0]
	var partitions []string
	for _, p := range got.Partitions {
		partitions = append(partitions, fmt.Sprint(p.Topic, "-", p.Partition))
	}
	tool := s.transactionsTool(t, "describe", "--transactional-id", id)[0]
	expectSame(t, "the transaction", strings.Join(tool[:7], " "),
		strings.TrimSpace(fmt.Sprintln(got.Coordinator, got.ID, got.ProducerID, got.Epoch, got.State, got.TimeoutMs, got.Started)))
	expectSame(t, "its partitions", slices.Sorted(strings.SplitSeq(tool[8], ",")), partitions)
	expectSame(t, "the groups in its way", slices.Sorted(slices.Values([]string{waiting, behind, owner})), got.Groups)
	expectSame(t, "the groups that wait", []string{waiting}, got.Waiting)
	expectSame(t, "the stable offsets", []int64{2, 0}, s.stableOffsets(t, topic))
	s.producersAgreeWithKafkasTool(t, topic, got)

	s.kwhere(t, "transactions", "abort", id, "--read-only", "--yes").says(t, 1, "read-only")
	s.kwhere(t, "transactions", "abort", id, "--read-only", "--dry-run").says(t, 0, "fences producer", "open from offset 2")
	s.kwhere(t, "transactions", "abort", id).says(t, 2, "--yes")
	expectSame(t, "after the refusals", listed, s.transactionsOf(t, topic))

	s.kwhere(t, "transactions", "abort", id, "--yes").says(t, 0, "Aborted the transaction of "+id+", in 3 partitions")
	expectSame(t, "the stable offsets after the abort", []int64{5, 2}, s.stableOffsets(t, topic))
	if err := txn.End(stepContext(t), client, kgo.TryCommit); err == nil {
		t.Error("the producer could still commit")
	}
	expectSame(t, "what kcat reads", "committed\nbehind\n", s.kcat(t, "", "-C", "-t", topic, "-e", "-q").ok(t))
	s.kwhere(t, "transactions", "abort", id, "--yes").says(t, 0, "has no open transaction")
	s.kwhere(t, "transactions", "abort", id+"x", "--yes").says(t, 1, "does not exist", id)
}

func (c *cluster) producersAgreeWithKafkasTool(t *testing.T, topic string, open listedTransaction) {
	var want, got []string
	for _, row := range c.transactionsTool(t, "describe-producers", "--topic", topic, "--partition", "0") {
		want = append(want, fmt.Sprintln(row[0], row[1], row[4], row[5]))
	}
	for _, p := range jsonLines[struct {
		Partition, Epoch int32
		ProducerID       int64  `json:"producer_id"`
		ID               string `json:"transactional_id"`
		LastTimestamp    int64  `json:"last_timestamp"`
		OpenFrom         *int64 `json:"open_from"`
	}](t, c.kwhere(t, "producers", topic, "-o", "json").ok(t)) {
		from := "None"
		if p.OpenFrom != nil {
			from = fmt.Sprint(*p.OpenFrom)
		}
		if p.Partition == 0 {
			got = append(got, fmt.Sprintln(p.ProducerID, p.Epoch, p.LastTimestamp, from))
		}
		if (p.ProducerID == open.ProducerID) != (p.ID == open.ID) {
			t.Errorf("producer %d has the transactional id %q", p.ProducerID, p.ID)
		}
	}
	expectSame(t, "the producers", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
}

// writeUnannounced writes a transactional record that no coordinator is told of, as one that arrives after its
// transaction has ended. Broker 1 must lead the partition, and must not verify such writes.
func (c *cluster) writeUnannounced(t *testing.T, topic string, partition int32, producerID int64, epoch int16, at time.Time) {
	t.Helper()
	r := kmsg.Record{Value: []byte("late")}
	r.Length = int32(len(r.AppendTo(nil)) - 1)
	const transactional, lengthEnd, crcEnd = 0x10, 12, 21
	batch := kmsg.RecordBatch{
		Magic: 2, Attributes: transactional, FirstTimestamp: at.UnixMilli(), MaxTimestamp: at.UnixMilli(),
		ProducerID: producerID, ProducerEpoch: epoch, NumRecords: 1, Records: r.AppendTo(nil),
	}
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[lengthEnd-4:], uint32(len(raw)-lengthEnd))
	binary.BigEndian.PutUint32(raw[crcEnd-4:], crc32.Checksum(raw[crcEnd:], crc32.MakeTable(crc32.Castagnoli)))
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Produce.Int16(), 9) // from version 12 on, a write adds its partition to the transaction
	leader := c.client(t, kgo.MaxVersions(versions)).Broker(1)
	eventually(t, func() error { // until the broker has the new setting
		req := kmsg.NewPtrProduceRequest()
		req.TransactionID, req.Acks, req.TimeoutMillis = &topic, -1, 10_000
		req.Topics = []kmsg.ProduceRequestTopic{{
			Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: partition, Records: raw}},
		}}
		reply, err := req.RequestWith(stepContext(t), leader)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
	})
}

func (c *cluster) stopVerifyingTransactions(t *testing.T) {
	admin := c.admin(t)
	alter := func(op kadm.IncrementalOp, value *string) {
		change := kadm.AlterConfig{Op: op, Name: "transaction.partition.verification.enable", Value: value}
		results, err := admin.AlterBrokerConfigs(stepContext(t), []kadm.AlterConfig{change})
		must(t, err)
		must(t, results[0].Err)
	}
	alter(kadm.SetConfig, new("false"))
	t.Cleanup(func() { alter(kadm.DeleteConfig, nil) })
}

func (s faults) TransactionsThatHangAreFoundAndAborted(t *testing.T) {
	s.needKafka(t, "3.6", "turning the verification of transactions off")
	s.stopVerifyingTransactions(t)
	topic := s.createTopic(t, topicSpec{assignment: [][]int32{{1, 2}, {1, 3}, {1, 2}, {1, 3}}})
	longAgo := time.Now().Add(-time.Hour).Truncate(time.Millisecond)

	// Partition 0 hangs for an idle producer, 1 and 2 for one that no coordinator knows, and 3 for one that has since
	// restarted. That one's next transaction is open in partition 0, and must survive.
	const forgotten = 987_654_321
	idle, restarted := uniqueName(t), uniqueName(t)
	for partition, id := range map[int32]string{0: idle, 3: restarted} {
		producerID, epoch, err := s.transactionalClient(t, id).ProducerID(stepContext(t))
		must(t, err)
		s.writeUnannounced(t, topic, partition, producerID, epoch, longAgo)
	}
	s.writeUnannounced(t, topic, 1, forgotten, 7, longAgo)
	s.writeUnannounced(t, topic, 2, forgotten, 7, longAgo)
	successor := s.transactionalClient(t, restarted)
	beginTransaction(t, successor, topic, "kept", 0)

	listed := s.transactionsOf(t, topic)
	var want, got, ids []string
	for _, row := range s.transactionsTool(t, "find-hanging", "--topic", topic) {
		want = append(want, fmt.Sprintln(row[1], row[2], row[3], row[5], row[6]))
	}
	for _, l := range listed {
		ids = append(ids, fmt.Sprint(l.ID, " ", *l.Hanging))
		for _, p := range l.Partitions {
			if *l.Hanging {
				got = append(got, fmt.Sprintln(p.Partition, l.ProducerID, l.Epoch, p.FirstOffset, l.Started))
			}
		}
	}
	expectSame(t, "what hangs", slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got)))
	expectSame(t, "the ids", slices.Sorted(slices.Values([]string{" true", idle + " true", restarted + " true", restarted + " false"})),
		slices.Sorted(slices.Values(ids)))
	must(t, runCheck(t, "-b", s.bootstrap(), "--topic", topic).has(
		"error hanging-transaction "+idle, "error hanging-transaction "+restarted, "error hanging-transaction producer 987654321"))
	t.Log(s.kwhere(t, "transactions").ok(t))

	s.kwhere(t, "transactions", "abort", fmt.Sprint(forgotten), "--read-only", "--yes").says(t, 1, "read-only")
	s.kwhere(t, "transactions", "abort", idle, "--read-only", "--dry-run").says(t, 0, "fenced first")
	expectSame(t, "after the refusals", listed, s.transactionsOf(t, topic))

	s.kwhere(t, "transactions", "abort", idle, "--yes").says(t, 0, "Aborted the hanging transaction of "+idle+", in 1 partition.")
	s.kwhere(t, "transactions", "abort", restarted, "--yes").says(t, 0, "left as it is", "in 1 partition.")
	term := openKwhere(t, "-b", s.bootstrap())
	term.selectTopic(topic)
	term.press("T")
	t.Log(term.waitFor("1 hanging", "▸ producer 987654321", "never"))
	term.press("X")
	t.Log(term.waitFor("Type 987654321"))
	term.typeText("987654321")
	term.press("enter")
	term.waitFor("in 2 partitions")

	must(t, txn.End(stepContext(t), successor, kgo.TryCommit))
	becomes(t, "the stable offsets", "[4 2 2 2]", func() []int64 { return s.stableOffsets(t, topic) })
	expectSame(t, "what kcat reads", "kept\n", s.kcat(t, "", "-C", "-t", topic, "-e", "-q").ok(t))
}

// Kafka's own tool calls such a transaction hanging.
func (s secured) TransactionsWithAHiddenIDDoNotHang(t *testing.T) {
	r, id := s.newReader(t), uniqueName(t)
	client := s.transactionalClient(t, id)
	beginTransaction(t, client, r.topic, "open", 0)
	producerID, _, err := client.ProducerID(stepContext(t))
	must(t, err)
	asUser := func(args ...string) outcome { return runKwhere(t, append(args, "-F", r.properties)...) }
	changeRule := func(verb string, args ...string) {
		s.kwhere(t, append([]string{"acls", verb, "--principal", r.user, "--yes", "--operation"}, args...)...).says(t, 0)
	}
	staysUnknown := func(why string) {
		t.Helper()
		asUser("transactions", "--topic", r.topic, "-o", "json").says(t, 3, `"hanging":null`, `"groups":["`+r.group, why)
		asUser("transactions", "abort", fmt.Sprint(producerID), "--yes").says(t, 1, "is not aborted", why)
	}
	staysUnknown("needs Describe on every transactional id")
	asUser("producers", r.topic, "-o", "json").says(t, 0, fmt.Sprintf(`"producer_id":%d,"epoch":0,"transactional_id":null`, producerID))
	asUser("transactions", "abort", id, "--yes").says(t, 1, "needs Describe on transactional id "+id)

	changeRule("add", "Describe", "--transactional-id", id[:len(id)-1], "--prefixed", "--deny")
	changeRule("add", "Describe", "--transactional-id", "*")
	staysUnknown("needs Describe on the cluster")
	changeRule("add", "Describe,Alter", "--cluster-resource")
	staysUnknown("needs Describe on every transactional id")

	changeRule("delete", "Describe", "--transactional-id", id[:len(id)-1], "--prefixed", "--deny")
	asUser("transactions", "--topic", r.topic, "-o", "json").says(t, 0, `"hanging":false`, id)
	asUser("transactions", "abort", id, "--yes").says(t, 1, "needs Write on transactional id "+id)
	must(t, txn.End(stepContext(t), client, kgo.TryCommit))
}
