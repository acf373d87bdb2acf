package record

import "testing"

func TestStoredSizesAddUpToTheBatch(t *testing.T) {
	builder := NewBuilder(nil)
	for i := range 200 { // past 64, the deltas and the lengths take a second byte
		builder.Append(&Record{Timestamp: int64(1000 - 3*i), Value: make([]byte, i), Headers: make([]Header, i%3)})
	}
	encoded, err := builder.Finish(NoCompression)
	if err != nil {
		t.Fatal(err)
	}
	batch, err := ParseBatch(encoded)
	if err != nil {
		t.Fatal(err)
	}
	size := HeaderSize
	for r, err := range new(Decoder).Records(batch) {
		if err != nil {
			t.Fatal(err)
		}
		size += StoredSize(r, batch.BatchHeader)
	}
	if size != len(encoded) {
		t.Errorf("the sizes add up to %d, and the batch has %d bytes", size, len(encoded))
	}
}
