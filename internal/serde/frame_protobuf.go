package serde

import (
	"cmp"
	"encoding/binary"
	"errors"
	"strings"

	"kwhere/internal/serde/protoschema"
)

// message returns the Protobuf message that the frame names, and the data after that name.
// The fallback, which may be nil, is used where a frame need not name a message.
func (f frame) message(file *protoschema.File, fallback *protoschema.Message) (m *protoschema.Message, payload []byte, err error) {
	if f.framing == glue {
		rank, size := binary.Uvarint(f.body)
		if size <= 0 {
			return nil, nil, errors.New("no number of a Protobuf message follows the frame")
		}
		m, err = file.MessageByRank(rank)
		return m, f.body[size:], err
	}
	if name, rest := cutTypeName(f.body); name != "" && !f.inHeader {
		m, err = file.Message(name)
		if err == nil || f.framing == apicurio {
			return m, rest, err
		}
	}
	if f.framing == apicurio && f.inHeader {
		m, err = file.Message(f.class[strings.LastIndexAny(f.class, ".$")+1:])
		if err != nil && (f.class == "" || strings.HasSuffix(f.class, ".DynamicMessage")) {
			m, err = file.Message("")
			m = cmp.Or(m, fallback)
			if m != nil {
				err = nil
			}
		}
		return m, f.body, err
	}
	indexes, payload, err := f.cutIndexes()
	if err != nil {
		return nil, nil, err
	}
	m, err = file.MessageAt(indexes)
	return m, payload, err
}

// cutTypeName reads how Apicurio names a message: a length, and a message whose field 1 is the name.
func cutTypeName(data []byte) (name string, rest []byte) {
	if len(data) < 4 || data[0] >= 0x80 || data[1] != 0x0a || data[2] != data[0]-2 || len(data) <= int(data[0]) || data[0] < 3 {
		return "", data
	}
	return string(data[3 : 1+data[0]]), data[1+data[0]:]
}

func (f frame) cutIndexes() (indexes []int, payload []byte, err error) {
	if !f.inHeader {
		return cutIndexes(f.body)
	}
	indexes, _, err = cutIndexes(f.indexes)
	return indexes, f.body, err
}

const maxIndexes = 32

var errNoIndexes = errors.New("no valid Protobuf message indexes follow the schema id")

// cutIndexes reads how Confluent names a message: a count and that many numbers, all zigzag varints.
// A count of 0 stands for the file's first message.
func cutIndexes(data []byte) (indexes []int, rest []byte, err error) {
	count, size := binary.Varint(data)
	if size <= 0 || count < 0 || count > maxIndexes {
		return nil, nil, errNoIndexes
	}
	data = data[size:]
	if count == 0 {
		return []int{0}, data, nil
	}
	for range count {
		index, size := binary.Varint(data)
		if size <= 0 || index < 0 || index > 1<<20 {
			return nil, nil, errNoIndexes
		}
		indexes, data = append(indexes, int(index)), data[size:]
	}
	return indexes, data, nil
}
