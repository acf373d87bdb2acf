package producer

import (
	"context"
	"errors"
	"fmt"
	"time"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// Record is a message to send. In Key, Value and a header's Value, nil is
// Kafka's null and differs from empty.
type Record struct {
	Topic string
	// Partition, if set, overrides the partitioner.
	Partition *int32
	Key       []byte
	Value     []byte
	Headers   []record.Header
	// Timestamp is the time of sending if it is zero.
	Timestamp time.Time
	// Tag is the caller's own. It comes back in the record's [Result].
	Tag uint64
}

func (r *Record) stored(now time.Time) (record.Record, error) {
	if !r.Timestamp.IsZero() {
		now = r.Timestamp
	}
	stored := record.Record{Timestamp: now.UnixMilli(), Key: r.Key, Value: r.Value, Headers: r.Headers}
	if stored.Timestamp < 0 {
		return stored, fmt.Errorf("the timestamp %d is before 1970, which Kafka does not allow", stored.Timestamp)
	}
	return stored, nil
}

// Route is where a record would go.
type Route struct {
	Choice partitioner.Choice
	// Leader is [kafka.NoBroker] if the partition has none.
	Leader int32
	// Partitions counts all of the topic's.
	Partitions int
}

// Preview returns where Send would put r at this moment, even where the
// partitioner chooses at random, or the error that Send would give. It changes nothing
// and does not wait: for a topic that neither Send nor [Producer.Refresh] has
// looked up, it returns [ErrNotLoaded].
func (p *Producer) Preview(r Record) (Route, error) {
	stored, err := r.stored(time.Now())
	if err != nil {
		return Route{}, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	t, bound := p.acc.topics[r.Topic], record.UpperBound(&stored)
	if err := errors.Join(p.acc.config.checkSize(bound), t.checkPartition(r.Partition)); err != nil {
		return Route{}, err
	}
	at := p.acc.place(t, r.Partition, &stored)
	return Route{Choice: at.choice, Leader: at.queue.leader, Partitions: t.layout.Partitions}, nil
}

// Send routes r and copies it into a batch; its [Result] comes later. After an
// error, r was not accepted and has no result.
//
// Send waits, for max.block.ms in all, only if the topic's partitions are not
// known yet or there is no memory for a new batch. A topic that is missing or
// denied, a partition out of range and a record that is too large fail at once.
func (p *Producer) Send(ctx context.Context, r Record) (partitioner.Choice, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	choice, err := p.trySend(&r, nil)
	if err != nil {
		return p.sendBlocking(ctx, &r, err)
	}
	return choice, nil
}

var errChanging = errors.New("the settings are being changed, and the flush before that has not finished")

// trySend accepts r if that needs no waiting. ticket identifies the caller among the waiters for memory, or is nil.
func (p *Producer) trySend(r *Record, ticket *int) (none partitioner.Choice, _ error) {
	a, now := p.acc, time.Now()
	stored, err := r.stored(now)
	switch {
	case err != nil:
		return none, err
	case p.closed:
		return none, ErrClosed
	case p.changing:
		return none, errChanging
	}
	if err := a.config.checkSize(record.UpperBound(&stored)); err != nil {
		return none, err
	}
	t := a.topics[r.Topic]
	if err := t.checkPartition(r.Partition); err != nil {
		return none, err
	}
	at := a.place(t, r.Partition, &stored)
	if !at.fits && (len(p.waiters) > 0 && p.waiters[0] != ticket || a.bufferSize(at.queue, &stored) > a.pool.available()) {
		return none, ErrBufferFull
	}
	if a.add(&at, &stored, r.Tag, now) {
		signal(p.wake)
		p.compress(at.overflowed)
	}
	return at.choice, nil
}

// compress seals a batch that has just closed, so that queued batches stay within their leases.
func (p *Producer) compress(b *batch) {
	if b == nil || b.content.codec == record.NoCompression || b.sealing || b.attempts > 0 || b.sealed > 0 {
		return
	}
	b.sealing = true
	p.mu.Unlock()
	_, err := b.content.seal()
	p.mu.Lock()
	b.sealing = false
	if err == nil {
		b.noteSealed()
	}
}
