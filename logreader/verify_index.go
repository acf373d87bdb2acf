package logreader

import (
	"fmt"

	"kwhere/kafka/record"
)

// offsetCheck holds that each .index entry has the position of a batch, and an
// offset that ends this batch or another one before the next entry's.
type offsetCheck struct {
	entries[OffsetEntry]
	pending       OffsetEntry // its position was right, and its offset is still to come
	pendingNumber int         // -1 for none
	damaged       bool        // the latest thing read was damage
}

func newOffsetCheck(v *verifier, s *Segment) *offsetCheck {
	index, err := s.OffsetIndex()
	v.noteUnopened(s, offsetIndexSuffix, err)
	c := &offsetCheck{pendingNumber: -1}
	c.start(v, index, func(e, next OffsetEntry) bool { return e.Position < next.Position })
	return c
}

func (c *offsetCheck) batch(b *Batch) {
	c.damaged = false
	for c.more && c.head.Position < b.Position {
		c.reject("puts offset %d at byte %d, where no batch starts or out of order", c.head.Offset, c.head.Position)
	}
	if c.more && c.head.Position == b.Position {
		c.settle(false)
		c.pending, c.pendingNumber = c.head, c.number
		c.pop()
	}
	if offset := c.pending.Offset; c.pendingNumber >= 0 && offset <= b.LastOffset {
		// Brokers to 1.1 stored the first offset, and old cleaners that of the last record they kept.
		whole := int64(b.Count) == b.LastOffset-b.BaseOffset+1
		inside := offset >= b.BaseOffset && offset > c.verifier.lastGood
		c.settle(inside && (offset == b.LastOffset || offset == b.BaseOffset || !whole))
	}
}

func (c *offsetCheck) settle(right bool) {
	if c.pendingNumber >= 0 && !right {
		c.fault(c.pendingNumber, fmt.Sprintf("puts offset %d at byte %d, but no batch written there ends with it",
			c.pending.Offset, c.pending.Position))
	}
	c.pendingNumber = -1
}

func (c *offsetCheck) damage(f *Finding) {
	c.damaged = true
	c.settle(true)
	for c.more && c.head.Position < f.Position+f.Length {
		c.pop()
	}
}

func (c *offsetCheck) end() {
	c.settle(false)
	c.finish(c.damaged)
}

// timeCheck holds that each .timeindex entry has the highest timestamp so far
// and names the batch that has it, and that a rolled segment's last entry has its highest of all.
type timeCheck struct {
	entries[TimeEntry]
	segment          *Segment
	highest, indexed int64
	damaged          bool // the latest thing read was damage
	everDamaged      bool
}

func newTimeCheck(v *verifier, s *Segment) *timeCheck {
	index, err := s.TimeIndex()
	v.noteUnopened(s, timeIndexSuffix, err)
	c := &timeCheck{segment: s, highest: record.NoTimestamp, indexed: record.NoTimestamp}
	c.start(v, index, func(e, next TimeEntry) bool { return e.Offset <= next.Offset })
	return c
}

func (c *timeCheck) batch(b *Batch) {
	c.highest = max(c.highest, b.MaxTimestamp)
	for c.more && c.head.Offset <= b.LastOffset {
		switch e := c.head; {
		case c.damaged && e.Offset < firstOffset(&b.BatchHeader):
			c.pop()
		case e.Offset < b.BaseOffset || e.Offset <= c.verifier.lastGood:
			c.reject("names offset %d, which is in no batch or out of order", e.Offset)
		case e.Timestamp != b.MaxTimestamp:
			c.reject("has time %d for offset %d, whose batch has %d", e.Timestamp, e.Offset, b.MaxTimestamp)
		case e.Timestamp != c.highest:
			c.reject("has time %d as the highest up to offset %d, but an earlier batch has %d", e.Timestamp, e.Offset, c.highest)
		default:
			c.indexed = e.Timestamp
			c.pop()
		}
	}
	c.damaged = false
}

func (c *timeCheck) damage(*Finding) { c.damaged, c.everDamaged = true, true }

func (c *timeCheck) end() {
	c.finish(c.damaged)
	if c.index != nil && !c.segment.Active && !c.everDamaged && !c.more && c.wrong == 0 && c.indexed < c.highest {
		c.report(BadIndex, c.index.position(c.index.Len), 0,
			fmt.Sprintf("it lacks the segment's highest time, %d, which a broker needs for lookups and retention", c.highest))
	}
}

// txnCheck holds that each .txnindex entry names an abort marker of its producer,
// and that the abort of a transaction that wrote to this segment has an entry.
type txnCheck struct {
	entries[TxnEntry]
	segment *Segment
	writing map[int64]bool // producers with data since their last marker
	damaged bool           // the latest thing read was damage
}

func newTxnCheck(v *verifier, s *Segment) *txnCheck {
	index, err := s.TxnIndex()
	v.noteUnopened(s, txnIndexSuffix, err)
	c := &txnCheck{segment: s, writing: map[int64]bool{}}
	c.start(v, index, func(e, next TxnEntry) bool { return e.LastOffset < next.LastOffset })
	return c
}

func (c *txnCheck) batch(b *Batch) {
	listed, isMarker := false, b.Control && b.Transactional
	for c.more && c.head.LastOffset <= b.LastOffset {
		switch e := c.head; {
		case c.damaged && e.LastOffset < b.BaseOffset:
			c.pop()
		case isMarker && e.LastOffset == b.LastOffset && e.ProducerID == b.ProducerID &&
			e.FirstOffset <= e.LastOffset && b.Announces() != record.Committed:
			listed = true
			c.pop()
		default:
			c.reject("has producer %d abort offsets %d to %d, but no such marker is there", e.ProducerID, e.FirstOffset, e.LastOffset)
		}
	}
	c.damaged = false
	switch {
	case isMarker:
		if !listed && c.writing[b.ProducerID] && b.Announces() == record.Aborted {
			c.unlisted(b)
		}
		delete(c.writing, b.ProducerID)
	case b.Transactional && b.Count > 0:
		c.writing[b.ProducerID] = true
	}
}

// unlisted reports an abort that a broker would hide from read_committed consumers,
// unless the entry was written after the index was opened.
func (c *txnCheck) unlisted(b *Batch) {
	if c.segment.renamed || c.segment.Active && c.listedSince(b) {
		return
	}
	f := &Finding{
		Kind: BadIndex, Path: c.segment.indexPath(txnIndexSuffix), LastGoodOffset: c.verifier.lastGood,
		Detail: fmt.Sprintf("it lacks the abort by producer %d at offset %d, so consumers would get those records as committed",
			b.ProducerID, b.LastOffset),
	}
	if c.index != nil {
		f.Position = c.index.position(c.number)
	}
	c.verifier.report(f)
}

func (c *txnCheck) listedSince(b *Batch) bool {
	index, err := c.segment.TxnIndex()
	if err != nil {
		return false
	}
	defer index.Close()
	i, e, _ := index.floor(func(e TxnEntry) bool { return e.LastOffset <= b.LastOffset })
	return i >= 0 && e.LastOffset == b.LastOffset
}

func (c *txnCheck) damage(*Finding) {
	c.damaged = true
	clear(c.writing)
}

func (c *txnCheck) end() { c.finish(c.damaged) }
