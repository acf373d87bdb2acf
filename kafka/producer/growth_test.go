package producer

import (
	"slices"
	"testing"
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
	if !slices.Equal(limits, []int{1, 2, 4, 5, 5, 5}) || b.topics["t"].queues[1].tail().limit != 1000 {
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
