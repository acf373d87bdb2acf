// Package record reads and writes Kafka's record batches, which are the same
// bytes on the wire and on disk.
//
// [ParseBatch] frames a batch of format v0, v1 or v2 and checks its CRC, a
// [Decoder] walks its records without copying them, and a [Builder] writes v2.
package record

import (
	"bytes"
	"slices"
)

// NoTimestamp is the time of a record that has none, as in format v0.
const NoTimestamp int64 = -1

// Record is one message. In Key, Value and a header's Value, nil is Kafka's
// null and differs from empty.
type Record struct {
	Offset    int64
	Timestamp int64 // Unix milliseconds, or NoTimestamp
	Key       []byte
	Value     []byte
	Headers   []Header
}

// Header is one header of a record. Keys may repeat, and their order matters.
type Header struct {
	Key   string
	Value []byte
}

// Clone returns a copy that shares no memory with r.
func (r *Record) Clone() Record {
	c := Record{Offset: r.Offset, Timestamp: r.Timestamp, Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value)}
	if len(r.Headers) > 0 {
		c.Headers = slices.Clone(r.Headers)
		for i := range c.Headers {
			c.Headers[i].Value = bytes.Clone(c.Headers[i].Value)
		}
	}
	return c
}
