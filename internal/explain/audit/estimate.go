package audit

import (
	"fmt"
	"time"

	"kwhere/kafka"
	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// Setting is a producer's batch.size and linger.ms.
type Setting struct {
	BatchSize, LingerMillis int
}

// Java's defaults from 4.0. Before that, linger.ms was 0.
const (
	DefaultBatchSize    = 16 << 10
	DefaultLingerMillis = 5
)

// Check refuses what cannot be replayed: a replay really allocates its batches.
func (s Setting) Check() error {
	const maxBatchSize, maxLingerMillis = 16 << 20, 3_600_000
	switch {
	case s.BatchSize < 0 || s.BatchSize > maxBatchSize:
		return fmt.Errorf("batch.size must be from 0 to %d", maxBatchSize)
	case s.LingerMillis < 0 || s.LingerMillis > maxLingerMillis:
		return fmt.Errorf("linger.ms must be from 0 to %d", maxLingerMillis)
	}
	return nil
}

// UsualSettings are Java's defaults, old and new, and three steps towards throughput.
func UsualSettings() []Setting {
	return []Setting{{DefaultBatchSize, 0}, {DefaultBatchSize, DefaultLingerMillis},
		{DefaultBatchSize, 100}, {128 << 10, 100}, {128 << 10, 1000}}
}

// Estimate is what a setting would have made of some of the sampled records.
type Estimate struct {
	Setting
	Records, Batches int
	// Bytes is the mean for a batch, without compression.
	Bytes               float64
	MeanDelay, MaxDelay time.Duration
	// Oversized counts the records that do not fit in batch.size.
	Oversized int
}

// arrivals are runs of records by producer id.
type arrivals map[int64][]producer.Arrival

// add passes over a record whose time is not its producer's.
func (a arrivals) add(slice *logSlice, batch *kafka.Batch, r *record.Record) {
	id := max(batch.ProducerID, NoProducerID)
	if slice.replayRecords <= 0 || slice.replayBytes <= 0 || batch.LogAppendTime || r.Timestamp <= 0 ||
		a[id] == nil && len(a) >= maxProducers {
		return
	}
	arrival := producer.Arrival{
		At: time.UnixMilli(r.Timestamp), Partition: batch.Partition, Leader: slice.Leader,
		KeyBytes: len(r.Key), ValueBytes: len(r.Value) + record.HeadersSize(r),
	}
	a[id] = append(a[id], arrival)
	slice.replayRecords, slice.replayBytes = slice.replayRecords-1, slice.replayBytes-int64(arrival.KeyBytes+arrival.ValueBytes)
}

// Estimates replays each producer's sampled records through an accumulator of its
// own. It returns nothing if no record has its producer's time.
func (r *Report) Estimates(settings ...Setting) (estimates []Estimate) {
	if len(r.arrivals) == 0 {
		return nil
	}
	for _, setting := range settings {
		e := Estimate{Setting: setting}
		var bytes, delay float64
		for _, run := range r.arrivals {
			outcome := producer.Replay(run,
				producer.ReplayOptions{BatchSize: setting.BatchSize, Linger: time.Duration(setting.LingerMillis) * time.Millisecond})
			e.Records, e.Batches, e.Oversized = e.Records+len(run), e.Batches+len(outcome.Batches), e.Oversized+outcome.Oversized
			e.MaxDelay, delay = max(e.MaxDelay, outcome.MaxDelay), delay+float64(outcome.MeanDelay)*float64(len(run))
			for _, batch := range outcome.Batches {
				bytes += float64(batch.Bytes)
			}
		}
		e.Bytes, e.MeanDelay = ratio(bytes, float64(e.Batches)), time.Duration(ratio(delay, float64(e.Records)))
		estimates = append(estimates, e)
	}
	return estimates
}
