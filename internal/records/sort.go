package records

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"kwhere/internal/spill"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

const (
	// sortMemory is small, since it comes on top of the scan's replies and the collector doubles it.
	sortMemory = 6 << 20
	// maxSortedBody is the size above which a body waits in a file of its own, since a merge holds an entry of each run.
	maxSortedBody = 64 << 10
	// maxTrackedLimit bounds the timestamps that a [Sorter] keeps to tell which records its limit rules out.
	maxTrackedLimit = 1 << 19
)

// Sorter puts records in the order of their timestamps, then of topic, partition and offset. It is a [Sink] that all
// workers of a scan may share. What does not fit in memory goes to temporary files. The zero value is ready, and must be closed.
//
// Of a record's batch it keeps the partition, the outcome, Control and Segment.
type Sorter struct {
	// Limit, if set, is how many of the oldest records are wanted.
	Limit int

	mu sync.Mutex
	// An entry is the timestamp, the topic and a zero byte, the partition and the offset, which give the order. Then come,
	// as varints, its index in batches and the body's size; and last the body or, for a large one, its position in large.
	entries spill.Sorter
	large   spill.File
	entry   []byte
	body    []byte
	added   int64
	batches []*Batch
	numbers map[batchKind]int
	// oldest has the lowest timestamps. Once there have been Limit of them, no record after ceiling is wanted.
	oldest  []int64
	ceiling *int64
}

type batchKind struct {
	kafka.TopicPartition
	outcome record.Outcome
	control bool
	segment string
}

// Flush implements [Sink].
func (s *Sorter) Flush() error { return nil }

// Add implements [Sink]. It fails only if a temporary file cannot be written.
func (s *Sorter) Add(r *Record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added++
	s.entries.Memory = cmp.Or(s.entries.Memory, sortMemory)
	if !s.withinLimit(r.Timestamp) {
		return nil
	}
	s.body = appendBody(s.body[:0], &r.Record)
	entry := append(append(spill.AppendOrdered(s.entry[:0], r.Timestamp), r.Batch.Topic...), 0)
	entry = spill.AppendOrdered(spill.AppendOrdered(entry, int64(r.Batch.Partition)), r.Offset)
	entry = binary.AppendVarint(binary.AppendVarint(entry, int64(s.numberOf(r.Batch))), int64(len(s.body)))
	if len(s.body) <= maxSortedBody {
		s.entry = append(entry, s.body...)
		return s.entries.Add(s.entry)
	}
	s.entry = binary.AppendVarint(entry, s.large.Size())
	_, err := s.large.Write(s.body)
	return cmp.Or(err, s.entries.Add(s.entry))
}

func (s *Sorter) withinLimit(timestamp int64) bool {
	switch {
	case s.Limit == 0 || s.Limit > maxTrackedLimit:
		return true
	case s.ceiling != nil && timestamp > *s.ceiling:
		return false
	}
	s.oldest = append(s.oldest, timestamp)
	if len(s.oldest) >= 2*s.Limit {
		slices.Sort(s.oldest)
		s.oldest, s.ceiling = s.oldest[:s.Limit], new(s.oldest[s.Limit-1])
	}
	return true
}

func (s *Sorter) numberOf(b *Batch) int {
	kind := batchKind{b.TopicPartition, b.Outcome, b.Control, b.Segment}
	number, known := s.numbers[kind]
	if !known {
		if s.numbers == nil {
			s.numbers = map[batchKind]int{}
		}
		kept := &Batch{TopicPartition: b.TopicPartition, Outcome: b.Outcome, Segment: b.Segment}
		kept.Control = b.Control
		number = len(s.batches)
		s.numbers[kind], s.batches = number, append(s.batches, kept)
	}
	return number
}

// Drain gives a sink the records in order, and flushes it. Nothing may be added after it.
func (s *Sorter) Drain(ctx context.Context, sink Sink) error {
	return cmp.Or(s.each(ctx, sink), sink.Flush())
}

func (s *Sorter) each(ctx context.Context, sink Sink) error {
	var current Record
	given := 0
	for entry, err := range s.entries.Sorted(ctx) {
		if err != nil {
			return err
		}
		if err := s.read(entry, &current); err != nil {
			return err
		}
		given++
		if err := sink.Add(&current); err != nil || given == s.Limit {
			return err
		}
	}
	return nil
}

func (s *Sorter) read(entry spill.Fields, r *Record) error {
	const afterTopic = 1 + 8 // the zero byte and the partition
	r.Timestamp = entry.Ordered()
	entry.Take(slices.Index(entry, 0) + afterTopic)
	r.Offset = entry.Ordered()
	r.Batch = s.batches[entry.Varint()]
	size := entry.Varint()
	if size <= maxSortedBody {
		readBody(entry, &r.Record)
		return nil
	}
	from := entry.Varint()
	section, err := s.large.Section(from, from+size)
	if err != nil {
		return err
	}
	s.body = slices.Grow(s.body[:0], int(size))[:size]
	if _, err := io.ReadFull(section, s.body); err != nil {
		return err
	}
	readBody(s.body, &r.Record)
	return nil
}

// Close removes the files.
func (s *Sorter) Close() {
	s.entries.Close()
	s.large.Close()
}

// appendBody writes the key, the value, and each header's name and value. Each is a varint length, -1 for null, and its bytes.
func appendBody(out []byte, r *record.Record) []byte {
	field := func(data []byte) {
		if data == nil {
			out = binary.AppendVarint(out, -1)
		} else {
			out = append(binary.AppendVarint(out, int64(len(data))), data...)
		}
	}
	field(r.Key)
	field(r.Value)
	for _, h := range r.Headers {
		out = append(binary.AppendVarint(out, int64(len(h.Key))), h.Key...)
		field(h.Value)
	}
	return out
}

// readBody is the reverse of [appendBody]. The record shares the body's memory.
func readBody(body []byte, r *record.Record) {
	field := func() (data []byte) {
		length, n := binary.Varint(body)
		body = body[n:]
		if length >= 0 {
			data, body = body[:length:length], body[length:]
		}
		return data
	}
	r.Key = field()
	r.Value = field()
	r.Headers = r.Headers[:0]
	for len(body) > 0 {
		name := string(field())
		r.Headers = append(r.Headers, record.Header{Key: name, Value: field()})
	}
}
