package avroschema

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sync/atomic"

	"kwhere/internal/serde/inflate"
)

// An object container file carries its own schema:
//
//	"Obj" 0x01 | map of metadata | 16 bytes of marker | blocks
//
// A block is a count of objects, their size, the objects as avro.codec compresses them, and the marker.
const (
	containerMagic = "Obj\x01"
	markerSize     = 16
)

// IsContainer reports whether data starts as an object container file does.
func IsContainer(data []byte) bool { return bytes.HasPrefix(data, []byte(containerMagic)) }

// DecodeContainer returns a container's only object, or else an array of them. Its results are those of [Schema.Decode].
func DecodeContainer(data []byte) ([]byte, error) {
	file := decoder{in: data[len(containerMagic):]}
	metadata, err := file.metadata()
	if err != nil {
		return nil, err
	}
	schema, err := containerSchema(metadata["avro.schema"])
	if err != nil {
		return nil, err
	}
	marker, err := file.take(markerSize)
	if err != nil {
		return nil, err
	}
	objects := decoder{out: []byte{'['}}
	list := &node{kind: "array", item: schema.root}
	total, inflated := 0, 0
	for len(file.in) > 0 {
		count, block, err := file.block(metadata["avro.codec"], marker)
		if err != nil {
			return nil, err
		}
		inflated += len(block)
		if inflated > max(inflate.Limit, len(data)) {
			return nil, inflate.ErrLimit
		}
		objects.in = block
		for range count {
			objects.out = appendComma(objects.out, total)
			total++
			if err := objects.item(list); err != nil {
				return nil, fmt.Errorf("object %d: %w", total, err)
			}
		}
		if len(objects.in) > 0 {
			return nil, errors.New("a block is longer than its objects")
		}
	}
	if total == 1 {
		return objects.out[1:], objects.warning
	}
	return append(objects.out, ']'), objects.warning
}

func (d *decoder) metadata() (map[string]string, error) {
	metadata := map[string]string{}
	for {
		count, err := d.blockCount()
		if err != nil || count == 0 {
			return metadata, err
		}
		for range count {
			key, keyErr := d.sized()
			value, valueErr := d.sized()
			if err := cmp.Or(keyErr, valueErr); err != nil {
				return nil, err
			}
			metadata[string(key)] = string(value)
		}
	}
}

func (d *decoder) block(codec string, marker []byte) (count int64, objects []byte, err error) {
	count, countErr := d.long()
	data, dataErr := d.sized()
	end, endErr := d.take(markerSize)
	if err := cmp.Or(countErr, dataErr, endErr); err != nil {
		return 0, nil, err
	}
	if !bytes.Equal(end, marker) {
		return 0, nil, errors.New("a block does not end with the file's marker")
	}
	objects, err = inflateBlock(codec, data)
	return count, objects, err
}

func inflateBlock(codec string, data []byte) ([]byte, error) {
	switch codec {
	case "", "null":
		return data, nil
	case "deflate":
		return inflate.Deflate(data)
	case "bzip2":
		return inflate.Bzip2(data)
	case "zstandard":
		return inflate.Zstd(data)
	case "snappy":
		end := len(data) - crc32.Size
		if end < 0 {
			return nil, errShort
		}
		objects, err := inflate.Snappy(data[:end])
		if err == nil && crc32.ChecksumIEEE(objects) != binary.BigEndian.Uint32(data[end:]) {
			err = errors.New("a block's checksum is wrong")
		}
		return objects, err
	}
	return nil, fmt.Errorf("kwhere does not read the codec %.20q", codec)
}

type parsedSchema struct {
	text   string
	schema *Schema
}

// lastContainerSchema saves most of the parsing, as a topic's records tend to repeat one schema.
var lastContainerSchema atomic.Pointer[parsedSchema]

func containerSchema(text string) (*Schema, error) {
	if last := lastContainerSchema.Load(); last != nil && last.text == text {
		return last.schema, nil
	}
	schema, err := Parse(text)
	if err == nil {
		lastContainerSchema.Store(&parsedSchema{text, schema})
	}
	return schema, err
}
