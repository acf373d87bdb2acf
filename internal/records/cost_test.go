package records

import (
	"bytes"
	"cmp"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/internal/dev/slowlink"
	"kwhere/internal/text/when"
	"kwhere/kafka"
)

// A record of these tests takes about storedSize bytes of a batch.
const valueSize, storedSize, batchSize = 300, 312, 16 << 10

// through returns the topic with a writer of other settings.
func (tp topic) through(t *testing.T, options ...kgo.Opt) topic {
	writer, err := kgo.NewClient(append(options, kgo.SeedBrokers(tp.sim.Brokers...), kgo.DefaultProduceTopic("t"),
		kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must(t, err)
	t.Cleanup(writer.Close)
	tp.writer = writer
	return tp
}

// counted fills the topic without compression, and reads it from then on through a link that counts.
func (tp topic) counted(t *testing.T, records int, partitionOf func(i int) int) (topic, *slowlink.Link) {
	value := bytes.Repeat([]byte("v"), valueSize)
	tp.through(t, kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerBatchMaxBytes(batchSize), kgo.MaxBufferedRecords(records)).
		write(t, 0, records, func(i int, r *kgo.Record) { r.Partition, r.Value = int32(partitionOf(i)), value })
	link := slowlink.New(0)
	t.Cleanup(link.Close)
	client := kafka.NewClient(kafka.Config{Brokers: tp.sim.Brokers, Dial: link.Dial})
	t.Cleanup(client.Close)
	tp.Source = Brokers(client, "t")
	return tp, link
}

func (tp topic) last(t *testing.T, n int) {
	bounds, err := tp.Source.Bounds(t.Context(), false)
	must(t, err)
	scan, got := Scan{Source: tp.Source, Bounds: bounds}, new(keepingSink)
	must(t, cmp.Or(scan.Last(t.Context(), n, got), scan.Coverage.Verdict().Err()))
	if len(got.records) != n {
		t.Fatalf("got %d records, want %d", len(got.records), n)
	}
}

func TestTheLastOfOnePartitionTakeFewRoundTrips(t *testing.T) {
	tp, link := newTopic(t, 1).counted(t, 12_000, func(int) int { return 0 })
	must(t, tp.sim.SetLeader("t", 0, 1)) // the broker that is asked first
	tp.last(t, 10_000)
	// Two to connect, the topic, its offsets, its leader, two fetches, and the check at the end make eight.
	// On a busy machine, requests that go out together can count as a chain, so this holds the target.
	if counts := link.Take(); counts.RoundTrips > 12 || counts.Requests[kmsg.Fetch] > 2 {
		t.Errorf("it took %+v", counts)
	}
}

func TestTheLastOfManyPartitionsAreFetchedAboutOnce(t *testing.T) {
	const partitions, records, n = 40, 30_000, 8000
	for name, partitionOf := range map[string]func(int) int{
		"even": func(i int) int { return i % partitions },
		"most are idle": func(i int) int {
			if i > records*2/3 {
				return i % 3
			}
			return i % partitions
		},
	} {
		t.Run(name, func(t *testing.T) {
			tp, link := newTopic(t, partitions).counted(t, records, partitionOf)
			tp.last(t, n)
			if counts := link.Take(); counts.Fetched > 2*n*storedSize {
				t.Errorf("it took %+v for %d bytes", counts, n*storedSize)
			}
		})
	}
}

func TestPagingFetchesABatchOnce(t *testing.T) {
	const partitions, records, pages = 30, 12_000, 20
	for _, older := range []bool{true, false} {
		t.Run(map[bool]string{true: "back", false: "on"}[older], func(t *testing.T) {
			tp, link := newTopic(t, partitions).counted(t, records, func(i int) int { return i % partitions })
			start := when.Position{Kind: when.Earliest}
			if older {
				start = latest
			}
			w, _, err := tp.Seek(t.Context(), start)
			for page := 1; page < pages && err == nil; page++ {
				w, err = tp.Extend(t.Context(), w, older)
			}
			must(t, cmp.Or(err, w.Unread))
			if counts := link.Take(); counts.Fetched > 2*pages*pageRows*storedSize+partitions*batchSize {
				t.Errorf("it took %+v for %d bytes", counts, pages*pageRows*storedSize)
			}
		})
	}
}
