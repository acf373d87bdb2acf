package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"kwhere/internal/demo/txn"
)

const (
	firstTimestamp = 1_700_000_000_000
	timeStep       = 1000 // milliseconds from one record to the next, where they ascend
	neverCompact   = "9000000000000"
	// maxLate bounds the records behind an open transaction, and those written while a question follows.
	// Together they fit in what the screen keeps of new arrivals.
	maxLate = 100
)

var (
	words  = []string{"quartz", "willow", "juniper", "sorrel", "zircon", "myrtle", "topaz"}
	codecs = []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	}
)

// drawnTopic writes the records of a plan with franz-go.
type drawnTopic struct {
	*cluster
	topicPlan
	name    string
	random  *rand.Rand
	brokers *kgo.Client
	admin   *kadm.Client
	plain   []*kgo.Client // one for each codec
	writers []*transactionalWriter
	written int
	asking  atomic.Int32   // questions under way
	used    map[int32]bool // partitions
}

type transactionalWriter struct {
	*kgo.Client
	open bool
}

func (c *comparison) writeTopic(t *testing.T, plan topicPlan) *drawnTopic {
	d := &drawnTopic{cluster: c.cluster, topicPlan: plan, random: rand.New(rand.NewPCG(plan.contentSeed, 0)), used: map[int32]bool{}}
	d.brokers = c.client(t)
	d.admin = kadm.NewClient(d.brokers)
	d.name = c.createTopic(t, topicSpec{
		partitions: int32(plan.partitions), replicas: int16(plan.replicas), tiered: plan.tiered, configs: d.configs(),
	})
	t.Cleanup(func() {
		_, err := d.admin.DeleteTopic(stepContext(t), d.name)
		must(t, err)
	})
	for _, codec := range plan.codecs {
		d.plain = append(d.plain, d.producer(t, codec))
	}
	if plan.transactions || plan.leavesOpen {
		for i := range 2 {
			client := d.producer(t, pick(d.random, plan.codecs...),
				kgo.TransactionalID(fmt.Sprint(d.name, "-", i)), kgo.TransactionTimeout(15*time.Minute))
			d.writers = append(d.writers, &transactionalWriter{Client: client})
		}
	}

	tail := 0
	if plan.compacted || plan.tiered && plan.localTail {
		tail = d.random.IntN(plan.records / 2)
	}
	d.write(t, plan.records-tail, plan.transactions)
	d.endTransactions(t)
	if plan.compacted {
		d.compact(t)
	}
	if plan.tiered {
		c.moveToStore(t, d.name)
	}
	d.write(t, tail, plan.transactions)
	d.endTransactions(t)
	if plan.deletesPrefixes {
		d.deletePrefixes(t)
	}
	if plan.leavesOpen {
		d.writeBatches(t, d.writers[0].begin(t), 1+d.random.IntN(10))
		d.write(t, d.random.IntN(maxLate-10), false)
	}
	return d
}

// segmentMillis gives a partition a few segments, since Kafka rolls them by the records' own timestamps.
func (d *drawnTopic) segmentMillis() int { return d.records * timeStep / 4 }

func (d *drawnTopic) configs() map[string]string {
	configs := map[string]string{
		"retention.ms":        "-1",
		"max.message.bytes":   "20000000",
		"min.insync.replicas": "1",
		"segment.index.bytes": "65536",
	}
	if d.kind != wideTopic {
		configs["segment.ms"] = strconv.Itoa(d.segmentMillis())
	}
	if d.order == appendTime {
		configs["message.timestamp.type"] = "LogAppendTime"
	}
	if d.compacted {
		configs["cleanup.policy"] = "compact"
		configs["min.compaction.lag.ms"] = neverCompact
		configs["min.cleanable.dirty.ratio"] = "0"
	}
	if d.compacted && d.deletesPrefixes {
		configs["cleanup.policy"] = "compact,delete"
	}
	return configs
}

