package groups

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/cluster"
	"kwhere/internal/demo/txn"
	"kwhere/internal/dev/plantest"
	"kwhere/internal/serde/offsetlog"
	"kwhere/kafka"
)

func TestLastCommitCountsOnlyWhatIsInForce(t *testing.T) {
	r := plantest.New(t, nil)
	ctx, start := t.Context(), time.Now().Add(-time.Hour).Truncate(time.Second)
	r.Check(r.Sim.CreateTopic(offsetlog.Topic, 1, nil))
	connect := func(options ...kgo.Opt) *kgo.Client {
		client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.Sim.Brokers...), kgo.DefaultProduceTopic(offsetlog.Topic),
			kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
		r.Check(err)
		t.Cleanup(client.Close)
		return client
	}
	plain, transactional := connect(), connect(kgo.TransactionalID("x"))
	commit := func(client *kgo.Client, group, topic string, second, count int) {
		key := kmsg.OffsetCommitKey{Version: 1, Group: group, Topic: topic}
		var records []*kgo.Record
		for range count {
			records = append(records, &kgo.Record{
				Key: key.AppendTo(nil), Value: []byte(strings.Repeat("v", 30)), Timestamp: start.Add(time.Duration(second) * time.Second),
			})
		}
		r.Check(client.ProduceSync(ctx, records...).FirstErr())
	}
	group := cluster.Group{Group: kafka.Group{Name: "g"}, Commits: kafka.Offsets{{Topic: "t"}: 1}}
	expect := func(times *CommitTimes, second int, earlier bool) {
		t.Helper()
		found, err := times.Read(ctx, group)
		r.Check(err)
		if got := found["g"]; !got.At.Equal(start.Add(time.Duration(second)*time.Second)) || got.Earlier != earlier {
			t.Errorf("got second %v and %t, want %d and %t", got.At.Sub(start), got.Earlier, second, earlier)
		}
	}
	times := NewCommitTimes(r.Cluster.Kafka, DefaultCommitScan)
	commit(plain, "g", "t", 1, 1)
	commit(plain, "g", "deleted", 2, 1)
	commit(plain, "busy", "t", 3, 600)
	expect(times, 1, false)
	expect(NewCommitTimes(r.Cluster.Kafka, 100), 3, true)

	for second, how := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		r.Check(transactional.BeginTransaction())
		commit(transactional, "g", "t", 4+second, 1)
		expect(times, 1, false)
		r.Check(txn.End(ctx, transactional, how))
	}
	expect(times, 5, false)
}

func TestLastCommitsOfManyPartitionsShareOneLimit(t *testing.T) {
	const partitions, limit, busyCommits = 24, 100_000, 2000
	r := plantest.New(t, nil)
	r.Check(r.Sim.CreateTopic(offsetlog.Topic, partitions, nil))
	client, err := kgo.NewClient(kgo.SeedBrokers(r.Sim.Brokers...), kgo.DefaultProduceTopic(offsetlog.Topic),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(2000))
	r.Check(err)
	defer client.Close()
	// Each partition has a group whose only commit lies 80 kB deep.
	var idle []cluster.Group
	var records []*kgo.Record
	start, taken := time.Now().Add(-time.Hour).Truncate(time.Second), map[int32]bool{}
	for i := 0; len(idle) < partitions; i++ {
		name := fmt.Sprint("idle-", i)
		at := offsetlog.PartitionFor(name, partitions)
		if taken[at] {
			continue
		}
		taken[at], idle = true, append(idle, cluster.Group{Group: kafka.Group{Name: name}, Commits: kafka.Offsets{{Topic: "t"}: 1}})
		for n := range busyCommits {
			key := kmsg.OffsetCommitKey{Version: 1, Group: "busy", Topic: "t"}
			if n == 0 {
				key.Group = name
			}
			records = append(records, &kgo.Record{Partition: at, Key: key.AppendTo(nil), Value: make([]byte, 18), Timestamp: start})
		}
	}
	r.Check(client.ProduceSync(t.Context(), records...).FirstErr())

	times := NewCommitTimes(r.Cluster.Kafka, limit)
	for call := 1; ; call++ {
		found, err := times.Read(t.Context(), idle...)
		r.Check(err)
		if len(found) != partitions || times.bytes > fullScans*limit*5/4 || times.Pause() <= 0 || call > 10 {
			t.Fatalf("call %d read %d bytes, and found %v", call, times.bytes, found)
		}
		if !slices.ContainsFunc(idle, func(g cluster.Group) bool { return found[g.Name].Earlier || !found[g.Name].At.Equal(start) }) {
			break // later calls have gone on where the first ended
		}
	}
	if _, err := times.Read(t.Context(), idle...); err != nil || times.Pause() != 0 {
		t.Errorf("with nothing new, it read %d bytes: %v", times.bytes, err)
	}
}
