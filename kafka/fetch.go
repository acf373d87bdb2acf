package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kwhere/kafka/internal/wire"
	"kwhere/kafka/record"
)

// fetchWait is how long a broker may hold a fetch for which it has nothing.
const fetchWait = 500 * time.Millisecond

// fetchPosition is how far a partition has been fetched, and what the replies so far have shown about it.
type fetchPosition struct {
	TopicPartition
	next, to     int64
	fromLogStart bool  // nothing is missed if the log starts above next
	answered     bool  // a reply has come, so the range is capped at the partition's end
	stable       int64 // the last stable offset, as last reported
	emptyReplies int   // empty replies in a row, each although a batch was due
	ahead        *markersAhead
	mark         epochMark

	expectedBytes int64 // of an offset, until a reply tells; 0 if the caller has no guess
	sizes
}

// sizes are what the last reply with batches showed of a partition. They are zero before it.
type sizes struct {
	bytesPerOffset int64 // rounded up
	batchBytes     int64 // of the largest batch, or of one that did not fit
}

const usualBatch, usualRecord = 16 << 10, 256

// fetchSize estimates how many bytes to ask for the offsets up to until, so that a short range does not cost a full fetch: one
// batch, plus those offsets at the size per offset seen so far and an eighth. With smallFetches, the first fetch asks for just
// the one batch, and later ones for 1,000 offsets at most.
func (p *fetchPosition) fetchSize(until int64, smallFetches bool, limit int) int {
	offsets := min(until-p.next, int64(limit))
	switch {
	case smallFetches && p.answered:
		offsets = min(offsets, 1000)
	case smallFetches:
		offsets = 0
	}
	bytes := p.batchBytes + offsets*p.bytesPerOffset*9/8
	if p.bytesPerOffset == 0 {
		bytes = max(p.batchBytes, usualBatch) + offsets*cmp.Or(max(p.expectedBytes, 0), usualRecord)
	}
	return int(min(bytes, int64(limit)))
}

// chunk is one partition's share of a fetch.
type chunk struct {
	fetchPosition
	from    int64
	until   int64 // where the offsets that this fetch is for end. Its batches may reach further
	asked   int
	batches []Batch
	skipped *ReadError // offsets after the batches
	err     error
	// replica is the broker to which the leader sent us, or nil.
	replica *int32
	// batchDue says that no earlier partition of the request got data. The broker must then send one batch of this
	// partition, whatever its size, if it has one ready.
	batchDue bool
}

// fetch is one Fetch request to one broker. It runs in its own goroutine, which also parses the reply.
type fetch struct {
	client *Client
	fetchTarget
	limit                             int
	follow, uncommitted, smallFetches bool
	exact                             bool
	unexplained                       bool // a partition that got nothing will be fetched again, so nothing more is asked
	chunks                            []chunk
	buffer                            []byte
	took                              time.Duration // from the request to its reply
}

// run sends the request and gives each chunk its batches or its error. Replies that do not say why a partition got
// nothing are explained afterwards, with further requests.
func (f *fetch) run(ctx context.Context) {
	if f.follow {
		f.markStarts(ctx)
	}
	sent := time.Now()
	parts, throttle, err := f.exchange(ctx)
	f.took = time.Since(sent)
	received := 0
	for _, part := range parts {
		received += len(part.RecordBatches)
	}
	f.markBatchDue(parts)
	var outOfRange, undelivered []*chunk
	for i := range f.chunks {
		c := &f.chunks[i]
		switch part := parts[c.TopicPartition]; {
		case err != nil:
			c.err = err
		case part == nil && throttle > 0:
			c.err = errThrottled
		case part == nil:
			c.err = fmt.Errorf("broker %d left %s out of its reply", f.broker, c.TopicPartition)
		case part.ErrorCode == kerr.OffsetOutOfRange.Code:
			outOfRange = append(outOfRange, c)
		case part.ErrorCode != 0:
			c.err = fetchError(part.ErrorCode, c.TopicPartition)
		case part.DivergingEpoch.EndOffset >= 0:
			c.diverge(part.DivergingEpoch)
		default:
			f.accept(ctx, c, part, received)
		}
		if errors.Is(c.err, ErrNotSent) || hasCode(c.err, kerr.UnknownServerError) {
			undelivered = append(undelivered, c)
		}
	}
	if f.unexplained {
		return
	}
	if len(undelivered) > 0 {
		f.explainUndelivered(ctx, undelivered, parts)
	}
	if len(outOfRange) > 0 {
		f.explainOutOfRange(ctx, outOfRange)
	}
}

func (f *fetch) exchange(ctx context.Context) (map[TopicPartition]*kmsg.FetchResponseTopicPartition, time.Duration, error) {
	broker, err := f.client.broker(ctx, f.broker)
	if err != nil {
		return nil, 0, err
	}
	reply, err := wire.DoInto[*kmsg.FetchResponse](ctx, f.client.pool, broker.Addr(), f.request(), &f.buffer)
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return nil, 0, finalError{err}
	case err != nil:
		return nil, 0, broker.wrapError(err)
	}
	parts := make(map[TopicPartition]*kmsg.FetchResponseTopicPartition, len(f.chunks))
	for _, t := range reply.Topics {
		for i := range t.Partitions {
			parts[TopicPartition{t.Topic, t.Partitions[i].Partition}] = &t.Partitions[i]
		}
	}
	throttle := time.Duration(reply.ThrottleMillis) * time.Millisecond
	return parts, throttle, codeError(reply.ErrorCode, "Read", fmt.Sprint("broker ", f.broker), nil)
}

