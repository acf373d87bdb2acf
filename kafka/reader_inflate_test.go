package kafka

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"kwhere/kafka/record"
)

func TestInflatingAheadYieldsTheSameRecordsAndErrors(t *testing.T) {
	const damaged = 37
	random := rand.NewChaCha8([32]byte{})
	codecs := []record.Codec{record.Zstd, record.NoCompression, record.Gzip, record.Snappy, record.LZ4}
	var values [][]byte
	var batches []Batch
	for i := range 100 {
		value := make([]byte, 8<<10+i%20/19*2*maxInflatedAhead) // some overfill a run
		_, _ = random.Read(value[:8<<10])
		builder := record.NewBuilder(nil)
		builder.Append(&record.Record{Value: value})
		stored, err := builder.Finish(codecs[i%len(codecs)])
		if err != nil {
			t.Fatal(err)
		}
		record.StampOffset(stored, int64(i), 0)
		batch, err := record.ParseBatch(stored)
		if err != nil {
			t.Fatal(err)
		}
		values, batches = append(values, value), append(batches, Batch{Batch: batch, to: NoEnd})
	}
	clear(batches[damaged].Bytes[record.HeaderSize:])

	var decoder record.Decoder
	next, inflated := 0, 0
	for b := range make(inflaters, runsAhead).ahead(batches) {
		if b.inflated != nil {
			inflated++
		}
		for r, err := range b.Records(&decoder) {
			if next == damaged && !errors.Is(err, record.ErrInvalid) {
				t.Errorf("the damaged batch gave %v", err)
			} else if next != damaged && (err != nil || r.Offset != int64(next) || !bytes.Equal(r.Value, values[next])) {
				t.Fatalf("record %d is wrong: %v", next, err)
			}
			next++
		}
	}
	if next != len(batches) || inflated < 40 {
		t.Errorf("read %d records, and inflated %d batches ahead", next, inflated)
	}
}
