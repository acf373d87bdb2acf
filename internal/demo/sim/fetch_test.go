package sim_test

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
)

func TestAFullFetchReplyNamesItsAbortedTransactions(t *testing.T) {
	const rounds, valueBytes = 8, 1000
	r := start(t, sim.Options{})
	check(t, r.CreateTopic("payments", 1, nil))
	writer := r.client(kgo.TransactionalID("till"), kgo.DefaultProduceTopic("payments"), kgo.ProducerBatchCompression(kgo.NoCompression()))
	var committed []int64
	for i := range rounds {
		written, commit := &kgo.Record{Value: make([]byte, valueBytes)}, i%2 == 1
		check(t, writer.BeginTransaction())
		check(t, writer.ProduceSync(r.ctx, written).FirstErr())
		check(t, txn.End(r.ctx, writer, kgo.TransactionEndTry(commit)))
		if commit {
			committed = append(committed, written.Offset)
		}
	}

	for limit, want := range map[int32]struct{ most, aborted int }{1: {1500, 1}, 3700: {3700, 2}, 1 << 20: {1 << 20, rounds / 2}} {
		p := kmsg.NewFetchRequestTopicPartition()
		p.PartitionMaxBytes = 1 << 20
		req := kmsg.NewPtrFetchRequest()
		req.IsolationLevel, req.MaxBytes = 1, limit
		req.Topics = []kmsg.FetchRequestTopic{{
			Topic: "payments", TopicID: r.Kafka.TopicInfo("payments").TopicID, Partitions: []kmsg.FetchRequestTopicPartition{p},
		}}
		resp, err := req.RequestWith(r.ctx, r.kafka.Broker(int(r.Kafka.LeaderFor("payments", 0))))
		check(t, err)
		got := resp.Topics[0].Partitions[0]
		if n := len(got.RecordBatches); n < valueBytes || n > want.most || len(got.AbortedTransactions) != want.aborted {
			t.Errorf("a fetch of %d bytes got %d, and the aborted transactions %+v", limit, n, got.AbortedTransactions)
		}
	}

	reader := r.client(kgo.ConsumeTopics("payments"), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxBytes(2500))
	var read []int64
	for !slices.Contains(read, committed[len(committed)-1]) {
		fetches := reader.PollFetches(r.ctx)
		check(t, fetches.Err())
		fetches.EachRecord(func(got *kgo.Record) { read = append(read, got.Offset) })
	}
	if !slices.Equal(read, committed) {
		t.Errorf("a read_committed consumer got the offsets %v, want %v", read, committed)
	}
}
