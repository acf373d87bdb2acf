package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka"
)

// attemptResult is the result of sending one batch once.
type attemptResult struct {
	offset       int64
	err          error
	maybeWritten bool // it may have been written in spite of err
	recovery     recovery
}

type recovery uint8

const (
	giveUp recovery = iota
	retry
	retryWithMetadata
	resequence
	split
)

// errorsBeforeAppend are the errors that a broker gives before it appends anything. Any
// other may come after the append.
var errorsBeforeAppend = map[*kerr.Error]recovery{
	kerr.NotEnoughReplicas:           retry,
	kerr.LeaderNotAvailable:          retryWithMetadata,
	kerr.UnknownTopicOrPartition:     retryWithMetadata,
	kerr.OutOfOrderSequenceNumber:    resequence,
	kerr.UnknownProducerID:           resequence,
	kerr.InvalidProducerEpoch:        resequence,
	kerr.MessageTooLarge:             split,
	kerr.RecordListTooLarge:          split,
	kerr.CorruptMessage:              giveUp, // an old broker's word for an invalid record
	kerr.InvalidRecord:               giveUp,
	kerr.InvalidTimestamp:            giveUp,
	kerr.InvalidTopicException:       giveUp,
	kerr.InvalidRequiredAcks:         giveUp,
	kerr.TopicAuthorizationFailed:    giveUp,
	kerr.ClusterAuthorizationFailed:  giveUp,
	kerr.UnsupportedCompressionType:  giveUp,
	kerr.UnsupportedForMessageFormat: giveUp,
}

// classifyResponse decides, from a partition's error code, whether the batch may have been written and how to recover.
func classifyResponse(where kafka.TopicPartition, acks Acks, code int16, offset int64, message string) attemptResult {
	kind := kerr.TypedErrorForCode(code)
	if kind == nil || kind == kerr.DuplicateSequenceNumber {
		return attemptResult{offset: max(offset, NoOffset)}
	}
	v := attemptResult{err: &kafka.Error{Code: code, Resource: "topic " + where.Topic, Operation: "Write", Message: message}}
	recovery, refused := errorsBeforeAppend[kind]
	if !refused && kind.Retriable {
		recovery = retryWithMetadata
	}
	// Under acks=all, NOT_LEADER can also come after the append, if the leader changes while it waits for its
	// followers.
	v.recovery, v.maybeWritten = recovery, !refused && (kind != kerr.NotLeaderForPartition || acks == AcksAll)
	switch {
	case recovery == split:
		v.err = fmt.Errorf("%w for the topic's max.message.bytes or segment.bytes: %w", ErrTooLarge, v.err)
	case kind == kerr.ClusterAuthorizationFailed:
		v.err = idempotenceDenied(code)
	}
	return v
}

func idempotenceDenied(code int16) error {
	denied := &kafka.Error{Code: code, Resource: "the cluster", Operation: "IdempotentWrite"}
	return fmt.Errorf("%w, or from Kafka 2.8 Write on a topic; enable.idempotence=false does without", denied)
}

var errNoAnswer = errors.New("the broker's reply left this partition out")

// completeRequest settles a request's batches, except those that have expired meanwhile.
func (a *accumulator) completeRequest(req *request, resultFor func(*batch) attemptResult, now time.Time) {
	req.node.requests = slices.DeleteFunc(req.node.requests, func(other *request) bool { return other == req })
	for _, b := range req.batches {
		b.inFlight = false
		b.queue.inFlight--
		if b.ended.IsZero() {
			a.settle(b, resultFor(b), now)
		}
	}
}

// disconnect settles all of n's requests, after its connection has gone.
func (a *accumulator) disconnect(n *node, err error, now time.Time) {
	n.connected, n.writing = false, false
	for len(n.requests) > 0 {
		lost := attemptResult{err: err, maybeWritten: n.requests[0].begun, recovery: retryWithMetadata}
		a.completeRequest(n.requests[0], func(*batch) attemptResult { return lost }, now)
	}
}

