package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/sim"
	"kwhere/internal/demo/txn"
	"kwhere/kafka"
)

// readRig is a simulated cluster with the topic "t".
type readRig struct {
	*testing.T
	sim    *sim.Cluster
	client *kafka.Client
	writer *kgo.Client
}

func newReadRig(t *testing.T, partitions int32) *readRig {
	t.Parallel()
	cluster, err := sim.Start(sim.Options{})
	r := &readRig{T: t, sim: cluster}
	r.check(err)
	t.Cleanup(func() { _ = cluster.Close() })
	r.check(cluster.CreateTopic("t", partitions, nil))
	r.client, r.writer = kafka.NewClient(kafka.Config{Brokers: cluster.Brokers}), r.producer()
	t.Cleanup(r.client.Close)
	return r
}

func (r *readRig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *readRig) producer(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.sim.Brokers...), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.MetadataMinAge(10*time.Millisecond), kgo.ProducerLinger(0))...)
	r.check(err)
	r.Cleanup(client.Close)
	return client
}

func (r *readRig) write(by *kgo.Client, partition int32, values ...string) {
	r.Helper()
	var records []*kgo.Record
	for _, value := range values {
		records = append(records, &kgo.Record{Topic: "t", Partition: partition, Value: []byte(value)})
	}
	r.check(by.ProduceSync(r.Context(), records...).FirstErr())
}

// begin writes to partition 0 in a transaction, and returns what ends it.
func (r *readRig) begin(value string) (end func(kgo.TransactionEndTry)) {
	client := r.producer(kgo.TransactionalID(value))
	r.check(client.BeginTransaction())
	r.write(client, 0, value)
	return func(how kgo.TransactionEndTry) { r.check(txn.End(r.Context(), client, how)) }
}

func (r *readRig) purge(partition int32, below int64) {
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: "t", Partition: partition, At: below})
	_, err := kadm.NewClient(r.writer).DeleteRecords(r.Context(), offsets)
	r.check(err)
}

func partitionOfT(n int32) kafka.TopicPartition {
	return kafka.TopicPartition{Topic: "t", Partition: n}
}

func rangeOfT(partition int32, from, to int64) kafka.Range {
	return kafka.Range{TopicPartition: partitionOfT(partition), From: from, To: to}
}

func wholeOfT(partitions int32) (ranges []kafka.Range) {
	for p := range partitions {
		ranges = append(ranges, rangeOfT(p, kafka.FromStart, kafka.NoEnd))
	}
	return ranges
}

func (r *readRig) read(options kafka.ReadOptions, ranges ...kafka.Range) (seen []string, failures []error) {
	for found, err := range r.client.NewReader(ranges, options).Records(r.Context()) {
		switch {
		case err != nil:
			failures = append(failures, err)
		case found.Batch.Control:
			seen = append(seen, "marker:"+string(found.Batch.Outcome))
		default:
			seen = append(seen, strings.TrimSuffix(string(found.Value)+":"+string(found.Batch.Outcome), ":"))
		}
	}
	return seen, failures
}

func (r *readRig) expect(want string, options kafka.ReadOptions, ranges ...kafka.Range) {
	r.Helper()
	if seen, failures := r.read(options, ranges...); strings.Join(seen, " ") != want || failures != nil {
		r.Errorf("read %q with failures %v, want %q", seen, failures, want)
	}
}

func TestReaderKeepsToItsRange(t *testing.T) {
	r := newReadRig(t, 2)
	r.write(r.writer, 0, "a", "b", "c", "d")
	r.expect("b c", kafka.ReadOptions{}, rangeOfT(0, 1, 3))
	r.expect("a b c d", kafka.ReadOptions{}, wholeOfT(2)...)
	r.expect("d", kafka.ReadOptions{}, rangeOfT(0, 3, 1000))
	r.expect("", kafka.ReadOptions{}, rangeOfT(0, 4, kafka.NoEnd))
	r.expect("", kafka.ReadOptions{})
}

func TestReaderLabelsTransactions(t *testing.T) {
	r := newReadRig(t, 1)
	r.begin("A")(kgo.TryCommit)
	r.begin("B")(kgo.TryAbort)
	r.begin("C")(kgo.TryCommit)
	r.expect("A:committed C:committed", kafka.ReadOptions{}, wholeOfT(1)...)

	endD := r.begin("D")
	r.begin("E")(kgo.TryAbort)
	r.write(r.writer, 0, "plain")
	r.begin("F")(kgo.TryCommit)
	r.expect("A:committed C:committed", kafka.ReadOptions{}, wholeOfT(1)...)
	all := kafka.ReadOptions{Uncommitted: true}
	r.expect("A:committed B:aborted C:committed D:open E:aborted plain F:committed", all, wholeOfT(1)...)
	r.expect("E:aborted", all, rangeOfT(0, 7, 8)) // its marker lies outside the range
	r.expect("B:aborted", all, rangeOfT(0, 2, 3))

	endD(kgo.TryAbort)
	r.expect("F:committed marker:committed marker:aborted", kafka.ReadOptions{Markers: true}, rangeOfT(0, 10, kafka.NoEnd))
}

