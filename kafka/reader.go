package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"kwhere/kafka/record"
)

// Bounds of a [Range] that need no lookup.
const (
	// FromStart is the oldest record that a partition still keeps.
	FromStart int64 = -1
	// NoEnd is past every offset.
	NoEnd int64 = math.MaxInt64
)

// Range is the offsets of a partition from From up to, and not including, To.
type Range struct {
	TopicPartition
	From, To int64
}

// ReadOptions say what a [Reader] yields. The zero value reads committed
// data, and no further than each partition reaches when it is first fetched.
type ReadOptions struct {
	// Uncommitted adds the batches of aborted and open transactions, and reads
	// past the last stable offset.
	Uncommitted bool
	// Markers adds the control batches that end transactions.
	Markers bool
	// Follow waits for offsets that are not written yet, and never gives up on a broker.
	Follow bool
	// Exact says that each range's To is known to exist. A partition that ends
	// below it, as a new leader's does at first, is waited for and then reported.
	Exact bool
	// NewPartitions also follows, from their start, a topic's partitions above the highest
	// that has a range, such as those it gains. An empty range counts, and reads nothing.
	NewPartitions bool
	// TopicIDs are the ids that topics had when the ranges were looked up, by name. A topic
	// that has another by the time it is read fails with [ErrRecreated].
	TopicIDs map[string]string
	// Patience is how long a failing partition is retried before it is given up; by default the client's timeout.
	Patience time.Duration
	// Memory is about how many bytes of replies to hold, 16 MiB by default. A broker gets 1 MiB at least.
	Memory int
	// BytesPerOffset, if set, is about what an offset takes in the log. It sizes each partition's first fetch, which
	// would otherwise reach far past a range of small records.
	BytesPerOffset int64
	// Cache, if set, keeps what is fetched for later readers, and spares this one what earlier ones have fetched.
	// It is used only with Exact, and without Follow.
	Cache *Cache
	// InflateAhead decompresses batches on other cores before they are yielded.
	// It suits a reader that wants the records of every batch.
	InflateAhead bool
	// Waiting, if set, is called from the loop before it waits for brokers: the
	// time to flush. Its argument says why a partition is being retried, or is nil.
	Waiting func(trouble error)
}

// Reader reads ranges of partitions. It joins no group and commits nothing.
//
// Each broker is sent one Fetch for all its partitions, and the next while
// the reply to the last is being yielded. As far as [ReadOptions.Memory] allows, a long range
// is also fetched in several parts at once. A partition's batches come in order.
type Reader struct {
	client    *Client
	options   ReadOptions
	cursors   []*cursor // those still being read
	requested []*cursor // one for each range
	// smallFetches asks for about one batch at a time.
	smallFetches bool
	maxFetch     int // the bytes of a reply

	offsets, bytes atomic.Int64
}

// NewReader returns a reader for one iteration. A partition may have only one range.
func (c *Client) NewReader(ranges []Range, options ReadOptions) *Reader {
	options.Patience = cmp.Or(options.Patience, c.pool.Timeout())
	options.Memory = cmp.Or(options.Memory, 16<<20)
	if !options.Exact || options.Follow {
		options.Cache = nil
	}
	r := &Reader{client: c, options: options, maxFetch: maxFetchBytes}
	for _, which := range ranges {
		c := newCursor(which)
		c.expectedBytes = options.BytesPerOffset
		r.cursors = append(r.cursors, c)
	}
	r.requested = slices.Clone(r.cursors)
	return r
}

// Passed returns, for each range, the part of it that the iteration has left behind: each of
// its offsets was yielded, is known to hold nothing to yield, or was named in a [*ReadError].
// Only the body of the loop, or what follows it, may call it.
func (r *Reader) Passed() []Range {
	passed := make([]Range, len(r.requested))
	for i, c := range r.requested {
		passed[i] = c.passed
	}
	return passed
}

// Progress returns how many offsets, and bytes as stored, have been passed. Any goroutine may call it.
func (r *Reader) Progress() (offsets, bytes int64) { return r.offsets.Load(), r.bytes.Load() }

// Drop stops reading a partition. Only the body of the loop may call it.
func (r *Reader) Drop(which TopicPartition) {
	for _, c := range r.cursors {
		if c.TopicPartition == which {
			c.dropped = true
		}
	}
}

// Batches yields the batches that overlap the ranges, with their CRC checked.
// A batch's bytes are reused after the step that it was yielded in.
//
// A [*ReadError] names offsets that could not be read, and the iteration goes
// on. The only other error is the context's, which comes last.
func (r *Reader) Batches(ctx context.Context) iter.Seq2[*Batch, error] {
	return func(yield func(*Batch, error) bool) { newReadLoop(r, yield).run(ctx) }
}

// Records yields the records within the ranges, and errors as [Reader.Batches]
// does. A record and its bytes are reused: see [Record.Clone].
func (r *Reader) Records(ctx context.Context) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		var decoder record.Decoder
		var current Record
		for batch, err := range r.Batches(ctx) {
			if err != nil {
				if !yield(nil, err) {
					return
				}
				continue
			}
			for found, err := range batch.Records(&decoder) {
				if err != nil {
					if !yield(nil, err) {
						return
					}
					break
				}
				current = Record{Record: *found, Batch: batch}
				if !yield(&current, nil) {
					return
				}
			}
		}
	}
}

// FirstRecords returns each partition's first record at or after an offset,
// in small fetches. A partition that has none up to its end is left out. An
// offset below the log start counts as the log start.
func (c *Client) FirstRecords(ctx context.Context, from Offsets, options ReadOptions) (map[TopicPartition]Record, error) {
	var ranges []Range
	for which, offset := range from {
		ranges = append(ranges, Range{which, offset, NoEnd})
	}
	first, _, err := c.FirstOf(ctx, ranges, options)
	if partial, ok := errors.AsType[*PartialError](err); ok {
		err = Partial(slices.DeleteFunc(partial.Failures, func(err error) bool { return errors.Is(err, ErrExpired) })...)
	}
	return first, err
}

// Causes of a [*ReadError]. A deleted topic matches [ErrNotFound].
var (
	ErrExpired   = errors.New("retention or a purge deleted them first")
	ErrRecreated = errors.New("the topic was deleted and created again")
	ErrCutBack   = errors.New("an unclean leader election lost records, or the topic was created again")
	ErrRemote    = errors.New("the records are in remote storage")
	ErrNotSent   = errors.New("the broker has these offsets, but its replies are empty")
)

// ReadError names offsets that a [Reader] has passed over.
type ReadError struct {
	Range
	Err error
}

func (e *ReadError) Error() string {
	switch {
	case e.From <= 0 && e.To == NoEnd:
		return fmt.Sprintf("%s was not read: %v", e.TopicPartition, e.Err)
	case e.To == NoEnd:
		return fmt.Sprintf("%s was not read from offset %d on: %v", e.TopicPartition, e.From, e.Err)
	}
	return fmt.Sprintf("offsets %d to %d of %s were not read: %v", max(e.From, 0), e.To-1, e.TopicPartition, e.Err)
}

func (e *ReadError) Unwrap() error { return e.Err }
