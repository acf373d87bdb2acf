package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// withBody returns a v2 batch that claims one record, with a right length and CRC around any bytes.
func withBody(codec Codec, body []byte) []byte {
	b := NewBuilder(nil)
	b.buf, b.count = append(b.buf, body...), 1
	batch := b.writeHeader(codec)
	StampProducer(batch, -1, -1, -1)
	return batch
}

func patched(batch []byte, at int, value uint32) []byte {
	batch = slices.Clone(batch)
	be.PutUint32(batch[at:], value)
	return batch
}

func resealed(batch []byte) []byte {
	StampProducer(batch, -1, -1, -1)
	return batch
}

func v1Message(offset int64, codec Codec, value []byte) []byte {
	body := be.AppendUint64([]byte{1, byte(codec)}, 1000)
	body = append(be.AppendUint32(be.AppendUint32(body, 0xffffffff), uint32(len(value))), value...)
	head := be.AppendUint32(be.AppendUint64(nil, uint64(offset)), uint32(len(body)+4))
	return append(be.AppendUint32(head, crc32.ChecksumIEEE(body)), body...)
}

func v1Wrapper(offset int64, messages ...[]byte) []byte {
	return v1Message(offset, Snappy, compressXerial(nil, slices.Concat(messages...)))
}

func TestErrorsAreToldApart(t *testing.T) {
	good := build(t, NoCompression, Record{Value: []byte("one")}, Record{Value: []byte("two")})
	manyHeaders := append(binary.AppendVarint([]byte{0, 0, 0, 1, 1}, maxHeaders+1), make([]byte, 2*maxHeaders+2)...)
	for name, c := range map[string]struct {
		input []byte
		want  error
	}{
		"zeros":               {make([]byte, 100), ErrPadding},
		"nothing":             {nil, ErrTruncated},
		"half a header":       {good[:30], ErrTruncated},
		"all but a byte":      {good[:len(good)-1], ErrTruncated},
		"changed value":       {patched(good, HeaderSize+5, 7), ErrCRC},
		"changed codec":       {patched(good, attributesAt-2, 7), ErrCRC},
		"negative length":     {patched(good, lengthAt, 0xffffff00), ErrInvalid},
		"2 GiB length":        {patched(good, lengthAt, 0x7fffffff), ErrLimit},
		"unknown format":      {patched(good, magicAt-3, 9), ErrInvalid},
		"negative offset":     {patched(good, 0, 1<<31), ErrInvalid},
		"count too high":      {resealed(patched(good, countAt, 0x7fffffff)), ErrInvalid},
		"count too low":       {resealed(patched(good, countAt, 1)), ErrInvalid},
		"offset past last":    {resealed(patched(good, lastOffsetDeltaAt, 0)), ErrInvalid},
		"unknown codec":       {withBody(7, nil), ErrInvalid},
		"not gzip":            {withBody(Gzip, []byte("plain text")), ErrInvalid},
		"empty gzip":          {withBody(Gzip, nil), ErrInvalid},
		"not lz4":             {withBody(LZ4, []byte("plain text")), ErrInvalid},
		"not zstd":            {withBody(Zstd, []byte("plain text")), ErrInvalid},
		"null header key":     {withBody(NoCompression, []byte{16, 0, 0, 0, 1, 1, 2, 1, 1}), ErrInvalid},
		"too many headers":    {withBody(NoCompression, appendField(nil, manyHeaders)), ErrLimit},
		"nested wrapper":      {v1Wrapper(5, v1Wrapper(0, v1Message(0, NoCompression, nil))), ErrInvalid},
		"empty wrapper":       {v1Wrapper(5), ErrInvalid},
		"wrapper below inner": {v1Wrapper(1, v1Message(2, NoCompression, nil)), ErrInvalid},
	} {
		if _, _, err := decode(new(Decoder), c.input); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestClaimedSizesAreNotAllocated(t *testing.T) {
	for name, batch := range map[string][]byte{
		"snappy 100 MiB": withBody(Snappy, binary.AppendUvarint(nil, 100<<20)),
		"snappy 1 GiB":   withBody(Snappy, binary.AppendUvarint(nil, 1<<30)),
		"zstd 1 GiB":     withBody(Zstd, []byte("\x28\xb5\x2f\xfd\xa0\x00\x00\x00\x40\x01\x00\x00")),
		"lz4 2 GiB":      withBody(LZ4, []byte(lz4Magic+"\x60\x70\x00\xff\xff\xff\x7f")),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := decode(new(Decoder), batch)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || used > 1<<20 {
			t.Errorf("%s: allocated %d bytes and returned %v", name, used, err)
		}
	}
}

func TestWrapperOffsets(t *testing.T) {
	for wrapper, want := range map[int64][]int64{0: {0, 2}, 12: {10, 12}} {
		_, got, err := decode(new(Decoder), v1Wrapper(wrapper, v1Message(0, NoCompression, nil), v1Message(2, NoCompression, nil)))
		if err != nil || got[0].Offset != want[0] || got[1].Offset != want[1] {
			t.Errorf("wrapper at %d: got %v, %v", wrapper, got, err)
		}
	}
}

func TestLZ4FrameWithEveryOption(t *testing.T) {
	want := Record{Value: bytes.Repeat([]byte("kafka"), 1000)}
	body := build(t, NoCompression, want)[HeaderSize:]
	var frame bytes.Buffer
	w := lz4.NewWriter(&frame)
	err := w.Apply(lz4.BlockChecksumOption(true), lz4.ChecksumOption(true), lz4.SizeOption(uint64(len(body))))
	_, writeErr := w.Write(body)
	if err := errors.Join(err, writeErr, w.Close()); err != nil {
		t.Fatal(err)
	}
	if _, got, err := decode(new(Decoder), withBody(LZ4, frame.Bytes())); err != nil || !reflect.DeepEqual(got, []Record{want}) {
		t.Errorf("got %d records, %v", len(got), err)
	}
}

func typicalBatch(t testing.TB, codec Codec) Batch {
	r := Record{Key: []byte("order-42"), Value: bytes.Repeat([]byte(`{"id":42}`), 33), Headers: []Header{{"trace", []byte("1")}}}
	batch, err := ParseBatch(build(t, codec, slices.Repeat([]Record{r}, 50)...))
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

func TestSteadyDecodingAllocatesNothing(t *testing.T) {
	for _, codec := range []Codec{NoCompression, Snappy, LZ4} {
		var d Decoder
		batch := typicalBatch(t, codec)
		if n := testing.AllocsPerRun(10, func() { drain(t, &d, batch) }); n != 0 {
			t.Errorf("%s: %v allocations a batch", codec, n)
		}
	}
}

func drain(t testing.TB, d *Decoder, batch Batch) {
	for _, err := range d.Records(batch) {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	for _, codec := range codecs {
		b.Run(codec.String(), func(b *testing.B) {
			var d Decoder
			batch := typicalBatch(b, codec)
			b.SetBytes(int64(typicalBatch(b, NoCompression).Size))
			for b.Loop() {
				drain(b, &d, batch)
			}
		})
	}
}

// FuzzDecode skips the CRC, which would shield the parsers from nearly every input.
func FuzzDecode(f *testing.F) {
	segments, _ := filepath.Glob("../../logreader/testdata/logs/*/00000000000000000000.log")
	for _, path := range segments {
		data, err := os.ReadFile(path)
		first, parseErr := ParseBatch(data)
		if err != nil || parseErr != nil {
			f.Fatal(path, err, parseErr)
		}
		f.Add(first.Bytes)
	}
	known := func(err error) bool {
		known := []error{nil, ErrPadding, ErrTruncated, ErrInvalid, ErrCRC, ErrLimit}
		return slices.ContainsFunc(known, func(e error) bool { return errors.Is(err, e) })
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, data []byte) {
		batch, err := ParseBatch(data)
		if !known(err) {
			t.Fatal(err)
		}
		for r, err := range d.Records(batch) {
			if !known(err) || err == nil && batch.Magic == 2 && r.Offset > batch.LastOffset {
				t.Fatal(r, err)
			}
		}
	})
}

// Java writes a stream, whose frame does not say how large it is.
func TestZstdOfUnknownSize(t *testing.T) {
	for _, size := range []int{100, 64<<10 - 1, 64 << 10, 64<<10 + 1, 130 << 10, 512 << 10, 3 << 20} {
		for _, unit := range []string{"\x00", "a few words that repeat. "} {
			want := bytes.Repeat([]byte(unit), size/len(unit)+1)[:size]
			var stream bytes.Buffer
			w, _ := zstd.NewWriter(&stream,
				zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(128<<10))
			_, err := w.Write(want)
			if err := errors.Join(err, w.Flush(), w.Close()); err != nil {
				t.Fatal(err)
			}
			if got, err := new(inflater).inflate(Zstd, stream.Bytes()); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%d bytes of %q: got %d, %v", size, unit, len(got), err)
			}
		}
	}
}
