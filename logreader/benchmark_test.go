package logreader

import (
	"testing"

	"kwhere/kafka/record"
)

// benchmarkLog holds 32 MiB in batches of 50 records.
func benchmarkLog(b *testing.B) *Log {
	var segment []byte
	for offset := int64(0); len(segment) < 32<<20; offset += 50 {
		builder := record.NewBuilder(nil)
		for range 50 {
			builder.Append(&record.Record{Key: []byte("order-42"), Value: make([]byte, 300)})
		}
		batch := must(builder.Finish(record.NoCompression))
		record.StampOffset(batch, offset, 0)
		segment = append(segment, batch...)
	}
	b.SetBytes(int64(len(segment)))
	b.ReportAllocs()
	return logOf(b, segment)
}

func BenchmarkVerify(b *testing.B) {
	l := benchmarkLog(b)
	for b.Loop() {
		must(l.Verify(b.Context(), VerifyOptions{}))
	}
}

func BenchmarkRecords(b *testing.B) {
	l := benchmarkLog(b)
	for b.Loop() {
		for _, err := range l.Records(b.Context(), Place{}) {
			if err != nil {
				b.Fatal(err)
			}
		}
	}
}
