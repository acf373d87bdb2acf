package record

import (
	"bytes"
	"math/rand/v2"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

var codecs = []Codec{NoCompression, Gzip, Snappy, LZ4, Zstd}

func build(t testing.TB, codec Codec, records ...Record) []byte {
	t.Helper()
	b := NewBuilder(nil)
	for i := range records {
		b.Append(&records[i])
	}
	batch, err := b.Finish(codec)
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func decode(d *Decoder, b []byte) (Batch, []Record, error) {
	batch, err := ParseBatch(b)
	if err != nil {
		return batch, nil, err
	}
	var records []Record
	for r, err := range d.Records(batch) {
		if err != nil {
			return batch, records, err
		}
		records = append(records, r.Clone())
	}
	return batch, records, nil
}

func drawRecord(t *rapid.T) Record {
	field := rapid.OneOf(rapid.Just([]byte(nil)), rapid.Just([]byte{}), rapid.SliceOfN(rapid.Byte(), 1, 80))
	r := Record{Timestamp: rapid.Int64Min(0).Draw(t, "time"), Key: field.Draw(t, "key"), Value: field.Draw(t, "value")}
	for range rapid.IntRange(0, 3).Draw(t, "headers") {
		r.Headers = append(r.Headers, Header{rapid.String().Draw(t, "name"), field.Draw(t, "header")})
	}
	return r
}

func TestDecodeReturnsWhatWasEncoded(t *testing.T) {
	var d Decoder
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.Custom(drawRecord), 1, 70).Draw(t, "records")
		base, codec := rapid.Int64Range(0, 1<<62).Draw(t, "base"), rapid.SampledFrom(codecs).Draw(t, "codec")
		b, newest := NewBuilder(bytes.Repeat([]byte{0xff}, 100)), int64(0)
		for i := range want {
			r := &want[i]
			r.Offset, newest = base+int64(i), max(newest, r.Timestamp)
			before, size := b.Size(), b.SizeOf(r)
			b.Append(r)
			if b.Size() != before+size || HeaderSize+size > UpperBound(r) {
				t.Fatalf("grew by %d, SizeOf %d, UpperBound %d", b.Size()-before, size, UpperBound(r))
			}
		}
		encoded, err := b.Finish(codec)
		if err != nil {
			t.Fatal(err)
		}
		StampProducer(encoded, 1, 2, 3)
		StampProducer(encoded, 7, 8, 9)
		StampOffset(encoded, base, 5)
		batch, got, err := decode(&d, encoded)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
		header := BatchHeader{
			BaseOffset: base, LastOffset: base + int64(len(want)) - 1, BaseTimestamp: want[0].Timestamp, MaxTimestamp: newest,
			ProducerID: 7, ProducerEpoch: 8, BaseSequence: 9, LeaderEpoch: 5,
			Size: len(encoded), Count: int32(len(want)), CRC: batch.CRC, Magic: 2, Codec: codec,
		}
		if batch.BatchHeader != header {
			t.Fatalf("header %+v, want %+v", batch.BatchHeader, header)
		}
	})
}

func TestBatchesOfSeveralCompressionBlocks(t *testing.T) {
	noise := make([]byte, 150<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	want := []Record{{Value: noise}, {Offset: 1, Value: make([]byte, 300<<10)}}
	for _, codec := range codecs {
		if _, got, err := decode(new(Decoder), build(t, codec, want...)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d records, %v", codec, len(got), err)
		}
	}
}

func TestSizesAreJavas(t *testing.T) {
	r := Record{Key: []byte("12345"), Value: []byte("12345"), Timestamp: 1700000000000}
	if u, size, whole := UpperBound(&r), NewBuilder(nil).SizeOf(&r), len(build(t, NoCompression, r)); u != 95 || size != 17 || whole != 78 {
		t.Errorf("upper bound %d, record %d, batch %d; want 95, 17, 78", u, size, whole)
	}
}

func TestBatchStaysInTheCallersBuffer(t *testing.T) {
	for _, codec := range codecs {
		buf := make([]byte, 1024)
		b := NewBuilder(buf)
		b.Append(&Record{Value: make([]byte, 900)})
		if batch, err := b.Finish(codec); err != nil || &batch[0] != &buf[0] {
			t.Errorf("%s: the batch moved, or %v", codec, err)
		}
	}
}

func TestParseCodec(t *testing.T) {
	for _, codec := range codecs {
		if got, err := ParseCodec(codec.String()); got != codec || err != nil {
			t.Errorf("%s: got %s, %v", codec, got, err)
		}
	}
	if _, err := ParseCodec("brotli"); err == nil {
		t.Error("brotli was accepted")
	}
}

func TestOnlyAMarkerAnnouncesAnOutcome(t *testing.T) {
	for _, c := range []struct {
		kind       ControlType
		attributes byte
		want       Outcome
	}{
		{ControlCommit, controlBit, Committed}, {ControlAbort, controlBit, Aborted},
		{2, controlBit, NoTransaction}, {ControlCommit, 0, NoTransaction},
	} {
		b := NewBuilder(nil)
		b.Append(&Record{Key: []byte{0, 0, 0, byte(c.kind)}, Value: []byte{0, 0, 0, 0, 0, 4}})
		encoded, _ := b.Finish(NoCompression)
		encoded[attributesAt+1] = transactionalBit | c.attributes
		StampProducer(encoded, 7, 1, -1)
		batch, err := ParseBatch(encoded)
		if got := batch.Announces(); err != nil || got != c.want {
			t.Errorf("%+v announces %q, %v", c, got, err)
		}
		if marker, _ := batch.Marker(); c.want != NoTransaction && marker != (Control{c.kind, 4}) {
			t.Errorf("%+v is the marker %+v", c, marker)
		}
	}
}
