package e2e

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type audited struct {
	Verdict       string
	Alarm, Whole  bool
	Sampled       int
	Partitioners  map[string]*float64
	EarlierCounts []int   `json:"earlier_counts"`
	NullShare     float64 `json:"null_share"`
	EmptyShare    float64 `json:"empty_share"`
	SplitKeys     []struct {
		Key        string
		Partitions []int32
	} `json:"split_keys"`
	HotKeys []struct {
		Key   string
		Share float64
	} `json:"hot_keys"`
	Growth struct {
		Keys float64 `json:"keys_moved"`
	}
	Batching struct {
		Producers []struct {
			ID      *int64 `json:"producer_id"`
			Batches int
			Records float64 `json:"records_per_batch"`
			Ratio   float64 `json:"compression_ratio"`
			Codecs  []string
		}
		Estimates []struct{ Batches, Oversized int }
	}
}

func (c *cluster) audit(t *testing.T, args ...string) audited {
	t.Helper()
	return jsonLines[audited](t, c.kwhere(t, append([]string{"audit", "-o", "json"}, args...)...).ok(t))[0]
}

func (a audited) hasShare(name string, want float64) bool {
	return a.Partitioners[name] != nil && math.Abs(*a.Partitioners[name]-want) < 0.05
}

func keysToAudit(n int) (records []javaRecord) {
	for i := range n {
		records = append(records, javaRecord{Key: fmt.Append(nil, "key-", i), Value: []byte("v")})
	}
	return records
}

func (s bothModes) AuditTellsJavaFromKcat(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6})
	s.javaProduce(t, topic, keysToAudit(300), javaPartitioner)
	if got := s.audit(t, topic); got.Alarm || !got.hasShare("murmur2", 1) || !got.hasShare("crc32", 0) ||
		len(got.SplitKeys)+len(got.HotKeys) > 0 {
		t.Errorf("a healthy topic: %+v", got)
	}

	var lines strings.Builder
	for _, r := range keysToAudit(300) {
		fmt.Fprintf(&lines, "%s:v\n", r.Key)
	}
	s.kcat(t, lines.String(), "-P", "-t", topic, "-K:").ok(t)
	places := map[string][]int32{}
	for line := range strings.Lines(s.kcat(t, "", "-C", "-e", "-q", "-t", topic, "-f", `%k %p\n`).ok(t)) {
		var key string
		var partition int32
		_, err := fmt.Sscan(line, &key, &partition)
		must(t, err)
		places[key] = slices.Compact(slices.Sorted(slices.Values(append(places[key], partition))))
	}
	maps.DeleteFunc(places, func(_ string, partitions []int32) bool { return len(partitions) == 1 })

	got := s.audit(t, topic)
	if !got.Alarm || got.Sampled != 600 || !got.hasShare("murmur2", 0.5) || !got.hasShare("crc32", 0.5) || !got.hasShare("fnv1a", 0) ||
		!strings.Contains(got.Verdict, "hash differently") || len(got.SplitKeys) != len(places) {
		t.Fatalf("%d keys are split, and the audit says %+v", len(places), got)
	}
	for _, split := range got.SplitKeys {
		if !slices.Equal(split.Partitions, places[split.Key]) {
			t.Errorf("%+v, but kcat reads it from %v", split, places[split.Key])
		}
	}
}

func (s bothModes) AuditNamesTheCountBeforeGrowth(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 4})
	before := s.javaProduce(t, topic, keysToAudit(400), javaPartitioner)
	predicted := s.audit(t, topic, "--grow-to", "7").Growth.Keys

	grown, err := s.admin(t).UpdatePartitions(stepContext(t), 7, topic)
	must(t, err)
	must(t, grown.Error())
	client := s.client(t)
	eventually(t, func() error {
		return s.everyBrokerSees(t.Context(), client, []string{topic}, func(topic kmsg.MetadataResponseTopic) error {
			if len(topic.Partitions) != 7 {
				return fmt.Errorf("%d partitions", len(topic.Partitions))
			}
			return everyPartition(topic, "has no leader", func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader > 0 })
		})
	})
	moved := 0
	for i, r := range s.javaProduce(t, topic, keysToAudit(400), javaPartitioner) {
		if r.Partition != before[i].Partition {
			moved++
		}
	}
	if math.Round(predicted*400) != float64(moved) {
		t.Errorf("%v of the keys were to move, and Java moved %d of 400", predicted, moved)
	}
	if got := s.audit(t, topic, "--all"); !strings.Contains(got.Verdict, "grew from 4 to 7") || len(got.SplitKeys) != moved {
		t.Errorf("%d keys moved, and the audit says %+v", moved, got)
	}
	if got := s.audit(t, topic, "--sample", "250"); got.Whole || got.Sampled > 300 || !slices.Equal(got.EarlierCounts, []int{4}) {
		t.Errorf("from a sample: %+v", got)
	}
}

