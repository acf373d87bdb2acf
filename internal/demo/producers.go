package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"time"

	"kwhere/internal/wait"

	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kgo"
)

// stream is what one producer writes to one topic.
type stream struct {
	topic, clientID string
	every           time.Duration
	record          recordMaker
	opts            []kgo.Opt
}

func (w *Workload) streams() [][]stream {
	librdkafka := kgo.RecordPartitioner(kgo.StickyKeyPartitioner(func(key []byte, n int) int {
		return int(crc32.ChecksumIEEE(key) % uint32(n))
	}))
	zstd := kgo.ProducerBatchCompression(kgo.ZstdCompression())
	javaLZ4 := kgo.WithCompressor(smallBlockLZ4{})
	return [][]stream{
		{{orders, "checkout", 500 * time.Millisecond, orderRecord, nil}},
		{{clicks, "web", 200 * time.Millisecond, clickRecord, []kgo.Opt{zstd, kgo.ProducerLinger(time.Second)}}},
		{{profiles, "accounts", 4 * time.Second, profileRecord, nil}},
		{{sensors, "gateway", time.Second, sensorRecord, nil}},
		{{inventory, "stock-java", stockEvery, stuckStockRecord, nil},
			{inventory, "stock-python", 3 * time.Second, stockRecord, []kgo.Opt{librdkafka}}},
		{{shipments, "courier", 3 * time.Second, shipmentRecord, []kgo.Opt{javaLZ4, grownAt(w.startedAt.Add(-10*time.Minute), 4)}}},
	}
}

// smallBlockLZ4 has Java's 64 KiB blocks. With franz-go's 4 MiB, every writer and reader allocates that much.
type smallBlockLZ4 struct{}

func (smallBlockLZ4) Compress(dst *bytes.Buffer, src []byte, _ ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	w := lz4.NewWriter(dst)
	applied := w.Apply(lz4.BlockSizeOption(lz4.Block64Kb))
	if _, err := w.Write(src); errors.Join(applied, err, w.Close()) != nil {
		return nil, kgo.CodecError
	}
	return dst.Bytes(), kgo.CodecLz4
}

// grownAt routes records from before a given time as if the topic had had fewer partitions then. The log then looks like
// that of a topic to which partitions were added.
func grownAt(moment time.Time, countBefore int) kgo.Opt {
	return kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(func(topic string) func(*kgo.Record, int) int {
		murmur2 := kgo.StickyKeyPartitioner(nil).ForTopic(topic)
		return func(r *kgo.Record, count int) int {
			if r.Timestamp.Before(moment) {
				count = min(count, countBefore)
			}
			return murmur2.Partition(r, count)
		}
	}))
}

// producer writes a stream: first its history, then live records.
type producer struct {
	stream
	client *kgo.Client
	random *rand.Rand
	count  int
	due    time.Time // of the next record of the past
}

func (w *Workload) newProducer(s stream) (*producer, error) {
	client, err := w.newClient(s.clientID, slices.Concat([]kgo.Opt{
		kgo.DefaultProduceTopic(w.prefix + s.topic), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)),
		kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.UnknownTopicRetries(40),
	}, s.opts)...)
	if err != nil {
		return nil, err
	}
	w.running.Go(func() {
		<-w.ctx.Done()
		client.Close()
	})
	seed := uint64(crc32.ChecksumIEEE([]byte(s.clientID)))
	due := w.startedAt.Add(-history)
	if s.topic != orders { // unrelated records that share every timestamp would look like one made from the other
		due = due.Add(time.Duration(1+seed%97) * time.Millisecond)
	}
	return &producer{stream: s, client: client, random: rand.New(rand.NewPCG(seed, seed)), due: due}, nil
}

func (p *producer) next(at time.Time) *kgo.Record {
	r := p.record(p.count, p.random)
	r.Timestamp = at
	p.count++
	return r
}

// writeUntil sends the records of the past up to a moment, in one batch for each partition.
func (p *producer) writeUntil(ctx context.Context, until time.Time) error {
	outcome := kgo.AbortingFirstErrPromise(p.client)
	for ; p.due.Before(until); p.due = p.due.Add(p.every) {
		p.client.Produce(ctx, p.next(p.due), outcome.Promise())
	}
	err := p.client.Flush(ctx)
	if err == nil {
		err = outcome.Err()
	}
	if err != nil {
		return fmt.Errorf("write the history of %s: %w", p.topic, err)
	}
	return nil
}

// run ignores errors: the user may delete a topic, or stop a broker.
func (p *producer) run(ctx context.Context) {
	for wait.Sleep(ctx, p.every/2+rand.N(p.every)) {
		p.client.Produce(ctx, p.next(time.Now()), nil)
	}
}

func (w *Workload) startProducers(ctx context.Context) error {
	starts := []func(context.Context) error{w.startPayments, w.startShop}
	for _, streams := range w.streams() {
		starts = append(starts, func(ctx context.Context) error {
			producers, err := w.writeHistory(ctx, streams...)
			for _, p := range producers {
				w.running.Go(func() { p.run(w.ctx) })
			}
			return err
		})
	}
	return inParallel(ctx, starts, func(ctx context.Context, start func(context.Context) error) error { return start(ctx) })
}

// writeHistory has the producers of one topic take turns, one batch at a time.
func (w *Workload) writeHistory(ctx context.Context, streams ...stream) ([]*producer, error) {
	var producers []*producer
	for _, s := range streams {
		p, err := w.newProducer(s)
		if err != nil {
			return nil, err
		}
		producers = append(producers, p)
	}
	for ago := history - w.batchSpan; ago >= 0; ago -= w.batchSpan {
		for _, p := range producers {
			if err := p.writeUntil(ctx, w.startedAt.Add(-ago)); err != nil {
				return nil, err
			}
		}
	}
	return producers, nil
}
