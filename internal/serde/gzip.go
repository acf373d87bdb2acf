package serde

import (
	"bytes"
	"fmt"

	"github.com/klauspost/compress/gzip"

	"kwhere/internal/serde/inflate"
)

const gzipPrefix = "gzip "

// decodeGzip inflates data once, and has decode read what it holds.
func decodeGzip(data []byte, decode func(inflated []byte) Decoded) Decoded {
	inflated, err := inflate.Gzip(data)
	if err != nil {
		return failed(data, fmt.Errorf("starts like gzip, but does not inflate: %w", err))
	}
	out := decode(inflated)
	out.inner = new(out)
	out.Raw, out.Format, out.Converted = data, gzipPrefix+out.Format, true
	return out
}

func compressGzip(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data) // a buffer cannot fail
	_ = w.Close()
	return out.Bytes()
}
