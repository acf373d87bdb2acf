package records

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"sync"

	"kwhere/internal/spill"
	"kwhere/kafka"
	"kwhere/kafka/record"
)

// keyMemory is what each worker keeps before it hands its keys to the sorter.
const keyMemory = 2 << 20

// keyVersion is a key's last record in one partition.
type keyVersion struct {
	partition         int // an index into the table's
	offset, timestamp int64
	tombstone         bool
	// undecided is set for a record that a consumer cannot read yet.
	undecided bool
}

// keyTable finds each key's last record in each partition, however many keys there are.
type keyTable struct {
	partitions  []kafka.Range
	index       map[kafka.TopicPartition]int
	topics      map[string]int
	uncommitted bool

	mu sync.Mutex
	// An entry is the key's id, the partition and the offset, by which it sorts; then the timestamp and the two flags.
	sorter  spill.Sorter
	keyless int64
}

func newKeyTable(partitions []kafka.Range, uncommitted bool, memory int) *keyTable {
	t := &keyTable{partitions: partitions, index: map[kafka.TopicPartition]int{}, topics: map[string]int{}, uncommitted: uncommitted}
	t.sorter.Memory = memory
	for i, r := range partitions {
		t.index[r.TopicPartition], t.topics[r.Topic] = i, i
	}
	return t
}

// read adds the records of a scan. held says that they lie behind an open transaction.
func (t *keyTable) read(ctx context.Context, scan *Scan, held bool) error {
	return scan.RunToEnd(ctx, func() EndingSink {
		return &keySink{table: t, held: held, partition: -1, places: map[string]int{}}
	})
}

// all yields each key's versions, in the order of their partitions. The slice is reused.
func (t *keyTable) all(ctx context.Context) iter.Seq2[[]keyVersion, error] {
	return func(yield func([]keyVersion, error) bool) {
		var id []byte
		var versions []keyVersion
		for entry, err := range t.sorter.Sorted(ctx) {
			if err != nil {
				yield(nil, err)
				return
			}
			fields := spill.Fields(entry)
			next := fields.Bytes()
			if !bytes.Equal(next, id) {
				if len(versions) > 0 && !yield(versions, nil) {
					return
				}
				id, versions = append(id[:0], next...), versions[:0]
			}
			v := keyVersion{partition: int(binary.BigEndian.Uint32(fields.Take(4))), offset: fields.Ordered(), timestamp: fields.Varint()}
			v.tombstone, v.undecided = fields[0] == 1, fields[1] == 1
			if last := len(versions) - 1; last >= 0 && versions[last].partition == v.partition {
				versions = versions[:last]
			}
			versions = append(versions, v)
		}
		if len(versions) > 0 {
			yield(versions, nil)
		}
	}
}

// keySink is one worker's keys.
type keySink struct {
	table *keyTable
	held  bool

	which            kafka.TopicPartition
	partition, topic int // the indexes of which
	id, entry        []byte
	places           map[string]int // in versions, by the start of an entry
	versions         []keyVersion
	weight           int
	keyless          int64
}

func (s *keySink) Add(r *Record) error {
	switch {
	case s.held && r.Batch.Outcome == record.Aborted:
		return nil
	case r.Key == nil:
		s.keyless++
		return nil
	case s.partition < 0 || s.which != r.Batch.TopicPartition:
		s.which = r.Batch.TopicPartition
		s.partition, s.topic = s.table.index[s.which], s.table.topics[s.which.Topic]
	}
	v := keyVersion{s.partition, r.Offset, r.Timestamp, r.Value == nil, s.held || !s.table.uncommitted && r.Batch.Undecided()}
	s.id = binary.AppendUvarint(appendKeyID(s.id[:0], r.Key), uint64(s.topic))
	s.entry = binary.BigEndian.AppendUint32(spill.AppendBytes(s.entry[:0], s.id), uint32(s.partition))
	if i, known := s.places[string(s.entry)]; known {
		if v.offset > s.versions[i].offset {
			s.versions[i] = v
		}
		return nil
	}
	const overhead = 96
	s.places[string(s.entry)], s.versions = len(s.versions), append(s.versions, v)
	s.weight += overhead + len(s.entry)
	if s.weight > cmp.Or(s.table.sorter.Memory, keyMemory) {
		return s.End()
	}
	return nil
}

// appendKeyID appends a short key itself, and the SHA-256 of any other. The two cannot be mistaken, as their lengths differ.
func appendKeyID(id, key []byte) []byte {
	if len(key) < sha256.Size {
		return spill.AppendBytes(id, key)
	}
	sum := sha256.Sum256(key)
	return spill.AppendBytes(id, sum[:])
}

func (s *keySink) Flush() error { return nil }

func (s *keySink) End() error {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	flag := map[bool]byte{true: 1}
	for start, i := range s.places {
		v := s.versions[i]
		s.entry = binary.AppendVarint(spill.AppendOrdered(append(s.entry[:0], start...), v.offset), v.timestamp)
		if err := s.table.sorter.Add(append(s.entry, flag[v.tombstone], flag[v.undecided])); err != nil {
			return err
		}
	}
	clear(s.places)
	s.table.keyless += s.keyless
	s.versions, s.weight, s.keyless = s.versions[:0], 0, 0
	return nil
}
