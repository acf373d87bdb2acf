package producer

import (
	"errors"
	"time"

	"kwhere/kafka/partitioner"
)

// Errors to test for with [errors.Is], beside those of package kafka.
var (
	ErrClosed      = errors.New("the producer was closed")
	ErrTooLarge    = errors.New("the record is too large")
	ErrNoPartition = errors.New("no such partition")
	ErrBufferFull  = errors.New("buffer.memory is used up")
	ErrExpired     = errors.New("delivery.timeout.ms passed")
	// ErrNotLoaded is [Producer.Preview]'s answer before [Producer.Refresh] has found the topic.
	ErrNotLoaded = errors.New("the topic's partitions are not known yet")
)

// NoOffset stands where the broker has not returned an offset.
const NoOffset int64 = -1

// Status is how a record ended.
type Status uint8

// The statuses. A record that any attempt may have written is never Failed.
const (
	StatusAcked   Status = iota + 1 // the broker confirmed it
	StatusSent                      // written to the socket under acks=0, which nothing confirms
	StatusFailed                    // surely not written
	StatusUnknown                   // may have been written
)

func (s Status) String() string {
	return [...]string{"queued", "acked", "sent", "failed", "unknown"}[s]
}

// Reason is why a batch left the accumulator. The zero value means that it has not.
type Reason uint8

// The reasons.
const (
	ReasonFull   Reason = iota + 1 // it was full, or the next record did not fit
	ReasonLinger                   // linger.ms was over
	ReasonMemory                   // a send was waiting for memory
	ReasonFlush                    // a flush, a change of settings, or Close
	ReasonAlong                    // a request was leaving for its broker anyway
	ReasonSplit                    // it is a piece of a batch that the broker found too large
)

// String is one word, for scripts.
func (r Reason) String() string {
	return [...]string{"unsent", "full", "linger", "memory", "flush", "along", "split"}[r]
}

// Result is how one record ended.
type Result struct {
	// Tag is the record's [Record.Tag].
	Tag   uint64
	Topic string
	// Choice holds the partition, and how it was chosen.
	Choice partitioner.Choice
	// Offset may be [NoOffset], unless Status is [StatusAcked]; and even then, rarely, for a recognised duplicate.
	Offset int64
	// Latency runs from the record's acceptance to its end.
	Latency time.Duration
	Status  Status
	Reason  Reason
	// Err is set for [StatusFailed] and [StatusUnknown].
	Err error
}

// BatchResult is how one batch, and so each of its records, ended.
type BatchResult struct {
	Topic      string
	Partition  int32
	BaseOffset int64
	Records    int
	// Bytes is the size on the wire, header included. It is an estimate for a
	// compressed batch that was never sent.
	Bytes    int
	Attempts int
	Status   Status
	Reason   Reason
	Err      error
}

// Hooks receive results, on one goroutine, in the order in which batches end.
// A batch keeps its memory until they return, so a slow hook slows Send.
// A hook may call Snapshot and Preview, but nothing that waits.
type Hooks struct {
	// Record, if set, is called once for each accepted record.
	Record func(Result)
	// Batch, if set, is called once for each batch, after its records.
	Batch func(BatchResult)
}

func (h Hooks) report(b *batch) {
	end := b.result
	for i, note := range b.infos {
		offset := end.BaseOffset
		if offset != NoOffset {
			offset += int64(i)
		}
		h.Record(Result{
			Tag: note.tag, Topic: end.Topic, Choice: note.choice, Offset: offset,
			Latency: b.ended.Sub(b.created) - note.after, Status: end.Status, Reason: end.Reason, Err: end.Err,
		})
	}
	if h.Batch != nil {
		h.Batch(end)
	}
}

// Totals counts accepted records by status.
type Totals struct {
	// Queued records have not ended: they wait, or are in flight.
	Queued                       int64
	Acked, Sent, Failed, Unknown int64
}

// Accepted counts them all.
func (t Totals) Accepted() int64 { return t.Queued + t.Acked + t.Sent + t.Failed + t.Unknown }

func (t *Totals) end(status Status, records int) {
	t.Queued -= int64(records)
	counters := [...]*int64{StatusAcked: &t.Acked, StatusSent: &t.Sent, StatusFailed: &t.Failed, StatusUnknown: &t.Unknown}
	*counters[status] += int64(records)
}