func (f *fetch) request() *kmsg.FetchRequest {
	req := kmsg.NewPtrFetchRequest()
	req.MaxWaitMillis, req.MaxBytes = int32(fetchWait.Milliseconds()), int32(f.limit)
	if f.follow {
		req.MinBytes = 1
	}
	if f.committed {
		req.IsolationLevel = 1
	}
	topicIndex := map[string]int{}
	for i := range f.chunks {
		c := &f.chunks[i]
		t, seen := topicIndex[c.Topic]
		if !seen {
			t = len(req.Topics)
			topicIndex[c.Topic] = t
			req.Topics = append(req.Topics, kmsg.NewFetchRequestTopic())
			req.Topics[t].Topic = c.Topic
		}
		c.asked = c.fetchSize(min(c.until, c.to), f.smallFetches, f.limit)
		partition := kmsg.NewFetchRequestTopicPartition()
		partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = c.Partition, c.next, int32(c.asked)
		if c.marked() {
			partition.LastFetchedEpoch = c.mark.epoch
		}
		req.Topics[t].Partitions = append(req.Topics[t].Partitions, partition)
	}
	return req
}

// fetchError marks an error as final only if its cause is known to last. UNKNOWN_SERVER_ERROR is retried: it is how a
// broker reports a single failure of its remote store.
func fetchError(code int16, which TopicPartition) error {
	switch kerr.TypedErrorForCode(code) {
	case kerr.TopicAuthorizationFailed:
		return finalError{codeError(code, "Read", "topic "+which.Topic, nil)}
	case kerr.CorruptMessage, kerr.UnsupportedCompressionType, kerr.UnsupportedVersion, kerr.InvalidTopicException:
		return finalError{codeError(code, "Read", "partition "+which.String(), nil)}
	}
	return codeError(code, "Read", "partition "+which.String(), nil)
}

// accept processes one partition of a reply. received is the number of record bytes in the whole reply.
func (f *fetch) accept(ctx context.Context, c *chunk, part *kmsg.FetchResponseTopicPartition, received int) {
	if !c.answered && !f.follow && !f.exact {
		c.to = min(c.to, readableEnd(part, !f.uncommitted))
	}
	c.answered, c.stable = true, max(c.stable, part.LastStableOffset)

	damage := c.splitBatches(part.RecordBatches)
	if len(c.batches) == 0 && damage == nil {
		f.acceptEmpty(c, part, received)
		return
	}
	framed := len(c.batches)
	if f.committed {
		setStableOutcomes(c.batches, part.AbortedTransactions)
	} else {
		c.err = f.setUnstableOutcomes(ctx, c, part)
	}
	c.advance()
	if damage != nil && len(c.batches) == framed {
		c.skip(damage)
	}
}

// readableEnd is the offset up to which a broker serves a fetch of that isolation level.
func readableEnd(part *kmsg.FetchResponseTopicPartition, committed bool) int64 {
	if committed && part.LastStableOffset >= 0 {
		return min(part.HighWatermark, part.LastStableOffset)
	}
	return part.HighWatermark
}

// splitBatches parses data into batches, and stops at the first damaged one. A truncated last batch is normal: the
// broker cuts the data at the requested size.
func (c *chunk) splitBatches(data []byte) (damage *ReadError) {
	for next := c.next; len(data) > 0 && next < c.to; {
		batch, err := record.ParseBatch(data)
		if len(c.batches) == 0 && err == nil {
			c.batchBytes = 0 // or one large batch would swell every later fetch
		}
		c.batchBytes = max(c.batchBytes, int64(batch.Size))
		switch {
		case errors.Is(err, record.ErrTruncated):
			return nil
		case errors.Is(err, record.ErrPadding) && len(data) < record.HeaderSize:
			return nil // cut within the zeros that lead a base offset; only files are padded
		case err != nil && batch.Size > 0 && batch.LastOffset >= next && batch.LastOffset < c.to:
			return &ReadError{Range{c.TopicPartition, next, batch.LastOffset + 1}, err}
		case err != nil:
			return &ReadError{Range{c.TopicPartition, next, c.to}, err}
		case batch.LastOffset >= next:
			c.batches = append(c.batches, Batch{Batch: batch, TopicPartition: c.TopicPartition, from: c.from, to: c.to})
			next = batch.LastOffset + 1
		}
		data = data[batch.Size:]
	}
	return nil
}

// advance moves the position past the chunk's batches, and updates the size per offset that fetchSize uses.
func (c *chunk) advance() {
	if len(c.batches) == 0 {
		return
	}
	first, last, bytes := &c.batches[0], &c.batches[len(c.batches)-1], 0
	for i := range c.batches {
		bytes += c.batches[i].Size
	}
	c.next, c.emptyReplies, c.fromLogStart = last.LastOffset+1, 0, false
	c.mark = epochMark{below: c.next, epoch: last.LeaderEpoch, exact: true}
	c.bytesPerOffset = int64(bytes)/(c.next-min(max(first.BaseOffset, 0), c.from)) + 1
	if last.BaseOffset >= c.to { // compaction took the rest of the range
		c.batches = c.batches[:len(c.batches)-1]
	}
}

func (c *chunk) skip(gap *ReadError) {
	c.skipped, c.next = gap, gap.To
}