// settle ends b after a successful attempt. After a failed one it retries, splits or abandons b, as the result says.
func (a *accumulator) settle(b *batch, v attemptResult, now time.Time) {
	q := b.queue
	q.sequence.acknowledged = v.err == nil
	if v.err == nil {
		status := StatusAcked
		if a.config.Acks == AcksNone {
			status = StatusSent
		}
		a.end(b, status, v.offset, nil, now)
		return
	}

	b.maybeWritten = b.maybeWritten || v.maybeWritten
	a.metadataStale = a.metadataStale || v.recovery == retryWithMetadata
	switch {
	case v.recovery == resequence:
		a.resequence(b, v.err, now)
	case v.recovery == split && b.records > 1:
		a.split(b, now)
	case v.recovery == giveUp, v.recovery == split:
		a.abandon(b, v.err, now)
	default:
		a.retry(b, v.err, now)
	}
}

// retry leaves b where it is in its queue, to go again after a backoff.
func (a *accumulator) retry(b *batch, err error, now time.Time) {
	b.failures++
	if b.failures > a.config.Retries {
		a.abandon(b, fmt.Errorf("no retries are left (retries=%d): %w", a.config.Retries, err), now)
		return
	}
	b.err, b.retryAt = err, now.Add(a.config.backoff(b.failures))
}

// resequence handles a broker's rejection of b's sequence or producer id. The partition starts again in a new epoch,
// and b is sent again only if it was surely not written.
func (a *accumulator) resequence(b *batch, err error, now time.Time) {
	q := b.queue
	switch {
	case b != q.batches[0]:
		// An earlier batch's failure caused this one, so it does not count against b's retries.
	case b.maybeWritten:
		a.abandon(b, fmt.Errorf("%w: %w", errSequenceLost, err), now)
	case !q.sequence.broken:
		q.sequence.broken = true
		a.retry(b, err, now)
	}
}

// abandon ends b without an acknowledgement.
func (a *accumulator) abandon(b *batch, err error, now time.Time) {
	status := StatusFailed
	if b.maybeWritten || b.inFlight {
		status = StatusUnknown
	}
	if b.stamp.valid {
		b.queue.sequence.broken = true
	}
	a.end(b, status, NoOffset, err, now)
}

// abandonWaiting ends the batches of q that are not in flight.
func (a *accumulator) abandonWaiting(q *queue, err error, now time.Time) {
	for b := q.next(); b != nil; b = q.next() {
		a.abandon(b, err, now)
	}
}

// end is the one way out of a queue.
func (a *accumulator) end(b *batch, status Status, offset int64, err error, now time.Time) {
	q := b.queue
	b.ended = now
	b.result = BatchResult{
		Topic: q.Topic, Partition: q.Partition, BaseOffset: offset, Records: b.records, Bytes: b.size(),
		Attempts: b.attempts, Status: status, Reason: b.reason, Err: err,
	}
	if b.inFlight || b.sealing {
		b.lease.buffer = nil // another goroutine may still be reading it
	}
	q.remove(b)
	q.totals.end(status, b.records)
	a.totals.end(status, b.records)
	a.unreported = append(a.unreported, b)
}

// abandonAll ends every batch, once the network has stopped.
func (a *accumulator) abandonAll(err error, now time.Time) {
	for _, q := range a.active {
		for len(q.batches) > 0 {
			a.abandonStuck(q.batches[0], err, now)
		}
	}
	for _, n := range a.nodeList {
		a.disconnect(n, err, now)
	}
}

// abandonStuck ends b with err, and says what b was waiting for.
func (a *accumulator) abandonStuck(b *batch, err error, now time.Time) {
	state, cause := a.state(b, now)
	err = fmt.Errorf("%w with the batch %s", err, state)
	if cause != nil {
		err = fmt.Errorf("%w: %w", err, cause)
	}
	a.abandon(b, err, now)
}
