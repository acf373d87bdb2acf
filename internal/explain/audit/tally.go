package audit

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"

	"kwhere/kafka/partitioner"
	"kwhere/kafka/record"
)

const (
	// maxKeys and maxKeyBytes bound the memory for keys, to some 100 MiB.
	maxKeys     = 200_000
	maxKeyBytes = 256
)

// hashing are the partitioners that can be told apart by the partition of a key.
var hashing = [3]partitioner.Kind(partitioner.Hashing())

// sampledRecord is what the audit needs of a record.
type sampledRecord struct {
	key       string // at most maxKeyBytes bytes of it
	keyBytes  int    // -1 for null
	id        uint64
	hashes    [len(hashing)]uint32
	timestamp int64
}

func sampleOf(r *record.Record, seed maphash.Seed) sampledRecord {
	if r.Key == nil {
		return sampledRecord{keyBytes: -1}
	}
	s := sampledRecord{key: string(r.Key[:min(len(r.Key), maxKeyBytes)]), keyBytes: len(r.Key),
		id: maphash.Bytes(seed, r.Key), timestamp: r.Timestamp}
	for i, kind := range hashing {
		s.hashes[i], _ = kind.Hash(r.Key)
	}
	return s
}

// sampledBatch is a batch of count records, of which some were sampled.
type sampledBatch struct {
	record.BatchHeader
	partition         int32
	count, plainBytes int
	records           []sampledRecord
	// continued says that the slice before had a part of this batch.
	continued bool
}

// tally adds up a sample in bounded memory. Its floats are weighted counts of records.
type tally struct {
	sampled              int64
	records, null, empty float64
	loads                []Load
	keys                 keyTable
	batches              batchTable
	arrivals             arrivals
}

func newTally(partitions, keyLimit int) *tally {
	return &tally{
		loads:    make([]Load, partitions),
		keys:     keyTable{seed: maphash.MakeSeed(), limit: keyLimit, byID: map[uint64]*keyTally{}},
		batches:  batchTable{byProducer: map[int64]*batchTally{}},
		arrivals: arrivals{},
	}
}

func (t *tally) add(batch *sampledBatch, weight float64) {
	if len(batch.records) == 0 {
		return
	}
	t.batches.add(batch, weight)
	t.sampled += int64(len(batch.records))
	for i := range batch.records {
		t.records += weight
		t.loads[batch.partition].Records += weight
		switch r := &batch.records[i]; r.keyBytes {
		case -1:
			t.null += weight
		case 0: // librdkafka spreads it on purpose, so it is no evidence
			t.empty += weight
		default:
			t.keys.add(r, batch.partition, weight)
		}
	}
}

// keyTally is a key and the partitions in which it was seen.
type keyTally struct {
	sampledRecord
	sampled    int64
	records    float64
	partitions []partitionTally
}

type partitionTally struct {
	partition int32
	records   float64
	newest    int64 // timestamp
}

// keyTable holds every key up to a limit. Past it, it keeps the frequent keys, and the one key in 2^level
// whose id ends in level zero bits. That sample is unbiased over time and partitions, and has every partition of each key.
type keyTable struct {
	seed       maphash.Seed
	limit      int
	level      int
	byID       map[uint64]*keyTally
	records    float64
	partitions int
}

func (t *keyTable) add(r *sampledRecord, partition int32, weight float64) {
	if t.partitions >= t.limit {
		t.thin()
	}
	key := t.byID[r.id]
	if key == nil {
		key = &keyTally{sampledRecord: *r}
		t.byID[r.id] = key
	}
	i := slices.IndexFunc(key.partitions, func(p partitionTally) bool { return p.partition == partition })
	if i < 0 {
		i, key.partitions = len(key.partitions), append(key.partitions, partitionTally{partition: partition})
		t.partitions++
	}
	key.partitions[i].records += weight
	key.partitions[i].newest = max(key.partitions[i].newest, r.timestamp)
	key.sampled, key.records, t.records = key.sampled+1, key.records+weight, t.records+weight
}

func (t *keyTable) chosen(key *keyTally) bool { return bits.TrailingZeros64(key.id) >= t.level }

// thin raises the level until the table is at most three quarters full.
func (t *keyTable) thin() {
	for frequent := 4 * t.records / float64(t.limit); ; t.level, frequent = t.level+1, 2*frequent {
		t.partitions = 0
		for id, key := range t.byID {
			if t.chosen(key) || key.records > frequent*float64(len(key.partitions)) {
				t.partitions += len(key.partitions)
			} else {
				delete(t.byID, id)
			}
		}
		if t.partitions <= t.limit*3/4 {
			return
		}
	}
}

// all returns the keys, the most frequent first.
func (t *keyTable) all() []*keyTally {
	return slices.SortedFunc(maps.Values(t.byID), func(a, b *keyTally) int {
		return cmp.Or(cmp.Compare(b.records, a.records), cmp.Compare(a.key, b.key))
	})
}

// compared returns the unbiased sample, without the keys that were kept only for being frequent.
func (t *keyTable) compared() []*keyTally {
	return slices.DeleteFunc(t.all(), func(key *keyTally) bool { return !t.chosen(key) })
}
