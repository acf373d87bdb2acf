package groups

import (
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
