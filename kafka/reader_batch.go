package kafka

import (
	"cmp"
	"iter"

	"kwhere/kafka/record"
)

// Batch is a fetched batch.
type Batch struct {
	record.Batch
	TopicPartition
	// Outcome is as of the fetch. A marker has the one that it announces.
	Outcome record.Outcome

	from, to int64 // brokers send whole batches, which may reach outside the range
	cursor   *cursor
	inflated *record.Batch // set if it was decompressed ahead
}

// Records yields those records of the batch that lie within the range being
// read. An error is a [*ReadError], and the last thing yielded.
func (b *Batch) Records(decoder *record.Decoder) iter.Seq2[*record.Record, error] {
	return func(yield func(*record.Record, error) bool) {
		next := max(b.from, b.BaseOffset)
		for r, err := range decoder.Records(*cmp.Or(b.inflated, &b.Batch)) {
			switch {
			case err != nil:
				yield(nil, &ReadError{Range{b.TopicPartition, min(next, b.LastOffset), min(b.to, b.LastOffset+1)}, err})
				return
			case r.Offset < b.from:
			case r.Offset >= b.to, !yield(r, nil):
				return
			default:
				next = r.Offset + 1
			}
		}
	}
}

// Record is a record and the batch that it came in.
type Record struct {
	record.Record
	Batch *Batch
}

// Clone returns a copy that outlives the iteration. Its batch has no Bytes.
func (r *Record) Clone() Record {
	batch := Batch{Batch: record.Batch{BatchHeader: r.Batch.BatchHeader}, TopicPartition: r.Batch.TopicPartition, Outcome: r.Batch.Outcome}
	return Record{Record: r.Record.Clone(), Batch: &batch}
}
