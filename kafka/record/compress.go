package record

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Java frames snappy as the xerial library does: this header (a magic and two
// versions), then blocks, each after an i32 length.
const (
	xerialMagic     = "\x82SNAPPY\x00"
	xerialHeader    = xerialMagic + "\x00\x00\x00\x01\x00\x00\x00\x01"
	xerialBlockSize = 32 << 10
)

type streamWriter interface {
	io.WriteCloser
	Reset(io.Writer)
}

var (
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	lz4Writers  = sync.Pool{New: func() any {
		w := lz4.NewWriter(nil)
		// These are Java's settings. Constant options cannot fail on a new writer.
		_ = w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
		return w
	}}
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithWindowSize(1<<20), zstd.WithEncoderCRC(false))
	})
)

// compress appends the compressed form of src to dst.
func compress(codec Codec, dst, src []byte) ([]byte, error) {
	switch codec {
	case Gzip:
		return compressStream(&gzipWriters, dst, src)
	case Snappy:
		return compressXerial(dst, src), nil
	case LZ4:
		return compressStream(&lz4Writers, dst, src)
	case Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		return encoder.EncodeAll(src, dst), nil
	}
	return nil, fmt.Errorf("cannot compress with %s", codec)
}

func compressStream(writers *sync.Pool, dst, src []byte) ([]byte, error) {
	w, out := writers.Get().(streamWriter), bytes.NewBuffer(dst)
	defer writers.Put(w)
	w.Reset(out)
	if _, err := w.Write(src); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

func compressXerial(dst, src []byte) []byte {
	dst = append(dst, xerialHeader...)
	for block := range slices.Chunk(src, xerialBlockSize) {
		dst = slices.Grow(dst, 4+s2.MaxEncodedLen(len(block)))
		packed := s2.EncodeSnappy(dst[len(dst)+4:cap(dst)], block)
		dst = append(be.AppendUint32(dst, uint32(len(packed))), packed...)
	}
	return dst
}
