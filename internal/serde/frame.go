package serde

import (
	"encoding/binary"
	"errors"
)

// A Schema Registry's serializers put a frame before the data:
//
//	0x00 | schema id int32 | message indexes (Protobuf only) | data
//
// The indexes are a count and that many numbers, all zigzag varints. A count of
// 0 stands for the file's first message.
const frameSize = 5

const maxIndexes = 32

// frameID returns the schema id at the start of data, or 0 if there is none.
func frameID(data []byte) int {
	if len(data) < frameSize || data[0] != 0 {
		return 0
	}
	return int(max(int32(binary.BigEndian.Uint32(data[1:])), 0))
}

func cutIndexes(data []byte) (indexes []int, rest []byte, err error) {
	invalid := errors.New("no valid Protobuf message indexes follow the schema id")
	count, size := binary.Varint(data)
	if size <= 0 || count < 0 || count > maxIndexes {
		return nil, nil, invalid
	}
	if data = data[size:]; count == 0 {
		return []int{0}, data, nil
	}
	for range count {
		index, size := binary.Varint(data)
		if size <= 0 || index < 0 || index > 1<<20 {
			return nil, nil, invalid
		}
		indexes, data = append(indexes, int(index)), data[size:]
	}
	return indexes, data, nil
}

// frame returns what goes before data written with a schema of the registry.
func (c codec) frame() []byte {
	frame := binary.BigEndian.AppendUint32([]byte{0}, uint32(c.id))
	if c.message == nil {
		return frame
	}
	indexes := c.message.Indexes()
	if len(indexes) == 1 && indexes[0] == 0 {
		indexes = nil
	}
	frame = binary.AppendVarint(frame, int64(len(indexes)))
	for _, i := range indexes {
		frame = binary.AppendVarint(frame, int64(i))
	}
	return frame
}
