package audit

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/cluster"
	"kwhere/internal/config"
	"kwhere/internal/demo"
	"kwhere/internal/demo/sim"
	"kwhere/internal/explain/evidence"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func auditOf(t testing.TB, brokers []string, topic string, options Options) *Report {
	t.Helper()
	c, err := cluster.Open(config.Settings{Kafka: kafka.Config{Brokers: brokers, ReadOnly: true}})
	must(t, err)
	defer c.Close()
	r, err := Run(t.Context(), c, topic, options)
	must(t, err)
	return r
}

// simulate starts a cluster whose topic t holds the records, each in the partition that it names.
func simulate(t testing.TB, partitions int32, configs map[string]string, records []*kgo.Record, options ...kgo.Opt) *sim.Cluster {
	t.Helper()
	simulated, err := sim.Start(sim.Options{})
	must(t, err)
	t.Cleanup(func() { _ = simulated.Close() })
	must(t, simulated.CreateTopic("t", partitions, configs))
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(simulated.Brokers...),
		kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must(t, err)
	defer client.Close()
	must(t, client.ProduceSync(t.Context(), records...).FirstErr())
	return simulated
}

func TestTheDemosCases(t *testing.T) {
	t.Parallel()
	running, err := demo.Start(t.Context(), demo.Options{})
	must(t, err)
	defer func() { _ = running.Close() }()
	for _, options := range []Options{{Sample: 400}, {All: true}} {
		r := auditOf(t, running.Brokers, "inventory", options)
		if !near(r.Share(java), 0.6, 0.1) || !near(r.Share(kcat), 0.4, 0.1) || len(r.Hot) != 1 || r.Hot[0].String() != "sku-7" ||
			r.Split[0].Cause != "1 by crc32, 2 by murmur2" || len(r.Producers) != 2 || r.Whole != options.All {
			t.Errorf("inventory with %+v: %+v", options, r.Findings(time.Now()))
		}
		if r := auditOf(t, running.Brokers, "shipments", options); !strings.Contains(r.Verdict().Text, "grew from 4 to 6") {
			t.Errorf("shipments with %+v: %+v", options, r.Verdict())
		}
	}
	for topic, all := range map[string]bool{"orders": false, "clicks": false, "payments": false,
		"user.profiles": true, "sensors": false, "sandbox": true} {
		r := auditOf(t, running.Brokers, topic, Options{Sample: 400, All: all})
		lines := append(r.Findings(time.Now()), r.Verdict())
		if slices.ContainsFunc(lines, func(l evidence.Line) bool { return l.Tone == evidence.Warning }) {
			t.Errorf("an alarm for %s: %+v", topic, lines)
		}
	}
	if r := auditOf(t, running.Brokers, "audit_log", Options{}); r.Missing == nil || r.Whole ||
		!r.Loads[3].Unread || r.Verdict().Tone != evidence.Neutral {
		t.Errorf("with a partition offline: %+v", r)
	}
}

func TestTheRestOfATopicDoesNotPassForTheWhole(t *testing.T) {
	t.Parallel()
	var records []*kgo.Record
	for i := range 90 {
		records = append(records, &kgo.Record{Key: fmt.Append(nil, i), Partition: int32(i % 3)})
	}
	simulated := simulate(t, 3, nil, records)
	must(t, simulated.SetLeader("t", 1, sim.NoLeader))
	told := fmt.Sprint(auditOf(t, simulated.Brokers, "t", Options{}).Findings(time.Now()))
	if strings.Contains(told, "skew") || !strings.Contains(told, "hot keys none in what could be read") {
		t.Error(told)
	}
}

func TestASampleIsBoundedAndWeighted(t *testing.T) {
	t.Parallel()
	var records []*kgo.Record
	for i := range 20_000 {
		r := &kgo.Record{}
		if i%10 == 0 {
			r.Key, r.Partition = fmt.Append(nil, i), 1
		}
		records = append(records, r)
	}
	r := auditOf(t, simulate(t, 2, nil, records).Brokers, "t", Options{Sample: 1000})
	if r.Sampled > 1000 || r.Sampled < 900 || r.Whole || r.Records() != 20_000 ||
		!near(r.NullShare, 0.9, 1e-6) || !near(r.Loads[1].Share, 0.1, 1e-6) {
		t.Errorf("%+v", r.Findings(time.Now()))
	}
}

func TestASampleReachesAcrossCompactedOffsets(t *testing.T) {
	t.Parallel()
	var records []*kgo.Record
	for i := range 2000 {
		key := "replaced"
		if i%20 == 0 {
			key = fmt.Sprint(i)
		}
		records = append(records, kgo.KeyStringRecord(key, "v"))
	}
	simulated := simulate(t, 1, map[string]string{"cleanup.policy": "compact"}, records, kgo.ProducerBatchMaxBytes(600))
	simulated.Kafka.Compact()
	all := auditOf(t, simulated.Brokers, "t", Options{All: true})
	if r := auditOf(t, simulated.Brokers, "t", Options{Sample: 160}); all.Sampled > 150 || r.Sampled < 70 {
		t.Errorf("sampled %d of %d records", r.Sampled, all.Sampled)
	}
}

func TestBatchesAndEstimates(t *testing.T) {
	t.Parallel()
	var records []*kgo.Record
	start := time.Now().Add(-time.Minute)
	for i := range 100 {
		records = append(records, &kgo.Record{Value: make([]byte, 200), Timestamp: start.Add(time.Duration(i) * 10 * time.Millisecond)})
	}
	simulated := simulate(t, 1, nil, records, kgo.ProducerBatchCompression(kgo.GzipCompression()), kgo.ProducerLinger(time.Second))
	r := auditOf(t, simulated.Brokers, "t", Options{})
	// A record takes 209 or 210 bytes before compression.
	if b := r.Batching; !near(b.Records, 100/float64(b.Sampled), 1e-6) || !slices.Equal(b.Codecs, []record.Codec{record.Gzip}) ||
		!near(b.Ratio*b.Bytes, record.HeaderSize+210*b.Records, b.Records) {
		t.Errorf("%+v", b)
	}
	e := r.Estimates(Setting{16384, 0}, Setting{16384, 95}, Setting{100, 0})
	if e[0].Batches != 100 || e[0].MaxDelay != 0 || e[1].Batches != 10 || e[1].MeanDelay != 50*time.Millisecond ||
		e[1].Oversized != 0 || e[2].Oversized != 100 {
		t.Errorf("%+v", e)
	}
}

// BenchmarkAudit samples half a million records with distinct keys, and estimates the usual settings.
func BenchmarkAudit(b *testing.B) {
	for _, partitions := range []int{6, 1000} {
		b.Run(fmt.Sprint(partitions, " partitions"), func(b *testing.B) {
			records, start := make([]*kgo.Record, 500_000), time.Now().Add(-time.Hour)
			for i := range records {
				key := fmt.Append(nil, "key-", i)
				choice, _ := java.ByKey(key, partitions)
				records[i] = &kgo.Record{Key: key, Partition: choice.Partition, Timestamp: start.Add(time.Duration(i) * time.Millisecond)}
			}
			brokers := simulate(b, int32(partitions), nil, records).Brokers
			for b.Loop() {
				auditOf(b, brokers, "t", Options{}).Estimates(UsualSettings()...)
			}
		})
	}
}
