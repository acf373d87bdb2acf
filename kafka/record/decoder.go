package record

import (
	"fmt"
	"iter"
)

// Decoder walks the records of batches. It keeps its buffers from one batch to
// the next, so that steady decoding allocates nothing. The zero value is ready
// to use, by one goroutine and for one batch at a time.
type Decoder struct {
	inflater   inflater
	record     Record
	headers    []Header
	headerKeys map[string]string
	preloaded  byte // keeps the compiler from dropping the loads
}

// Bounds on the header keys that a Decoder remembers.
const (
	maxKnownKeys   = 1024
	maxKnownKeyLen = 256
)

// Records yields the records of a batch that ParseBatch accepted, with absolute
// offsets and times. An error is the last thing yielded.
//
// The *Record and its Headers slice are reused for the next record. Keys and
// values alias b.Bytes or, if b is compressed, a buffer that is reused for the
// next batch. [Record.Clone] keeps a record.
func (d *Decoder) Records(b Batch) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		if err := d.walk(&b, yield); err != nil {
			yield(nil, err)
		}
	}
}

// Inflate returns a v2 batch as it would be without compression, so that one
// goroutine can decompress what another walks. Its bytes are appended to buf,
// and are good only for [Decoder.Records]: their header is still that of b.
func (d *Decoder) Inflate(buf []byte, b Batch) (plain Batch, grown []byte, err error) {
	if b.Magic < 2 || b.Size < HeaderSize || len(b.Bytes) != b.Size {
		return Batch{}, buf, invalidf("only a whole v2 batch can be inflated")
	}
	body, err := d.inflater.inflate(b.Codec, b.Bytes[HeaderSize:])
	if err != nil {
		return Batch{}, buf, err
	}
	grown = append(append(buf, b.Bytes[:HeaderSize]...), body...)
	b.Codec, b.Size, b.Bytes = NoCompression, len(grown)-len(buf), grown[len(buf):]
	return b, grown, nil
}

func (d *Decoder) walk(b *Batch, yield func(*Record, error) bool) error {
	if b.Size == 0 || len(b.Bytes) != b.Size {
		return ErrTruncated
	}
	if b.Magic < 2 {
		return d.walkLegacy(b, yield)
	}
	if b.Count == 0 {
		return nil
	}
	body, err := d.inflater.inflate(b.Codec, b.Bytes[HeaderSize:])
	if err != nil {
		return err
	}
	if b.Codec == NoCompression {
		d.preload(body, int(b.Count))
	}
	c := cursor{data: body}
	for i := range b.Count {
		if err := d.readRecord(&b.BatchHeader, c.take(c.varint())); err != nil {
			return fmt.Errorf("%w (record %d of %d)", err, i+1, b.Count)
		}
		if !yield(&d.record, nil) {
			return nil
		}
	}
	if !c.done() {
		return invalidf("%d bytes follow its %d records", c.left(), b.Count)
	}
	return nil
}

// preload draws small records into the processor's cache. Each record says where the next one starts, so a walk alone
// waits for memory at every record, which takes three times as long.
func (d *Decoder) preload(body []byte, count int) {
	const cacheLine, smallRecord, cacheSize = 64, 1 << 10, 1 << 20
	if len(body)/count > smallRecord {
		return
	}
	var sum byte
	for i := 0; i < min(len(body), cacheSize); i += cacheLine {
		sum += body[i]
	}
	d.preloaded = sum
}

// readRecord reads what follows a record's length. All numbers but the first
// are zigzag varints, and a length of -1 means null:
//
//	attributes i8, timestampDelta, offsetDelta, keyLength, key, valueLength, value,
//	headerCount, then for each header: keyLength, key, valueLength, value
func (d *Decoder) readRecord(h *BatchHeader, body []byte) error {
	c, r := cursor{data: body}, &d.record
	c.take(1)
	r.Timestamp = h.BaseTimestamp + c.varint()
	if h.LogAppendTime {
		r.Timestamp = h.MaxTimestamp
	}
	r.Offset = h.BaseOffset + c.varint()
	r.Key = c.take(c.varint())
	r.Value = c.take(c.varint())
	r.Headers = nil
	if count := c.varint(); count != 0 {
		if err := d.readHeaders(&c, count); err != nil {
			return err
		}
	}
	if !c.done() {
		return invalidf("a record's fields do not match its length")
	}
	if r.Offset < h.BaseOffset || r.Offset > h.LastOffset {
		return invalidf("offset %d lies outside %d to %d", r.Offset, h.BaseOffset, h.LastOffset)
	}
	return nil
}

func (d *Decoder) readHeaders(c *cursor, count int64) error {
	if count < 0 || count > int64(c.left())/2 {
		return invalidf("%d headers cannot fit in %d bytes", count, c.left())
	}
	if count > maxHeaders {
		return fmt.Errorf("%w: a record has %d headers, and the limit is %d", ErrLimit, count, maxHeaders)
	}
	d.headers = d.headers[:0]
	for range count {
		key := c.take(c.varint())
		if key == nil {
			return invalidf("a header has no key")
		}
		d.headers = append(d.headers, Header{Key: d.headerKey(key), Value: c.take(c.varint())})
	}
	d.record.Headers = d.headers
	return nil
}

// headerKey makes a string once for each of the few keys that a topic uses.
func (d *Decoder) headerKey(b []byte) string {
	if key, ok := d.headerKeys[string(b)]; ok {
		return key
	}
	key := string(b)
	if len(key) <= maxKnownKeyLen {
		if d.headerKeys == nil || len(d.headerKeys) == maxKnownKeys {
			d.headerKeys = make(map[string]string)
		}
		d.headerKeys[key] = key
	}
	return key
}
