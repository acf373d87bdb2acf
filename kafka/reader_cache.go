package kafka

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"

	"kwhere/kafka/record"
)

// staleAfter is how many readers must have done without a batch before it makes room for another. A cache that is too
// small for each reader's share thus keeps a part, where one that always made room would keep nothing until it is needed.
const staleAfter = 16

// Cache holds fetched batches for a series of readers whose ranges lie close together, as in paging. It does not notice
// a log that has been cut back or compacted since: whoever keeps it must check that, or keep it only briefly.
// It is safe for concurrent use.
type Cache struct {
	mu             sync.Mutex
	room           int
	readers, swept int
	partitions     map[TopicPartition]*cachedPartition
}

type cachedPartition struct {
	sizes
	batches []cachedBatch // in the order of offsets
}

type cachedBatch struct {
	record.Batch
	outcome record.Outcome
	from    int64 // no other batch lies between this offset and it
	usedBy  int   // the last reader
}

func (b *cachedBatch) weight() int { return b.Size + 192 }

// NewCache returns a cache of about so many bytes.
func NewCache(size int) *Cache {
	return &Cache{room: size, partitions: map[TopicPartition]*cachedPartition{}}
}

// begin tells a new reader's cursors what sizes to expect. Like the other methods, it does nothing on a nil cache.
func (k *Cache) begin(cursors []*cursor) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.readers++
	for _, c := range cursors {
		if p := k.partitions[c.TopicPartition]; p != nil {
			c.sizes = p.sizes
		}
	}
}

// search finds the first batch that ends at or after an offset.
func (p *cachedPartition) search(offset int64) (index int, endsThere bool) {
	return slices.BinarySearchFunc(p.batches, offset, func(b cachedBatch, offset int64) int { return cmp.Compare(b.LastOffset, offset) })
}

// missingUntil returns the first offset, from the cursor's on, that the cache holds.
func (k *Cache) missingUntil(c *cursor) int64 {
	if k == nil {
		return NoEnd
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if p := k.partitions[c.TopicPartition]; p != nil {
		if i, _ := p.search(c.next); i < len(p.batches) {
			return max(p.batches[i].from, c.next)
		}
	}
	return NoEnd
}

func (k *Cache) has(c *cursor) bool { return k.missingUntil(c) == c.next }

// take returns what the cache holds from the cursor's position on, as if it had been fetched.
func (k *Cache) take(c *cursor) chunk {
	k.mu.Lock()
	defer k.mu.Unlock()
	got, p := chunk{fetchPosition: c.fetchPosition, from: c.next}, k.partitions[c.TopicPartition]
	i, _ := p.search(c.next)
	for next := c.next; i < len(p.batches) && p.batches[i].from <= next && next < c.to; i++ {
		b := &p.batches[i]
		got.batches = append(got.batches,
			Batch{Batch: b.Batch, TopicPartition: c.TopicPartition, Outcome: b.outcome, from: c.next, to: c.to})
		b.usedBy, next = k.readers, b.LastOffset+1
	}
	got.advance()
	return got
}

// keep copies a chunk's batches, but for those whose transaction is still open.
func (k *Cache) keep(got *chunk) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	p := k.partitions[got.TopicPartition]
	if p == nil {
		p = new(cachedPartition)
		k.partitions[got.TopicPartition] = p
	}
	p.sizes = got.sizes
	from := got.from
	for i := range got.batches {
		b := &got.batches[i]
		kept := cachedBatch{Batch: b.Batch, outcome: b.Outcome, from: from, usedBy: k.readers}
		if b.BaseOffset >= 0 {
			kept.from = min(from, b.BaseOffset)
		}
		from = b.LastOffset + 1
		if at, known := p.search(b.LastOffset); known {
			p.batches[at].from = min(p.batches[at].from, kept.from)
		} else if b.Outcome != record.StillOpen && k.reserve(kept.weight()) {
			kept.Bytes = bytes.Clone(b.Bytes)
			at, _ = p.search(b.LastOffset) // making room may have moved it
			p.batches = slices.Insert(p.batches, at, kept)
		}
	}
}

func (k *Cache) reserve(weight int) bool {
	if weight > k.room && k.swept < k.readers {
		k.swept = k.readers
		for _, p := range k.partitions {
			p.batches = slices.DeleteFunc(p.batches, func(b cachedBatch) bool {
				stale := b.usedBy < k.readers-staleAfter
				if stale {
					k.room += b.weight()
				}
				return stale
			})
		}
	}
	if weight > k.room {
		return false
	}
	k.room -= weight
	return true
}

// deliverCached moves each cursor past what the cache holds.
func (l *readLoop) deliverCached(ctx context.Context) {
	if l.options.Cache == nil {
		return
	}
	for _, c := range l.cursors {
		if !c.busy && !c.finished() && l.options.Cache.has(c) && !l.interrupted(ctx) {
			got := l.options.Cache.take(c)
			c.fetchPosition = got.fetchPosition
			l.deliver(ctx, c, &got)
		}
	}
}
