package records

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"kwhere/internal/spill"
	"kwhere/kafka/record"
)

// The records that wait for their turn under --last take this much memory, and then a temporary file up to the limit.
const spoolMemory, spoolLimit = 20 << 20, 1 << 30

// spool holds records as bytes that only this process reads.
type spool struct {
	inMemory, limit int
	// lost says that it has let go of all records, since they were too many or no file could be written.
	lost bool

	file    spill.File
	written int    // the bytes in the file, which come before those of tail
	tail    []byte // a batch's header, then its records, and so on
	// batches has, by the partition's number, the batch that was put or got last.
	batches []spooledBatch
	scratch []byte
	current Record
}

type spooledBatch struct {
	Batch
	place spoolPlace
}

type spoolPlace struct{ at, size uint32 }

// put stores a record. Its place is worthless if the spool is lost by the end.
func (s *spool) put(partition int32, r *Record) spoolPlace {
	if s.lost {
		return spoolPlace{}
	}
	b := &s.batches[partition]
	if b.place.size == 0 || b.Batch != *r.Batch {
		b.Batch = *r.Batch
		c := coder{bytes: s.scratch[:0]}
		c.batch(&b.Batch)
		b.place = s.append(c.bytes)
	}
	c := coder{bytes: s.scratch[:0]}
	c.record(&r.Record, &b.place)
	s.scratch = c.bytes
	return s.append(c.bytes)
}

func (s *spool) append(bytes []byte) spoolPlace {
	at := s.written + len(s.tail)
	s.lost = s.lost || at+len(bytes) > s.limit
	if len(s.tail)+len(bytes) > s.inMemory && !s.lost {
		s.spill()
	}
	if s.lost {
		s.close()
		return spoolPlace{}
	}
	if need := len(s.tail) + len(bytes); need > cap(s.tail) && need > s.inMemory/16 {
		// Growing in steps would leave several times as much garbage.
		s.tail = append(make([]byte, 0, max(s.inMemory, need)), s.tail...)
	}
	s.tail = append(s.tail, bytes...)
	return spoolPlace{uint32(at), uint32(len(bytes))}
}

func (s *spool) spill() {
	_, err := s.file.Write(s.tail)
	if err == nil {
		_, err = s.file.Section(0, 0) // flushes, so that a full disk shows while the records can still be read again
	}
	s.written, s.tail, s.lost = s.written+len(s.tail), s.tail[:0], err != nil
}

func (s *spool) close() {
	s.file.Close()
	s.tail = nil
}

// get returns a record that lasts until the next call.
func (s *spool) get(partition int32, p spoolPlace) (*Record, error) {
	bytes, err := s.read(p, &s.scratch)
	if err != nil {
		return nil, err
	}
	var header spoolPlace
	(&coder{bytes: bytes, reading: true}).record(&s.current.Record, &header)
	b := &s.batches[partition]
	if b.place != header {
		bytes, err = s.read(header, new([]byte))
		if err != nil {
			return nil, err
		}
		b.place = header
		(&coder{bytes: bytes, reading: true}).batch(&b.Batch)
	}
	s.current.Batch = &b.Batch
	return &s.current, nil
}

func (s *spool) read(p spoolPlace, buffer *[]byte) ([]byte, error) {
	if at := int(p.at) - s.written; at >= 0 {
		return s.tail[at : at+int(p.size)], nil
	}
	*buffer = slices.Grow((*buffer)[:0], int(p.size))[:p.size]
	section, err := s.file.Section(int64(p.at), int64(p.at+p.size))
	if err == nil {
		_, err = io.ReadFull(section, *buffer)
	}
	if err != nil {
		return nil, fmt.Errorf("reading records back from a temporary file: %w", err)
	}
	return *buffer, nil
}

// coder writes fields or reads them, so that one list of them serves both ways. Numbers are varints, and bytes follow
// their length, which is -1 for null.
type coder struct {
	bytes   []byte
	reading bool
}

// batch leaves out the topic and the partition, which a spooled batch keeps.
func (c *coder) batch(b *Batch) {
	for _, n := range []*int64{&b.BaseOffset, &b.LastOffset, &b.BaseTimestamp, &b.MaxTimestamp, &b.ProducerID, &b.Position} {
		codeNumber(c, n)
	}
	codeNumber(c, &b.Size)
	codeNumber(c, &b.Count)
	codeNumber(c, &b.LeaderEpoch)
	codeNumber(c, &b.BaseSequence)
	codeNumber(c, &b.CRC)
	codeNumber(c, &b.ProducerEpoch)
	codeNumber(c, &b.Magic)
	codeNumber(c, &b.Codec)
	for _, flag := range []*bool{&b.LogAppendTime, &b.Transactional, &b.Control, &b.DeleteHorizon} {
		n := 0
		if *flag {
			n = 1
		}
		codeNumber(c, &n)
		*flag = n == 1
	}
	codeText(c, &b.Outcome)
	codeText(c, &b.Segment)
}

func (c *coder) record(r *record.Record, batch *spoolPlace) {
	codeNumber(c, &batch.at)
	codeNumber(c, &batch.size)
	codeNumber(c, &r.Offset)
	codeNumber(c, &r.Timestamp)
	c.blob(&r.Key)
	c.blob(&r.Value)
	count := len(r.Headers)
	codeNumber(c, &count)
	if c.reading {
		r.Headers = nil
		if count > 0 {
			r.Headers = make([]record.Header, count)
		}
	}
	for i := range r.Headers {
		codeText(c, &r.Headers[i].Key)
		c.blob(&r.Headers[i].Value)
	}
}

func codeNumber[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint32](c *coder, n *T) {
	if !c.reading {
		c.bytes = binary.AppendVarint(c.bytes, int64(*n))
		return
	}
	value, size := binary.Varint(c.bytes)
	*n, c.bytes = T(value), c.bytes[size:]
}

func codeText[T ~string](c *coder, s *T) {
	size := len(*s)
	codeNumber(c, &size)
	if c.reading {
		*s, c.bytes = T(c.bytes[:size]), c.bytes[size:]
	} else {
		c.bytes = append(c.bytes, *s...)
	}
}

func (c *coder) blob(b *[]byte) {
	size := len(*b)
	if *b == nil {
		size = -1
	}
	codeNumber(c, &size)
	switch {
	case !c.reading:
		c.bytes = append(c.bytes, *b...)
	case size < 0:
		*b = nil
	default:
		*b, c.bytes = c.bytes[:size:size], c.bytes[size:]
	}
}
