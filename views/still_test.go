package views

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/config"
	"kwhere/internal/demo/sim"
	"kwhere/kafka"
)

// Names as long and as wide as real ones get. A topic's cannot be CJK.
const (
	longTopic  = "emea.payments.settlement.reconciliation.events.v2.retry.dead-letter-queue-7d"
	longGroup  = "connect-s3-sink-emea-payments-settlement-reconciliation-archive-production"
	wideGroup  = "請求書処理-東京"
	wideMember = "消費者-一号機"
	longMember = "consumer-invoice-processor-7d9f8b6c5d-x2k4q-StreamThread-1-consumer"
)

var longAgo = time.Date(2024, time.March, 5, 9, 30, 0, 0, time.UTC)

// stillCluster has something for every screen, and nothing in it moves.
func stillCluster(t *testing.T) config.Settings {
	simulated, settings := simulate(t, sim.Options{LogDirs: true, ConsumerOffsets: true})
	settings.Name, settings.Color = "本番-tokyo", "red"
	configs := map[string]string{"retention.ms": "-1", "min.insync.replicas": "2", "segment.bytes": "16384"}
	check(t, simulated.CreateTopic("orders", 3, configs))
	check(t, simulated.CreateTopic(longTopic, 3, configs))
	writeOrders(t, simulated, "orders", 300)
	writeOrders(t, simulated, longTopic, 30)

	client := kafka.NewClient(kafka.Config{Brokers: simulated.Brokers})
	defer client.Close()
	check(t, client.SetCommits(t.Context(), wideGroup, kafka.Offsets{ordersAt(0): 114, ordersAt(1): 90, ordersAt(2): 96}))
	check(t, client.SetCommits(t.Context(), longGroup, kafka.Offsets{ordersAt(0): 90, {Topic: longTopic}: 2}))
	check(t, client.CreateACLs(t.Context(), []kafka.ACL{
		{Principal: "User:請求書", Host: "*", Operation: "Read", ResourceType: "Group", ResourceName: wideGroup},
		{
			Principal: "User:CN=archiver,OU=payments,O=example,C=JP", Host: "10.0.0.7", Operation: "Write",
			ResourceType: "Topic", ResourceName: longTopic, Deny: true,
		},
	}))
	check(t, simulated.ContinuePast(t.Context(), wideGroup, "orders", []sim.Generation{
		{At: longAgo, Owners: map[string][]int32{wideMember: {0, 1, 2}}},
		{At: longAgo.Add(40 * time.Minute), Owners: map[string][]int32{wideMember: {0, 2}}},
		{At: longAgo.Add(time.Hour), Owners: map[string][]int32{longMember: {0, 1}, wideMember: {2}}},
	}, func(context.Context) error {
		for _, member := range []string{longMember, wideMember} {
			joinGroup(t, simulated, member, kgo.ConsumerGroup(wideGroup))
		}
		return nil
	}))
	awaitStable(t, client, wideGroup)
	check(t, simulated.Sync(t.Context()))
	for _, dir := range simulated.LogDirs {
		segments, err := filepath.Glob(filepath.Join(dir, "*", "*.log"))
		check(t, err)
		for _, segment := range segments {
			check(t, os.Chtimes(segment, longAgo, longAgo))
		}
	}
	check(t, simulated.SetISR(longTopic, 1, 1, 2))
	check(t, simulated.SetLeader(longTopic, 2, sim.NoLeader))
	return settings
}

func awaitStable(t *testing.T, client *kafka.Client, name string) {
	for ; ; time.Sleep(5 * time.Millisecond) {
		group, err := client.Group(t.Context(), name)
		check(t, err)
		if group.State == "Stable" {
			return
		}
	}
}

func ordersAt(partition int32) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: "orders", Partition: partition}
}

// writeOrders sends each record in a batch of its own, a minute apart, to the partition that Java's client would choose.
func writeOrders(t *testing.T, simulated *sim.Cluster, topic string, n int) {
	client, err := kgo.NewClient(kgo.SeedBrokers(simulated.Brokers...), kgo.DefaultProduceTopic(topic),
		kgo.DisableIdempotentWrite(), kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))
	check(t, err)
	defer client.Close()
	const note = "a remark that is long enough to pass the edge of a small terminal"
	for i := range n {
		check(t, client.ProduceSync(t.Context(), &kgo.Record{
			Key: fmt.Append(nil, "注文-", i%50), Timestamp: longAgo.Add(time.Duration(i) * time.Minute),
			Value:   fmt.Appendf(nil, `{"id":%d,"都市":"東京都千代田区","paid":%t,"note":%q}`, i, i%2 == 0, note),
			Headers: []kgo.RecordHeader{{Key: "送信元", Value: []byte("checkout")}},
		}).FirstErr())
	}
}
