package producer

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

// Java's estimate of the compression ratio falls slowly, rises fast, and is padded.
const (
	ratioFall, ratioRise, ratioPadding = 0.005, 0.05, 1.05
	// minRatio bounds the raw bytes that an open batch holds beyond its lease.
	minRatio = 1.0 / 16
)

// batch is one record batch from its first record to its end. The producer's
// lock guards all but its content, which stops changing once it is closed.
type batch struct {
	id      uint64 // in order of creation; the pieces of a split batch share one
	queue   *queue
	created time.Time
	lease   lease
	limit   int
	ratio   float32
	content content
	records int
	raw     int          // bytes of uncompressed records
	sealed  int          // the final size, once known
	infos   []recordInfo // one for each record, if results are wanted

	closed       bool // to further records
	sealing      bool // by Send
	inFlight     bool
	reason       Reason
	stamp        stamp
	attempts     int
	failures     int // the attempts that count against retries
	retryAt      time.Time
	err          error // of the last failure
	maybeWritten bool  // some attempt may have written it

	ended  time.Time
	result BatchResult
}

// recordInfo is what a record's [Result] needs.
type recordInfo struct {
	tag    uint64
	after  time.Duration // how long after the batch's creation it was accepted
	choice partitioner.Choice
}

// content is a batch's bytes. It is sealed outside the producer's lock, since compression is slow.
type content struct {
	codec   record.Codec
	builder *record.Builder
	leased  []byte // the leased buffer
	once    sync.Once
	data    []byte
	err     error
}

func (c *content) seal() ([]byte, error) {
	c.once.Do(func() {
		c.data, c.err = c.builder.Finish(c.codec)
		if cap(c.data) > cap(c.leased) {
			c.data = append(c.leased, c.data...) // lets go of the larger, uncompressed form
		}
		c.builder = nil
	})
	return c.data, c.err
}

func (b *batch) start(codec record.Codec, buffer []byte) {
	b.content = content{codec: codec, builder: record.NewBuilder(buffer), leased: buffer}
}

// size is exact, except that it is Java's estimate until a compressed batch is sealed.
func (b *batch) size() int {
	switch {
	case b.sealed > 0:
		return b.sealed
	case b.content.codec == record.NoCompression:
		return record.HeaderSize + b.raw
	}
	return record.HeaderSize + int(float32(b.raw)*b.ratio*ratioPadding)
}

func (b *batch) full() bool { return b.closed || b.size() >= b.limit }

// open and fits are false for no batch.
func (b *batch) open() bool { return b != nil && !b.full() }

func (b *batch) fits(r *record.Record) bool {
	return b.open() && b.size()+b.content.builder.SizeOf(r) <= b.limit
}

func (b *batch) add(r *record.Record) {
	b.content.builder.Append(r)
	b.records++
	b.raw = b.content.builder.Size() - record.HeaderSize
}

// noteSealed takes in b's final size, and learns the topic's ratio from it.
func (b *batch) noteSealed() {
	if b.sealed > 0 {
		return
	}
	b.sealed = len(b.content.data)
	t, seen := b.queue.topic, float32(b.sealed-record.HeaderSize)/float32(b.raw)
	if seen > t.ratio {
		t.ratio = max(t.ratio+ratioRise, seen)
	} else {
		t.ratio = max(t.ratio-ratioFall, seen, minRatio)
	}
}

// split replaces b, which the broker found too large, by pieces of at most
// batch.size and at most half its size, so that splitting comes to an end.
// They keep b's sequences and its age, and the last keeps its lease.
func (a *accumulator) split(b *batch, now time.Time) {
	pieces, err := b.cut(min(a.config.BatchSize, record.HeaderSize+b.raw/2))
	if err != nil {
		a.abandon(b, fmt.Errorf("%w, and its batch cannot be split: %w", ErrTooLarge, err), now)
		return
	}
	pieces[len(pieces)-1].lease = lease{size: b.lease.size}
	q := b.queue
	q.topic.ratio = max(q.topic.ratio, 1)
	at := slices.Index(q.batches, b)
	q.batches = slices.Replace(q.batches, at, at+1, pieces...)
}

func (b *batch) cut(limit int) ([]*batch, error) {
	whole, err := record.ParseBatch(b.content.data)
	if err != nil {
		return nil, err
	}
	var pieces []*batch
	var piece *batch
	done := 0
	for r, err := range new(record.Decoder).Records(whole) {
		if err != nil {
			return nil, err
		}
		if piece == nil || record.HeaderSize+piece.raw+piece.content.builder.SizeOf(r) > limit {
			piece = &batch{
				id: b.id, queue: b.queue, created: b.created, limit: max(limit, record.UpperBound(r)), ratio: 1, closed: true,
				reason: ReasonSplit, stamp: b.stamp.plus(done), attempts: b.attempts, failures: b.failures, maybeWritten: b.maybeWritten,
			}
			piece.start(b.content.codec, nil)
			pieces = append(pieces, piece)
		}
		piece.add(r)
		done++
		if b.infos != nil {
			piece.infos = b.infos[done-piece.records : done]
		}
	}
	return pieces, nil
}
