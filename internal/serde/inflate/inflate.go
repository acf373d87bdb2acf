// Package inflate decompresses what producers compress inside a key or a value, up to a limit.
package inflate

import (
	"bytes"
	"compress/bzip2"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Limit is the most that one key or value may inflate to. It is below a batch's limit, since a screen holds many records.
const Limit = 32 << 20

// ErrLimit is the error for data that inflates beyond Limit.
var ErrLimit = fmt.Errorf("it inflates to more than the limit of %d MiB", Limit>>20)

// IsGzip reports whether data starts with gzip's magic number and its only method.
func IsGzip(data []byte) bool {
	return len(data) > 2 && data[0] == 0x1f && data[1] == 0x8b && data[2] == 8
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

// Gzip inflates a gzip stream.
func Gzip(data []byte) ([]byte, error) {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	return readAll(r)
}

// Zlib inflates a zlib stream.
func Zlib(data []byte) ([]byte, error) {
	r, err := zlib.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return readAll(r)
}

// Deflate inflates a deflate stream that has no header.
func Deflate(data []byte) ([]byte, error) { return readAll(flate.NewReader(bytes.NewReader(data))) }

// Bzip2 inflates a bzip2 stream.
func Bzip2(data []byte) ([]byte, error) { return readAll(bzip2.NewReader(bytes.NewReader(data))) }

// Zstd inflates Zstandard frames.
func Zstd(data []byte) ([]byte, error) {
	r, err := zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(Limit))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return readAll(r)
}

// Snappy inflates one Snappy block.
func Snappy(data []byte) ([]byte, error) {
	if size, err := s2.DecodedLen(data); err == nil && size > Limit {
		return nil, ErrLimit
	}
	return s2.Decode(nil, data)
}

func readAll(r io.Reader) ([]byte, error) {
	out, err := io.ReadAll(io.LimitReader(r, Limit+1))
	if len(out) > Limit {
		return nil, ErrLimit
	}
	return out, err
}
