package record

import "math/bits"

// StoredSize returns the size of r in a v2 batch with that header, before compression.
func StoredSize(r *Record, batch BatchHeader) int {
	return fieldSize(bodySize(r, r.Timestamp-batch.BaseTimestamp, r.Offset-batch.BaseOffset))
}

// HeadersSize returns the size of r's headers in a v2 batch, without the field that counts them.
func HeadersSize(r *Record) (size int) {
	for _, h := range r.Headers {
		size += fieldSize(len(h.Key)) + fieldSize(len(h.Value))
	}
	return size
}

// bodySize is the size of what follows a record's length field.
func bodySize(r *Record, timestampDelta, offsetDelta int64) int {
	const attributes = 1
	return attributes + varintSize(timestampDelta) + varintSize(offsetDelta) + payloadSize(r)
}

func payloadSize(r *Record) int {
	return fieldSize(len(r.Key)) + fieldSize(len(r.Value)) + varintSize(int64(len(r.Headers))) + HeadersSize(r)
}

// fieldSize holds for null too, since -1 and 0 both take one byte.
func fieldSize(length int) int { return varintSize(int64(length)) + length }

func varintSize(v int64) int { return (bits.Len64(uint64(v<<1^v>>63)|1) + 6) / 7 }