func TestReaderReadsLargePartitionsInOrder(t *testing.T) {
	const partitions, each = 6, 12
	r := newReadRig(t, partitions)
	for p := range int32(partitions) {
		r.write(r.writer, p, slices.Repeat([]string{strings.Repeat("x", 500_000)}, each)...)
	}
	next := map[int32]int64{}
	reader := r.client.NewReader(wholeOfT(partitions), kafka.ReadOptions{})
	for found, err := range reader.Records(t.Context()) {
		r.check(err)
		if found.Offset != next[found.Batch.Partition] {
			t.Fatalf("offset %d of partition %d came out of turn", found.Offset, found.Batch.Partition)
		}
		next[found.Batch.Partition]++
	}
	if offsets, bytes := reader.Progress(); offsets != partitions*each || bytes < partitions*each*500_000 {
		t.Errorf("passed %d offsets and %d bytes; read %v", offsets, bytes, next)
	}

	from := kafka.Offsets{partitionOfT(0): each}
	for p := int32(1); p < partitions; p++ {
		from[partitionOfT(p)] = int64(p)
	}
	first, err := r.client.FirstRecords(t.Context(), from, kafka.ReadOptions{})
	r.check(err)
	if len(first) != partitions-1 || first[partitionOfT(4)].Offset != 4 {
		t.Errorf("found %d first records, that of partition 4 at %d", len(first), first[partitionOfT(4)].Offset)
	}
}

func TestReaderReportsRetention(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "a", "b", "c", "d")
	r.purge(0, 3)
	r.expect("d", kafka.ReadOptions{}, wholeOfT(1)...)
	seen, failures := r.read(kafka.ReadOptions{}, rangeOfT(0, 1, 4))
	if !slices.Equal(seen, []string{"d"}) || len(failures) != 1 || !errors.Is(failures[0], kafka.ErrExpired) ||
		!strings.HasPrefix(failures[0].Error(), "offsets 1 to 2 of t-0 were not read") {
		t.Errorf("read %q with failures %v", seen, failures)
	}
}

func TestReaderGivesUpOnlyWhatFails(t *testing.T) {
	r := newReadRig(t, 2)
	r.write(r.writer, 0, "a")
	r.write(r.writer, 1, "b")
	r.check(r.sim.SetLeader("t", 0, sim.NoLeader))
	seen, failures := r.read(kafka.ReadOptions{Patience: 50 * time.Millisecond}, wholeOfT(2)...)
	if !slices.Equal(seen, []string{"b"}) || fmt.Sprint(failures) != "[t-0 was not read: partition t-0 has no leader]" {
		t.Errorf("read %q with failures %v", seen, failures)
	}
	_, failures = r.read(kafka.ReadOptions{}, rangeOfT(1, 9, kafka.NoEnd))
	if !strings.Contains(fmt.Sprint(failures), "ends at offset 1") {
		t.Errorf("past the end: %v", failures)
	}
}

func TestFollowerOutlivesFaults(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "first")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	down := false
	options := kafka.ReadOptions{Follow: true, NewPartitions: true, Waiting: func(trouble error) {
		if down && trouble != nil {
			down = false
			r.check(r.sim.StartBrokers())
			r.write(r.producer(), 1, "back")
		}
	}}
	admin := kadm.NewClient(r.writer)
	var seen []string
	var last error
	for found, err := range r.client.NewReader(wholeOfT(1), options).Records(ctx) {
		last = err
		if err != nil {
			continue
		}
		seen = append(seen, string(found.Value))
		switch string(found.Value) {
		case "first":
			r.check(r.sim.SetLeader("t", 0, 2))
			r.write(r.writer, 0, "moved")
		case "moved":
			_, err := admin.UpdatePartitions(ctx, 2, "t")
			r.check(err)
			r.sim.StopBrokers()
			down = true
		case "back":
			cancel()
		}
	}
	if fmt.Sprint(seen) != "[first moved back]" || !errors.Is(last, context.Canceled) {
		t.Errorf("read %q, and ended with %v", seen, last)
	}
}

// No outage comes first: after one, a topic's absence is doubted for a while.
func TestFollowerEndsWithItsTopic(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "first")
	var last error
	for _, last = range r.client.NewReader(wholeOfT(1), kafka.ReadOptions{Follow: true}).Records(t.Context()) {
		if last == nil {
			_, err := kadm.NewClient(r.writer).DeleteTopic(t.Context(), "t")
			r.check(err)
		}
	}
	if !errors.Is(last, kafka.ErrNotFound) {
		t.Errorf("ended with %v", last)
	}
}

func TestReaderNoticesARecreatedTopic(t *testing.T) {
	r := newReadRig(t, 1)
	r.write(r.writer, 0, "old")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var last error
	for _, last = range r.client.NewReader(wholeOfT(1), kafka.ReadOptions{Follow: true}).Records(ctx) {
		if last == nil {
			_, err := kadm.NewClient(r.writer).DeleteTopic(ctx, "t")
			r.check(err)
			r.check(r.sim.CreateTopic("t", 1, nil))
		}
	}
	if !strings.Contains(fmt.Sprint(last), "created again") && !errors.Is(last, kafka.ErrNotFound) {
		t.Errorf("ended with %v", last)
	}
}
