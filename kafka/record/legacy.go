package record

// A message of format v0 or v1. The CRC-32 covers everything from the magic on.
//
//	0 offset i64   12 crc u32    17 attributes i8            then key and value, each
//	8 length i32   16 magic i8   18 timestamp i64 (v1 only)  after an i32 length
//
// The value of a compressed message (a wrapper) inflates to a run of plain
// ones, and the wrapper bears the offset of the last.
const (
	legacyCRCAt        = 12
	legacyAttributesAt = 17
	legacyTimestampAt  = 18
)

func legacyHeader(b []byte, size int) BatchHeader {
	offset, attributes := int64(be.Uint64(b)), b[legacyAttributesAt]
	h := BatchHeader{
		BaseOffset: offset, LastOffset: offset, Count: 1, Size: size,
		BaseTimestamp: NoTimestamp, MaxTimestamp: NoTimestamp,
		ProducerID: -1, ProducerEpoch: -1, BaseSequence: -1, LeaderEpoch: -1,
		CRC:   be.Uint32(b[legacyCRCAt:]),
		Magic: int8(b[magicAt]),
		Codec: Codec(attributes & codecMask),
	}
	if h.Magic == 1 {
		h.MaxTimestamp = int64(be.Uint64(b[legacyTimestampAt:]))
		h.LogAppendTime = attributes&logAppendTimeBit != 0
	}
	if h.Codec == NoCompression {
		h.BaseTimestamp = h.MaxTimestamp
	} else {
		h.BaseOffset, h.Count = -1, -1
	}
	return h
}

func (d *Decoder) walkLegacy(b *Batch, yield func(*Record, error) bool) error {
	if err := d.readMessage(&b.BatchHeader, b.Bytes); err != nil {
		return err
	}
	if b.Codec == NoCompression {
		yield(&d.record, nil)
		return nil
	}
	run, err := d.inflater.inflate(b.Codec, d.record.Value)
	if err != nil {
		return err
	}
	shift, err := offsetShift(&b.BatchHeader, run)
	if err != nil {
		return err
	}
	for len(run) > 0 {
		h, _ := ParseHeader(run) // offsetShift has checked the framing
		if err := d.readMessage(&h, run[:h.Size]); err != nil {
			return err
		}
		d.record.Offset += shift
		if b.LogAppendTime {
			d.record.Timestamp = b.MaxTimestamp
		}
		if !yield(&d.record, nil) {
			break
		}
		run = run[h.Size:]
	}
	return nil
}

// offsetShift checks the framing of a wrapper's messages, and returns what
// makes their offsets absolute. In v0 they already are.
func offsetShift(wrapper *BatchHeader, run []byte) (int64, error) {
	if len(run) == 0 {
		return 0, invalidf("a compressed message holds no messages")
	}
	var last int64
	for len(run) > 0 {
		h, err := ParseHeader(run)
		if err != nil || h.Size > len(run) || h.Magic != wrapper.Magic || h.Codec != NoCompression {
			return 0, invalidf("a compressed message holds something other than plain v%d messages", wrapper.Magic)
		}
		last, run = h.LastOffset, run[h.Size:]
	}
	if wrapper.Magic == 0 || wrapper.LastOffset == 0 {
		return 0, nil
	}
	if wrapper.LastOffset < last {
		return 0, invalidf("a compressed message at offset %d holds offset %d", wrapper.LastOffset, last)
	}
	return wrapper.LastOffset - last, nil
}

func (d *Decoder) readMessage(h *BatchHeader, message []byte) error {
	c := cursor{data: message[legacyTimestampAt+8*int(h.Magic):]}
	d.record = Record{Offset: h.LastOffset, Timestamp: h.MaxTimestamp}
	d.record.Key = c.take(c.int32())
	d.record.Value = c.take(c.int32())
	if !c.done() {
		return invalidf("the key and value at offset %d do not fill their message", h.LastOffset)
	}
	return nil
}