func (s bothModes) AuditWeighsHotKeysAndSkew(t *testing.T) {
	topic := s.createTopic(t, topicSpec{partitions: 6})
	var records []*kgo.Record
	for i := range 20_000 {
		key := "hot"
		if i%5 < 2 {
			key = fmt.Sprint("key-", i)
		}
		records = append(records, kgo.KeyStringRecord(key, "v"))
	}
	client := s.client(t, kgo.DefaultProduceTopic(topic), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)))
	must(t, client.ProduceSync(stepContext(t), records...).FirstErr())
	got := s.audit(t, topic, "--sample", "2000")
	if len(got.HotKeys) != 1 || math.Abs(got.HotKeys[0].Share-0.6) > 0.03 || !strings.Contains(got.Verdict, "Key hot is hot") {
		t.Errorf("one key has 60%% of the records: %+v", got)
	}

	topic = s.createTopic(t, topicSpec{partitions: 2})
	s.produce(t, topic, kgo.KeyStringRecord("a", "v"), kgo.KeyStringRecord("b", "v"))
	if got := s.audit(t, topic); got.Alarm || got.Partitioners["murmur2"] != nil || !strings.Contains(got.Verdict, "Cannot tell") {
		t.Errorf("two keys: %+v", got)
	}
	records = nil
	for range 98 {
		records = append(records, &kgo.Record{Key: []byte{}})
	}
	s.produce(t, topic, records...)
	if got := s.audit(t, topic); !got.Alarm || got.EmptyShare != 0.98 || !strings.Contains(got.Verdict, "is skewed: partition 0 has 100%") {
		t.Errorf("empty keys in one partition: %+v", got)
	}
}

// AuditEstimatesJavasBatches has Java fill batches by size alone, which the replay must match.
func (s bothModes) AuditEstimatesJavasBatches(t *testing.T) {
	topic := s.createTopic(t, topicSpec{})
	var records []javaRecord
	now := time.Now().UnixMilli()
	for i := range 500 {
		records = append(records, javaRecord{Timestamp: now, Value: []byte(strings.Repeat("v", 20+i%50))})
	}
	s.javaProduce(t, topic, records, "batch.size=1000", "linger.ms=20000", "enable.idempotence=true")
	got := s.audit(t, topic, "--batch-size", "1000,100", "--linger-ms", "20000")
	producers, estimates := got.Batching.Producers, got.Batching.Estimates
	if got.Alarm || got.NullShare != 1 || got.Partitioners["murmur2"] != nil || len(producers) != 1 ||
		producers[0].ID == nil || len(estimates) != 2 {
		t.Fatalf("keyless records in one partition: %+v", got)
	}
	onDisk := 0
	for _, dir := range s.LogDirs {
		onDisk += strings.Count(runKwhere(t, "log", "batches", filepath.Join(dir, topic+"-0"), "-o", "json").stdout, "\n")
	}
	if producers[0].Batches != onDisk || math.Abs(producers[0].Records-500/float64(onDisk)) > 0.01 ||
		estimates[0].Batches != onDisk || estimates[1].Oversized != 500 {
		t.Errorf("Java wrote %d batches: %+v", onDisk, got.Batching)
	}

	s.kcat(t, strings.Repeat(strings.Repeat("text ", 40)+"\n", 100), "-P", "-t", topic, "-z", "gzip", "-X", "linger.ms=200").ok(t)
	if p := s.audit(t, topic).Batching.Producers; len(p) != 2 || p[1].ID != nil || !slices.Contains(p[1].Codecs, "gzip") || p[1].Ratio < 5 {
		t.Errorf("after kcat, with gzip and no producer id: %+v", p)
	}
}