func (d *drawnTopic) producer(t *testing.T, codec int, options ...kgo.Opt) *kgo.Client {
	return d.client(t, append(options, kgo.DefaultProduceTopic(d.name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ManualFlushing(), kgo.ProducerBatchCompression(codecs[codec]), kgo.ProducerBatchMaxBytes(16<<20),
		kgo.UnknownTopicRetries(-1))...)
}

func (w *transactionalWriter) begin(t *testing.T) *kgo.Client {
	if !w.open {
		must(t, w.BeginTransaction())
		w.open = true
	}
	return w.Client
}

func (d *drawnTopic) end(t *testing.T, w *transactionalWriter) {
	if w.open {
		must(t, txn.End(stepContext(t), w.Client, pick(d.random, kgo.TryCommit, kgo.TryAbort)))
		w.open = false
	}
}

// endTransactions returns once the markers are written.
func (d *drawnTopic) endTransactions(t *testing.T) {
	for _, w := range d.writers {
		d.end(t, w)
	}
	eventually(t, func() error {
		_, stable, ends := listOffsets(t, d.admin, d.name)
		for partition, end := range ends {
			if stable[partition] != end {
				return fmt.Errorf("%s-%d has an open transaction", d.name, partition)
			}
		}
		return nil
	})
}

// write interleaves plain batches with those of transactions.
func (d *drawnTopic) write(t *testing.T, records int, transactions bool) {
	// Each end of a transaction costs several round trips, so a topic has about ten.
	batches := max(1, 2*records/(d.maxBatch*min(d.partitions, 40)))
	for target := d.written + records; d.written < target; {
		if !transactions || oneIn(d.random, 3) {
			d.writeBatches(t, pick(d.random, d.plain...), target-d.written)
			continue
		}
		w := pick(d.random, d.writers...)
		d.writeBatches(t, w.begin(t), target-d.written)
		if oneIn(d.random, max(2, batches/10)) {
			d.end(t, w)
		}
	}
}

// writeBatches writes one batch to each of some partitions. The low ones get more, and some may get none.
func (d *drawnTopic) writeBatches(t *testing.T, client *kgo.Client, most int) {
	var records []*kgo.Record
	for range 1 + d.random.IntN(min(d.partitions, 80)) {
		partition := int32(min(d.random.IntN(d.partitions), d.random.IntN(2*d.partitions)))
		size := pick(d.random, 1+d.random.IntN(d.maxBatch), logUniform(d.random, d.maxBatch))
		for range min(size, most-len(records)) {
			records = append(records, d.drawRecord(partition))
		}
	}
	d.send(t, client, records)
}

func (d *drawnTopic) send(t *testing.T, client *kgo.Client, records []*kgo.Record) {
	ctx := stepContext(t)
	results := kgo.AbortingFirstErrPromise(client)
	for _, r := range records {
		d.used[r.Partition] = true
		client.Produce(ctx, r, results.Promise())
	}
	must(t, client.Flush(ctx))
	must(t, results.Err())
}

// compact has the cleaner make one pass over each partition, and then holds it off, so that the log stands still.
func (d *drawnTopic) compact(t *testing.T) {
	// The cleaner leaves the active segment alone. A record that is late enough after that one's first starts the next.
	latest := time.UnixMilli(firstTimestamp + int64(d.records+30)*timeStep)
	if d.transactions { // the first may be a marker, which has the broker's time
		latest = time.Now().Add(time.Second)
	}
	var rolling []*kgo.Record
	for partition := range int32(d.partitions) {
		if d.used[partition] {
			r := d.drawRecord(partition)
			r.Timestamp = latest.Add(time.Duration(d.segmentMillis()) * time.Millisecond)
			rolling = append(rolling, r)
		}
	}
	d.send(t, d.plain[0], rolling)
	d.setTopicConfig(t, d.name, "min.compaction.lag.ms", "0")
	eventually(t, func() error {
		var cleaned strings.Builder
		for _, dir := range d.LogDirs {
			checkpoint, _ := os.ReadFile(filepath.Join(dir, "cleaner-offset-checkpoint")) // a missing one lists nothing
			cleaned.Write(checkpoint)
		}
		for _, r := range rolling {
			if !strings.Contains(cleaned.String(), fmt.Sprintln(d.name, r.Partition, r.Offset)) {
				return fmt.Errorf("%s-%d is not compacted up to offset %d:\n%s", d.name, r.Partition, r.Offset, &cleaned)
			}
		}
		return nil
	})
	d.setTopicConfig(t, d.name, "min.compaction.lag.ms", neverCompact)
}

// deletePrefixes moves the start of some partitions: into a batch, a transaction or remote storage, or to the very end.
func (d *drawnTopic) deletePrefixes(t *testing.T) {
	_, _, ends := listOffsets(t, d.admin, d.name)
	starts := kadm.Offsets{}
	for partition := range int32(d.partitions) {
		share := min(1, 1.1*d.random.Float64())
		if partition == 0 || oneIn(d.random, 2) {
			starts.Add(kadm.Offset{Topic: d.name, Partition: partition, At: int64(share * float64(ends[partition]))})
		}
	}
	deleted, err := d.admin.DeleteRecords(stepContext(t), starts)
	must(t, err)
	must(t, deleted.Error())
}

// grow writes more, and ends the transaction that was left open.
func (d *drawnTopic) grow(t *testing.T) {
	d.write(t, 1+d.random.IntN(maxLate), d.transactions)
	d.endTransactions(t)
}

// checkReference makes sure that kcat itself has missed nothing, as far as the writer can tell.
func (d *drawnTopic) checkReference(t *testing.T, log referenceLog) {
	if !d.compacted && !d.deletesPrefixes && len(log.uncommitted) != d.written {
		t.Fatalf("kcat read %d of %d records", len(log.uncommitted), d.written)
	}
}
