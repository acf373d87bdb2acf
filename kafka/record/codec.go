package record

import (
	"fmt"
	"strings"
)

// Codec is a compression type, numbered as in a batch's attributes.
type Codec int8

// The codecs that Kafka knows.
const (
	NoCompression Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

var codecNames = [...]string{"none", "gzip", "snappy", "lz4", "zstd"}

// ParseCodec reads a value of compression.type.
func ParseCodec(name string) (Codec, error) {
	for c, known := range codecNames {
		if strings.EqualFold(name, known) {
			return Codec(c), nil
		}
	}
	return NoCompression, fmt.Errorf("unknown compression type %q: use one of %s", name, strings.Join(codecNames[:], ", "))
}

// String returns the name that ParseCodec reads.
func (c Codec) String() string {
	if c < NoCompression || c > Zstd {
		return fmt.Sprintf("codec %d", int8(c))
	}
	return codecNames[c]
}
