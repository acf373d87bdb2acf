package record

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// The most that one input byte can become. A block gets no more room than that, whatever it claims.
const (
	maxSnappyRatio = 22
	maxLZ4Ratio    = 255
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxInflatedSize), zstd.WithDecodeAllCapLimit(true))
})

// inflater decompresses into one buffer, which each call overwrites.
type inflater struct {
	out    []byte
	source bytes.Reader
	gzip   *gzip.Reader
}

func (f *inflater) inflate(codec Codec, src []byte) ([]byte, error) {
	var err error
	f.out = f.out[:0]
	switch codec {
	case NoCompression:
		return src, nil
	case Gzip:
		err = f.gunzip(src)
	case Snappy:
		err = f.unsnappy(src)
	case LZ4:
		err = f.unlz4(src)
	case Zstd:
		err = f.unzstd(src)
	default:
		return nil, invalidf("unknown %s", codec)
	}
	if errors.Is(err, ErrLimit) || len(f.out) > maxInflatedSize {
		f.out = nil
		return nil, errInflatedSize
	}
	if err != nil {
		return nil, invalidf("its %s data does not decompress: %v", codec, err)
	}
	return f.out, nil
}

// room returns n writable bytes past the output so far.
func (f *inflater) room(n int) []byte {
	if cap(f.out)-len(f.out) < n {
		// Doubling leaves less garbage behind than append's steps do.
		f.out = slices.Grow(f.out, max(n, min(len(f.out), maxInflatedSize-len(f.out))))
	}
	return f.out[len(f.out) : len(f.out)+n]
}

func (f *inflater) gunzip(src []byte) error {
	if f.gzip == nil {
		f.gzip = new(gzip.Reader)
	}
	f.source.Reset(src)
	err := f.gzip.Reset(&f.source)
	if err != nil {
		return err
	}
	for err == nil && len(f.out) <= maxInflatedSize {
		var n int
		n, err = f.gzip.Read(f.room(32 << 10))
		f.out = f.out[:len(f.out)+n]
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// unzstd starts again with more room until all fits. Left to grow the buffer
// itself, the library copies it once for each frame, and a batch may have thousands.
func (f *inflater) unzstd(src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	var first zstd.Header
	if first.Decode(src) == nil && first.FrameContentSize > maxInflatedSize {
		return ErrLimit
	}
	for size := max(int(first.FrameContentSize), 4*len(src), 64<<10); ; size = 8 * cap(f.out) {
		f.room(min(size, maxInflatedSize))
		out, err := decoder.DecodeAll(src, f.out)
		tooBig := errors.Is(err, zstd.ErrDecoderSizeExceeded)
		switch {
		case errors.Is(err, zstd.ErrWindowSizeExceeded), tooBig && cap(f.out) >= maxInflatedSize:
			return ErrLimit
		case !tooBig:
			f.out = out
			return err
		}
	}
}

// unsnappy reads Java's xerial framing, or the one bare block that librdkafka writes.
func (f *inflater) unsnappy(src []byte) error {
	if !bytes.HasPrefix(src, []byte(xerialMagic)) {
		return f.unsnappyBlock(src)
	}
	c := cursor{data: src}
	c.take(int64(len(xerialHeader)))
	for !c.done() {
		block := c.take(c.int32())
		if c.failed {
			return io.ErrUnexpectedEOF
		}
		if err := f.unsnappyBlock(block); err != nil {
			return err
		}
	}
	return nil
}

func (f *inflater) unsnappyBlock(block []byte) error {
	n, err := s2.DecodedLen(block)
	switch {
	case err != nil:
		return err
	case n > maxInflatedSize-len(f.out):
		return ErrLimit
	case n/maxSnappyRatio > len(block):
		return s2.ErrCorrupt
	}
	if _, err := s2.Decode(f.room(n), block); err != nil {
		return err
	}
	f.out = f.out[:len(f.out)+n]
	return nil
}

// An LZ4 frame, little-endian:
//
//	magic u32, flags u8, blockMax u8, [contentSize u64], headerChecksum u8,
//	blocks of (length u32, data, [checksum u32]), a zero length, [checksum u32]
const (
	lz4Magic            = "\x04\x22\x4d\x18"
	lz4HasContentSize   = 0x08
	lz4HasBlockChecksum = 0x10
	lz4StoredBlock      = 1 << 31
	lz4Window           = 64 << 10
)

// unlz4 walks the frame itself, because the library's reader refuses the wrong
// header checksum that Kafka writes in format v0. It skips all of the frame's
// checksums: the batch's CRC covers the same bytes.
func (f *inflater) unlz4(src []byte) error {
	c := cursor{data: src}
	header := c.take(7)
	if !bytes.HasPrefix(header, []byte(lz4Magic)) {
		return lz4.ErrInvalidFrame
	}
	flags, blockMax := header[4], 1<<(8+2*(header[5]>>4&7))
	if flags&lz4HasContentSize != 0 {
		c.take(8)
	}
	for len(f.out) <= maxInflatedSize {
		word := c.take(4)
		if c.failed {
			return io.ErrUnexpectedEOF
		}
		length := binary.LittleEndian.Uint32(word)
		if length == 0 {
			break
		}
		block := c.take(int64(length &^ lz4StoredBlock))
		if flags&lz4HasBlockChecksum != 0 {
			c.take(4)
		}
		if length&lz4StoredBlock != 0 {
			f.out = append(f.out, block...)
			continue
		}
		room := f.room(min(blockMax, min(len(block), blockMax)*maxLZ4Ratio))
		n, err := lz4.UncompressBlockWithDict(block, room, f.out[max(0, len(f.out)-lz4Window):])
		if err != nil {
			return err
		}
		f.out = f.out[:len(f.out)+n]
	}
	return nil
}
