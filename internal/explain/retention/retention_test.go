package retention

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/dev/plantest"
	"kwhere/kafka"
)

const hour = int64(time.Hour / time.Millisecond)

func policy(t *testing.T, overrides ...string) Policy {
	var settings []kafka.Setting
	for _, pair := range append([]string{"cleanup.policy=delete", "retention.ms=3600000", "retention.bytes=-1", "segment.ms=86400000",
		"segment.bytes=1048576", "max.compaction.lag.ms=9223372036854775807", "delete.retention.ms=86400000"}, overrides...) {
		name, value, _ := strings.Cut(pair, "=")
		settings = append(settings, kafka.Setting{Name: name, Value: value})
	}
	p, err := PolicyOf(settings)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// goesAt is when a broker deletes each of the records, if each is a batch and none follows them.
func goesAt(timestamps []int64, segmentTime, kept int64) []int64 {
	times := make([]int64, len(timestamps))
	for first := 0; first < len(timestamps); {
		end := first + 1
		for end < len(timestamps) && timestamps[end]-timestamps[first] <= segmentTime {
			end++
		}
		for i := first; i < end; i++ {
			times[i] = slices.Max(timestamps[:end]) + kept
		}
		first = end
	}
	return times
}

func TestBoundsHoldForTimestampsInAnyOrder(t *testing.T) {
	const kept = 1000 * hour
	r := plantest.New(t, map[string]string{"retention.ms": fmt.Sprint(kept), "segment.ms": fmt.Sprint(hour), "retention.bytes": "-1"})
	client, err := kgo.NewClient(kgo.SeedBrokers(r.Sim.Brokers...), kgo.DefaultProduceTopic("t"), kgo.ProducerLinger(0))
	r.Check(err)
	defer client.Close()
	random, timestamps := rand.New(rand.NewPCG(1, 2)), make([]int64, 40)
	for i := range timestamps {
		timestamps[i] = time.Now().UnixMilli() - 100*hour + int64(i)*hour/4 + random.Int64N(2*hour)
		if i == 30 {
			timestamps[i] += 5000 * hour
		}
		r.Check(client.ProduceSync(r.Context(), &kgo.Record{Timestamp: time.UnixMilli(timestamps[i])}).FirstErr())
	}
	topic, err := r.Cluster.Kafka.Topic(r.Context(), "t")
	r.Check(err)
	p := topic.Partitions[0]
	for offset, goes := range goesAt(timestamps, hour, kept) {
		records, err := r.Cluster.Kafka.FirstRecords(r.Context(), kafka.Offsets{p.TopicPartition: int64(offset)}, kafka.ReadOptions{})
		r.Check(err)
		e := ExpiryOf(r.Context(), r.Cluster.Kafka, p, records[p.TopicPartition])
		due := slices.Max(timestamps[:offset+1]) + kept
		if e.Err != nil || e.NotBefore() > due || e.Due < due-precision || e.Latest < goes || e.Latest > due+2*hour {
			t.Errorf("offset %d is due at %d and goes at %d: %+v", offset, due, goes, e)
		}
		if held := e.HeldBy != nil && e.HeldBy.Offset == 30; held != (offset > 30) {
			t.Errorf("offset %d is held by %+v", offset, e.HeldBy)
		}
	}
}

func TestExpiryInWords(t *testing.T) {
	now := time.UnixMilli(1000 * hour).UTC()
	for want, e := range map[string]Expiry{
		"in 60 min to 25.0 h · not before":           {Policy: policy(t), Due: 1001 * hour, Latest: 1025 * hour},
		"overdue by 2.0 h: it goes with its segment": {Policy: policy(t), Due: 998 * hour, Latest: 1022 * hour},
		"and should be gone":                         {Policy: policy(t), Due: 900 * hour, Latest: 924 * hour},
		"or once 1 KiB follow its segment":           {Policy: policy(t, "retention.bytes=1024"), Due: 1001 * hour, Latest: Unknown},
		"after the last write to its segment":        {Policy: policy(t), Due: Unknown, Latest: Unknown},
		"never":                                      {Policy: policy(t, "retention.ms=9223372036854775807")},
		"never ·":                                    {Policy: policy(t, "cleanup.policy=")},
		"or 24.0 h after it is first compacted":      {Policy: policy(t, "cleanup.policy=compact"), tombstone: true},
		"read from remote storage":                   {Policy: policy(t, "remote.storage.enable=true"), Due: 1001 * hour, Latest: Unknown},
		"or later":                                   {Policy: policy(t), Due: plus(math.MaxInt64-1, hour), Latest: Unknown},
	} {
		var got string
		for _, line := range e.Lines(now) {
			got += line.Text + " · " + line.Aside + "\n"
		}
		if !strings.Contains(got, want) {
			t.Errorf("want %q in %s", want, got)
		}
	}
	for _, early := range []string{"retention.bytes=1", "cleanup.policy=compact,delete"} {
		if e := (Expiry{Policy: policy(t, early), Due: hour}); e.NotBefore() != Unknown {
			t.Errorf("with %s a record can go at any time", early)
		}
	}
}

func TestReasons(t *testing.T) {
	const now = 1000 * hour
	none := kafka.Stamp{Offset: -1, Timestamp: -1}
	aged := func(offset, age int64) kafka.Stamp { return kafka.Stamp{Offset: offset, Timestamp: now - age} }
	from := func(start, watermark int64) kafka.Extent {
		return kafka.Extent{Start: start, HighWatermark: watermark, End: 10}
	}
	fresh := aged(9, 0)
	for name, c := range map[string]struct {
		policy     Policy
		partition  partition
		want       string
		surprising bool
	}{
		"new": {policy(t), partition{Extent: from(0, 10), first: aged(0, 1), kept: aged(0, 1), future: none, highest: fresh}, "", false},
		"the usual overhang": {policy(t), partition{Extent: from(2, 10), first: aged(2, hour*3/2), kept: fresh, future: none,
			highest: fresh, bytes: 2 << 20}, "share a segment", false},
		"open segment": {policy(t), partition{Extent: from(0, 10), first: aged(0, 5*hour), kept: fresh, future: none, highest: fresh},
			"share the open segment", true},
		"future, on an old broker": {policy(t), partition{Extent: from(0, 10), first: aged(0, 5*hour), kept: aged(3, -hour),
			future: aged(3, -hour), highest: none}, "Offset 3", true},
		"future, purged": {policy(t), partition{Extent: from(4, 10), first: aged(4, 5*hour), kept: none, future: none,
			highest: aged(3, -hour)}, "in the future", true},
		"unreplicated": {policy(t), partition{Extent: from(0, 8), first: aged(0, 5*hour), kept: none, future: none, highest: fresh},
			"high watermark", true},
		"size": {policy(t, "retention.bytes=2000000"), partition{Extent: from(4, 10), first: aged(4, 1), kept: fresh, future: none,
			highest: fresh, bytes: 2500000}, "The size limit decides", true},
		"too large": {policy(t, "retention.bytes=100"), partition{Extent: from(0, 10), first: aged(0, 1), kept: fresh, future: none,
			highest: fresh, bytes: 900}, "far more than retention.bytes", true},
		"emptied": {policy(t), partition{Extent: from(10, 10), first: none, kept: none, future: none, highest: none},
			"old timestamps", false},
	} {
		reasons := Topic{Policy: c.policy, now: time.UnixMilli(now), partitions: []partition{c.partition}}.Reasons()
		if c.want == "" && len(reasons) == 0 {
			continue
		}
		if len(reasons) != 1 || c.want == "" || !strings.Contains(fmt.Sprint(reasons), c.want) || reasons[0].Surprising != c.surprising {
			t.Errorf("%s: %+v", name, reasons)
		}
	}
}

func TestStreamsDeletesFromARepartitionTopic(t *testing.T) {
	r := plantest.New(t, nil)
	client, err := kgo.NewClient(kgo.SeedBrokers(r.Sim.Brokers...))
	r.Check(err)
	defer client.Close()
	for name, c := range map[string]struct {
		retention string
		purged    bool
	}{
		"app-by-key-repartition": {"-1", true}, "app-limited-repartition": {"3600000", true},
		"app-KTABLE-FK-JOIN-SUBSCRIPTION-RESPONSE-0000000014-topic": {"-1", true}, "app-join-subscription-registration-topic": {"-1", true},
		"repartition-requests": {"-1", false},
	} {
		r.Check(r.Sim.CreateTopic(name, 1, map[string]string{"retention.ms": c.retention, "retention.bytes": "-1"}))
		r.Check(client.ProduceSync(r.Context(), &kgo.Record{Topic: name}).FirstErr())
		topic, topology, err := r.Cluster.LiveTopic(r.Context(), name)
		r.Check(err)
		p := topic.Partitions[0]
		records, err := r.Cluster.Kafka.FirstRecords(r.Context(), kafka.Offsets{p.TopicPartition: 0}, kafka.ReadOptions{})
		r.Check(err)
		e := ExpiryOf(r.Context(), r.Cluster.Kafka, p, records[p.TopicPartition])
		kept, err := ReadTopic(r.Context(), r.Cluster.Kafka, topic, topology)
		r.Check(err)
		for _, text := range []string{fmt.Sprint(e.Lines(time.Now())), kept.Summary()} {
			endless := strings.Contains(text, "never") || strings.Contains(text, "for ever")
			if strings.Contains(text, "Kafka Streams has read") != c.purged || endless == c.purged || e.NotBefore() != Unknown {
				t.Errorf("%s, not before %d: %s", name, e.NotBefore(), text)
			}
		}
	}
}
