package producer

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"kwhere/kafka/record"
)

func TestBatchesGrowWhileAPartitionIsBusy(t *testing.T) {
	config := DefaultConfig()
	config.BatchSize, config.MaxBatchSize = 1000, 5000
	b := newBench(config, 1, 1)
	for range 150 {
		b.putSized(0, 100)
	}
	b.putSized(1, 100)
	var limits []int
	for _, batch := range b.topics["t"].queues[0].batches {
		limits = append(limits, (batch.limit+500)/1000)
	}
	if !slices.Equal(limits, []int{1, 2, 4, 5, 5}) || b.topics["t"].queues[1].tail().limit != 1000 {
		t.Errorf("the busy partition's batches hold %v thousand bytes", limits)
	}
}

func TestGrowingBatchesLeaveMemoryForEveryPartition(t *testing.T) {
	config := DefaultConfig()
	config.BatchSize, config.MaxBatchSize, config.BufferMemory = 1000, 1<<20, 70_000
	b := newBench(config, 1, 1, 1, 1, 1)
	for i := range 400 {
		b.putSized(int32(i%5), 100)
	}
	for _, q := range b.topics["t"].queues {
		if q.totals.Queued != 80 || q.tail().limit != 2000 {
			t.Errorf("partition %d took %d records, the last in a batch of %d bytes", q.Partition, q.totals.Queued, q.tail().limit)
		}
	}
}

func TestTheLeaderIsDialledWhileTheProducerIDIsAskedFor(t *testing.T) {
	b := newBench(DefaultConfig(), 1)
	b.producerID, b.nodes[1].connected = producerID{}, false
	b.putSized(0, 100)
	if todo := b.step(b.now); len(todo.producerIDFrom) != 1 || len(todo.connect) != 1 || len(todo.requests) > 0 {
		t.Errorf("the plan is %+v", todo)
	}
}

// A broker that is slower than the input answers a request only when a send has to wait for memory.
func TestBatchesFillUpOnManyPartitions(t *testing.T) {
	for _, partitions := range []int{40, 100, 400} {
		config := DefaultConfig()
		config.BatchSize, config.MaxBatchSize, config.BufferMemory, config.MaxRequestSize = 2000, 20_000, 400_000, 12_000
		b := newBench(config, slices.Repeat([]int32{1}, partitions)...)
		random, batches := rand.New(rand.NewPCG(1, 2)), 0
		for range 20_000 {
			partition, r := new(random.Int32N(int32(partitions))), record.Record{Value: make([]byte, 30)}
			for _, ok := b.put(partition, r, 0); !ok; _, ok = b.put(partition, r, 0) {
				b.blocked, b.now = 1, b.now.Add(time.Millisecond)
				b.write()
				b.reply(b.nodes[1].requests[0], 0)
				batches += len(b.unreported)
				b.release(len(b.unreported))
			}
			b.blocked, b.now = 0, b.now.Add(5*time.Microsecond)
			if b.totals.Accepted()%20 == 0 {
				b.write()
			}
		}
		room := min(config.BatchSize, config.BufferMemory/2/partitions) - record.HeaderSize
		if mean := int(b.totals.Acked) * 37 / batches; mean < room/2 {
			t.Errorf("on %d partitions, a batch holds %d bytes of %d", partitions, mean, room)
		}
	}
}

func TestACrowdedPoolHoldsBatchesBackOnlyWhileTheirBrokerHasWork(t *testing.T) {
	config := DefaultConfig()
	config.BatchSize, config.MaxBatchSize, config.BufferMemory = 1000, 5000, 10_000
	b := newBench(config, 1, 1, 2)
	b.putSized(0, 100)
	b.now = b.now.Add(config.Linger)
	b.write() // and broker 1 never answers
	b.putSized(1, 100)
	b.putSized(2, 100)
	b.now = b.now.Add(config.Linger)
	b.write()
	if held := b.first(1); held.State != StateLingering || held.Wait != 295*time.Millisecond || b.first(2).State != StateInFlight {
		t.Fatalf("%+v", b.snapshot(b.now).Partitions)
	}
	b.now = b.step(b.now).next
	if b.write(); b.first(1).State != StateInFlight {
		t.Errorf("%+v", b.first(1))
	}
}
