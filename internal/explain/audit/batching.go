package audit

import (
	"cmp"
	"slices"

	"kwhere/kafka/record"
)

// NoProducerID stands for all producers that are not idempotent: they cannot be told apart.
const NoProducerID int64 = -1

// maxProducers bounds the producer ids that are told apart. The others count only in the total.
const maxProducers = 1000

// Batching is how a producer, or all of them, batched.
type Batching struct {
	ProducerID int64
	// Share is of the topic's records. Sampled counts the batches that were looked at.
	Share   float64
	Sampled int64
	// Records and Bytes are the means for a batch, as stored.
	Records, Bytes float64
	Codecs         []record.Codec
	// Ratio is the size before compression over that after.
	Ratio float64
}

type batchTally struct {
	sampled                             int64
	batches, records, bytes, plainBytes float64
	codecs                              []record.Codec
}

// add counts the part of a batch that was sampled. Counting all of it would
// favour large batches, which a run is likelier to touch.
func (t *batchTally) add(batch *sampledBatch, weight float64) {
	records := weight * float64(len(batch.records))
	part, plain := records/float64(batch.count), batch.plainBytes
	if batch.Codec == record.NoCompression {
		plain = batch.Size
	}
	if !batch.continued {
		t.sampled++
	}
	t.batches, t.records = t.batches+part, t.records+records
	t.bytes, t.plainBytes = t.bytes+part*float64(batch.Size), t.plainBytes+part*float64(plain)
	if i, found := slices.BinarySearch(t.codecs, batch.Codec); !found {
		t.codecs = slices.Insert(t.codecs, i, batch.Codec)
	}
}

type batchTable struct {
	total      batchTally
	byProducer map[int64]*batchTally
}

func (t *batchTable) add(batch *sampledBatch, weight float64) {
	t.total.add(batch, weight)
	id := max(batch.ProducerID, NoProducerID)
	if t.byProducer[id] == nil && len(t.byProducer) < maxProducers {
		t.byProducer[id] = new(batchTally)
	}
	if producer := t.byProducer[id]; producer != nil {
		producer.add(batch, weight)
	}
}

func (t *batchTable) report() (total Batching, producers []Batching) {
	of := func(id int64, b *batchTally) Batching {
		return Batching{
			ProducerID: id, Share: ratio(b.records, t.total.records), Sampled: b.sampled, Codecs: b.codecs,
			Records: ratio(b.records, b.batches), Bytes: ratio(b.bytes, b.batches), Ratio: ratio(b.plainBytes, b.bytes),
		}
	}
	for id, b := range t.byProducer {
		producers = append(producers, of(id, b))
	}
	slices.SortFunc(producers, func(a, b Batching) int {
		return cmp.Or(cmp.Compare(b.Share, a.Share), cmp.Compare(a.ProducerID, b.ProducerID))
	})
	return of(NoProducerID, &t.total), producers
}
