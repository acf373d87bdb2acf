package record

import (
	"encoding/binary"
	"errors"
	"sync"
)

// maxRecordOverhead is the most that a record's length, attributes and two deltas can take.
const maxRecordOverhead = 5 + 1 + 10 + 5

// Builder writes one v2 batch. It sets no size limit: the caller decides what
// fits, from Size and SizeOf.
type Builder struct {
	buf           []byte
	count         int
	baseTimestamp int64
	maxTimestamp  int64
}

// NewBuilder starts a batch at the start of buf, and allocates only if the
// batch outgrows buf's capacity.
func NewBuilder(buf []byte) *Builder {
	var header [HeaderSize]byte
	return &Builder{buf: append(buf[:0], header[:]...)}
}

// Size returns the size of the batch so far, header included.
func (b *Builder) Size() int { return len(b.buf) }

// SizeOf returns exactly how much Append(r) would add to Size.
func (b *Builder) SizeOf(r *Record) int {
	n := b.bodySize(r)
	return varintSize(int64(n)) + n
}

// UpperBound returns the Java producer's bound on an uncompressed batch that
// holds only r. Java checks it against max.request.size and sizes buffers by it.
func UpperBound(r *Record) int { return HeaderSize + maxRecordOverhead + payloadSize(r) }

// Append copies r into the batch. Its offset is its place in the batch, whatever r.Offset says.
func (b *Builder) Append(r *Record) {
	if b.count == 0 {
		b.baseTimestamp, b.maxTimestamp = r.Timestamp, r.Timestamp
	}
	buf := binary.AppendVarint(b.buf, int64(b.bodySize(r)))
	buf = append(buf, 0)
	buf = binary.AppendVarint(buf, r.Timestamp-b.baseTimestamp)
	buf = binary.AppendVarint(buf, int64(b.count))
	buf = appendField(appendField(buf, r.Key), r.Value)
	buf = binary.AppendVarint(buf, int64(len(r.Headers)))
	for _, h := range r.Headers {
		buf = append(binary.AppendVarint(buf, int64(len(h.Key))), h.Key...)
		buf = appendField(buf, h.Value)
	}
	b.buf, b.count, b.maxTimestamp = buf, b.count+1, max(b.maxTimestamp, r.Timestamp)
}

var scratchPool = sync.Pool{New: func() any { return new([]byte) }}

// Finish compresses the records and returns the batch, with base offset 0 and
// no producer id. The batch lies in the builder's buffer unless compression
// made it outgrow that. The builder must not be used afterwards.
func (b *Builder) Finish(codec Codec) ([]byte, error) {
	if b.count == 0 {
		return nil, errors.New("a batch needs at least one record")
	}
	if codec != NoCompression {
		scratch := scratchPool.Get().(*[]byte)
		defer scratchPool.Put(scratch)
		packed, err := compress(codec, (*scratch)[:0], b.buf[HeaderSize:])
		if err != nil {
			return nil, err
		}
		b.buf, *scratch = append(b.buf[:HeaderSize], packed...), packed
	}
	batch := b.writeHeader(codec)
	StampProducer(batch, -1, -1, -1)
	return batch, nil
}

// writeHeader leaves the producer's fields and the CRC to StampProducer.
func (b *Builder) writeHeader(codec Codec) []byte {
	batch := b.buf
	StampOffset(batch, 0, -1)
	be.PutUint32(batch[lengthAt:], uint32(len(batch)-framingSize))
	batch[magicAt] = 2
	be.PutUint16(batch[attributesAt:], uint16(codec))
	be.PutUint32(batch[lastOffsetDeltaAt:], uint32(b.count-1))
	be.PutUint64(batch[baseTimestampAt:], uint64(b.baseTimestamp))
	be.PutUint64(batch[maxTimestampAt:], uint64(b.maxTimestamp))
	be.PutUint32(batch[countAt:], uint32(b.count))
	return batch
}

// StampProducer sets or replaces the idempotence fields of a finished v2 batch, and redoes its CRC.
func StampProducer(batch []byte, id int64, epoch int16, baseSequence int32) {
	be.PutUint64(batch[producerIDAt:], uint64(id))
	be.PutUint16(batch[producerEpochAt:], uint16(epoch))
	be.PutUint32(batch[baseSequenceAt:], uint32(baseSequence))
	be.PutUint32(batch[crcAt:], checksum(batch))
}

// StampOffset sets the two fields of a v2 batch that a broker assigns. The CRC covers neither.
func StampOffset(batch []byte, baseOffset int64, leaderEpoch int32) {
	be.PutUint64(batch, uint64(baseOffset))
	be.PutUint32(batch[leaderEpochAt:], uint32(leaderEpoch))
}

func (b *Builder) bodySize(r *Record) int {
	var timestampDelta int64
	if b.count > 0 {
		timestampDelta = r.Timestamp - b.baseTimestamp
	}
	return bodySize(r, timestampDelta, int64(b.count))
}

func appendField(dst, field []byte) []byte {
	if field == nil {
		return binary.AppendVarint(dst, -1)
	}
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}
