package producer

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"kwhere/kafka"
)

// verdict is what one attempt showed.
type verdict struct {
	offset   int64
	err      error
	doubtful bool // it may have been written in spite of err
	remedy   remedy
}

type remedy uint8

const (
	giveUp remedy = iota
	retry
	retryWithMetadata
	resequence
	split
)

// refusals are the errors that a broker gives before it appends anything. Any
// other may come after the append.
var refusals = map[*kerr.Error]remedy{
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

// judge reads a broker's answer for one partition.
func judge(where kafka.TopicPartition, acks Acks, code int16, offset int64, message string) verdict {
	kind := kerr.TypedErrorForCode(code)
	if kind == nil || kind == kerr.DuplicateSequenceNumber {
		return verdict{offset: max(offset, NoOffset)}
	}
	v := verdict{err: &kafka.Error{Code: code, Resource: "topic " + where.Topic, Operation: "Write", Message: message}}
	remedy, refused := refusals[kind]
	if !refused && kind.Retriable {
		remedy = retryWithMetadata
	}
	// A leader that is deposed while it waits for its followers says this too.
	v.remedy, v.doubtful = remedy, !refused && (kind != kerr.NotLeaderForPartition || acks == AcksAll)
	switch {
	case remedy == split:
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

// answer settles a request's batches, but for those that have expired meanwhile.
func (a *accumulator) answer(req *request, verdictFor func(*batch) verdict, now time.Time) {
	req.node.requests = slices.DeleteFunc(req.node.requests, func(other *request) bool { return other == req })
	for _, b := range req.batches {
		b.inFlight = false
		b.queue.inFlight--
		if b.ended.IsZero() {
			a.settle(b, verdictFor(b), now)
		}
	}
}

// disconnect settles all of n's requests, after its connection has gone.
func (a *accumulator) disconnect(n *node, err error, now time.Time) {
	n.connected, n.writing = false, false
	for len(n.requests) > 0 {
		lost := verdict{err: err, doubtful: n.requests[0].begun, remedy: retryWithMetadata}
		a.answer(n.requests[0], func(*batch) verdict { return lost }, now)
	}
}

func (a *accumulator) settle(b *batch, v verdict, now time.Time) {
	q := b.queue
	q.sequence.proven = v.err == nil
	if v.err == nil {
		status := StatusAcked
		if a.config.Acks == AcksNone {
			status = StatusSent
		}
		a.end(b, status, v.offset, nil, now)
		return
	}

	b.doubtful = b.doubtful || v.doubtful
	a.stale = a.stale || v.remedy == retryWithMetadata
	switch {
	case v.remedy == resequence:
		a.resequence(b, v.err, now)
	case v.remedy == split && b.records > 1:
		a.split(b, now)
	case v.remedy == giveUp, v.remedy == split:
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

// resequence handles a broker that will not take b's stamp.
func (a *accumulator) resequence(b *batch, err error, now time.Time) {
	q := b.queue
	switch {
	case b != q.batches[0]:
		// Only the echo of an earlier batch's failure, which costs b no retry.
	case b.doubtful:
		a.abandon(b, fmt.Errorf("%w: %w", errSequenceLost, err), now)
	case !q.sequence.broken:
		q.sequence.broken = true
		a.retry(b, err, now)
	}
}

// abandon ends b without an acknowledgement.
func (a *accumulator) abandon(b *batch, err error, now time.Time) {
	status := StatusFailed
	if b.doubtful || b.inFlight {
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
