package record

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
)

// The header of a v2 batch. The CRC-32C covers everything from the attributes on.
//
//	 0 baseOffset i64   17 crc u32              35 maxTimestamp i64   53 baseSequence i32
//	 8 length i32       21 attributes i16       43 producerId i64     57 count i32
//	12 leaderEpoch i32  23 lastOffsetDelta i32  51 producerEpoch i16  61 records
//	16 magic i8         27 baseTimestamp i64
const (
	lengthAt          = 8
	leaderEpochAt     = 12
	magicAt           = 16
	crcAt             = 17
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	baseTimestampAt   = 27
	maxTimestampAt    = 35
	producerIDAt      = 43
	producerEpochAt   = 51
	baseSequenceAt    = 53
	countAt           = 57

	// HeaderSize is the size of a v2 batch with no records, and enough bytes
	// for ParseHeader in every format.
	HeaderSize = 61

	// framingSize covers the offset and the length, which the length does not count.
	framingSize = 12
)

const (
	codecMask        = 0x07
	logAppendTimeBit = 0x08
	transactionalBit = 0x10
	controlBit       = 0x20
	deleteHorizonBit = 0x40
)

var (
	be         = binary.BigEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	// minSize is the size of the smallest batch, by magic.
	minSize = [...]int64{26, 34, HeaderSize}
)

// BatchHeader describes a batch. In formats v0 and v1 a batch is one message,
// or one compressed wrapper of several. Fields that a batch lacks are -1.
type BatchHeader struct {
	// BaseOffset and Count are -1 in a v0 or v1 wrapper: only its content tells them.
	BaseOffset int64
	// LastOffset survives compaction, so the next batch starts above it even
	// where the record that had it is gone.
	LastOffset    int64
	BaseTimestamp int64
	MaxTimestamp  int64
	ProducerID    int64
	Size          int // of the whole batch, as stored
	Count         int32
	LeaderEpoch   int32
	BaseSequence  int32
	CRC           uint32
	ProducerEpoch int16
	Magic         int8 // the format: 0, 1 or 2
	Codec         Codec
	LogAppendTime bool // every record's time is MaxTimestamp, set by the broker
	Transactional bool
	Control       bool // holds a marker, not data: see ParseControl
	DeleteHorizon bool // BaseTimestamp is when the cleaner may drop the tombstones
}

// Batch is a header and the bytes that it heads.
type Batch struct {
	BatchHeader
	Bytes []byte // the whole batch, header included
}

// ParseHeader reads the header at the start of b, which need not hold the rest of the batch. The result may be corrupt:
// only ParseBatch checks the CRC.
func ParseHeader(b []byte) (BatchHeader, error) {
	if len(b) <= magicAt {
		if len(b) > 0 && allZero(b) {
			return BatchHeader{}, ErrPadding
		}
		return BatchHeader{}, ErrTruncated
	}
	size, magic := int64(int32(be.Uint32(b[lengthAt:])))+framingSize, b[magicAt]
	switch {
	case size == framingSize && allZero(b[:magicAt+1]):
		return BatchHeader{}, ErrPadding
	case magic > 2:
		return BatchHeader{}, invalidf("unknown format v%d", magic)
	case size < minSize[magic]:
		return BatchHeader{}, invalidf("%d bytes is too short for format v%d", size, magic)
	case size > MaxBatchSize:
		return BatchHeader{}, fmt.Errorf("%w: it claims %d bytes, and the limit is %d MiB", ErrLimit, size, MaxBatchSize>>20)
	case int64(len(b)) < minSize[magic]:
		return BatchHeader{}, ErrTruncated
	case magic < 2:
		return legacyHeader(b, int(size)), nil
	}
	return v2Header(b, int(size)), nil
}

func v2Header(b []byte, size int) BatchHeader {
	base, attributes := int64(be.Uint64(b)), be.Uint16(b[attributesAt:])
	return BatchHeader{
		BaseOffset:    base,
		LastOffset:    base + int64(int32(be.Uint32(b[lastOffsetDeltaAt:]))),
		BaseTimestamp: int64(be.Uint64(b[baseTimestampAt:])),
		MaxTimestamp:  int64(be.Uint64(b[maxTimestampAt:])),
		ProducerID:    int64(be.Uint64(b[producerIDAt:])),
		Size:          size,
		Count:         int32(be.Uint32(b[countAt:])),
		LeaderEpoch:   int32(be.Uint32(b[leaderEpochAt:])),
		BaseSequence:  int32(be.Uint32(b[baseSequenceAt:])),
		CRC:           be.Uint32(b[crcAt:]),
		ProducerEpoch: int16(be.Uint16(b[producerEpochAt:])),
		Magic:         2,
		Codec:         Codec(attributes & codecMask),
		LogAppendTime: attributes&logAppendTimeBit != 0,
		Transactional: attributes&transactionalBit != 0,
		Control:       attributes&controlBit != 0,
		DeleteHorizon: attributes&deleteHorizonBit != 0,
	}
}

// ParseBatch frames the batch at the start of b and checks its CRC. The next
// batch starts at b[batch.Size:]. The result aliases b.
//
// With ErrCRC, and with ErrTruncated past the header, the header is returned too.
func ParseBatch(b []byte) (Batch, error) {
	h, err := ParseHeader(b)
	if err != nil {
		return Batch{}, err
	}
	if len(b) < h.Size {
		return Batch{BatchHeader: h}, ErrTruncated
	}
	batch := Batch{BatchHeader: h, Bytes: b[:h.Size:h.Size]}
	if sum := checksum(batch.Bytes); sum != h.CRC {
		return batch, fmt.Errorf("%w: stored %08x, computed %08x", ErrCRC, h.CRC, sum)
	}
	return batch, batch.validate()
}

// validate runs after the CRC, so that a flipped bit is reported as what it is.
func (h *BatchHeader) validate() error {
	switch {
	case h.Codec > Zstd, h.Codec == Zstd && h.Magic < 2:
		return invalidf("format v%d has no %s", h.Magic, h.Codec)
	case h.LastOffset < 0, h.LastOffset == math.MaxInt64, h.LastOffset < h.BaseOffset, h.Magic == 2 && h.BaseOffset < 0:
		return invalidf("offsets run from %d to %d", h.BaseOffset, h.LastOffset)
	case h.Magic == 2 && h.Count < 0:
		return invalidf("it claims %d records", h.Count)
	}
	return nil
}

func checksum(batch []byte) uint32 {
	if batch[magicAt] < 2 {
		return crc32.ChecksumIEEE(batch[magicAt:])
	}
	return crc32.Checksum(batch[attributesAt:], castagnoli)
}

func allZero(b []byte) bool {
	for _, c := range b {
		if c != 0 {
			return false
		}
	}
	return true
}
