package serde

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/serde/registry"
	"kwhere/kafka/record"
)

// Serializers name their schema in a frame before the data. Numbers are big-endian.
//
//	Confluent      0x00 | id int32, or 0x01 | GUID
//	Apicurio       0x00 | id int64
//	AWS Glue       0x03 | 0x00, or 0x05 for zlib | UUID of the schema's version
//	single object  0xC3 0x01 | Avro's fingerprint, little-endian
//
// Confluent's and Apicurio's may stand in a header instead. For Protobuf, what names the message follows.
const (
	frameSize        = 5
	guidFrameSize    = 17
	apicurioSize     = 9
	glueSize         = 18
	singleObjectSize = 10

	// maxLikelyID rules out ids that no registry reaches, and so most data that starts with a zero by chance.
	maxLikelyID = 1<<24 - 1
)

type framing int

const (
	unframed framing = iota
	confluent
	apicurio
	glue
	singleObject
)

// A frame is what a record says about the schema of its key or its value.
type frame struct {
	framing     framing
	ref         registry.Ref // for Glue, its GUID is the schema's version
	fingerprint uint64
	zlib        bool
	body        []byte // the data after the frame

	inHeader bool
	indexes  []byte // what follows the id in Confluent's header
	class    string // the Java class in Apicurio's header
	json     bool   // Apicurio's header says that the Avro is in JSON
	err      error  // why the header cannot be read
}

func (f frame) inRegistry() bool { return f.framing == confluent || f.framing == apicurio }

// mayBePlainNumbers is true where plain numbers look the same: a long, or several, whose high bytes are zero.
func (f frame) mayBePlainNumbers(data []byte) bool {
	return !f.inHeader && (f.framing == apicurio || f.framing == confluent && len(data) == Long.size())
}

func (f frame) String() string {
	switch f.framing {
	case glue:
		return "AWS Glue schema version " + f.ref.GUID
	case singleObject:
		return fmt.Sprintf("Avro fingerprint %016x", f.fingerprint)
	default:
		return f.ref.String()
	}
}

// label puts the frame's name for the schema into d.
func (f frame) label(d *Decoded) {
	if f.inRegistry() && f.ref.GUID == "" {
		d.SchemaID = int(f.ref.ID)
	} else if f.framing != unframed {
		d.schemaName = f.String()
	}
}

// frameOf looks in the headers first, as Java's deserializers do. It ignores an unlikely frame unless a frame is expected.
func frameOf(of role, headers []record.Header, data []byte, expected bool) frame {
	if f := headerFrame(of, headers); f.framing != unframed {
		f.inHeader, f.body = true, data
		return f
	}
	return prefixFrame(data, expected)
}

func prefixFrame(data []byte, expected bool) frame {
	plausible := func(id uint64) bool { return id > 0 && (id <= maxLikelyID || expected && id < 1<<31) }
	switch {
	case len(data) < frameSize:
	case data[0] == 0 && plausible(uint64(binary.BigEndian.Uint32(data[1:]))):
		return frame{framing: confluent, ref: registry.Ref{ID: int64(binary.BigEndian.Uint32(data[1:]))}, body: data[frameSize:]}
	case data[0] == 0 && len(data) >= apicurioSize && plausible(binary.BigEndian.Uint64(data[1:])):
		ref := registry.Ref{ID: int64(binary.BigEndian.Uint64(data[1:])), Space: registry.GlobalIDs}
		return frame{framing: apicurio, ref: ref, body: data[apicurioSize:]}
	case data[0] == 1 && len(data) >= guidFrameSize && expected:
		return frame{framing: confluent, ref: registry.Ref{GUID: formatUUID(data[1:guidFrameSize])}, body: data[guidFrameSize:]}
	case data[0] == 3 && (data[1] == 0 || data[1] == 5) && len(data) >= glueSize:
		return frame{framing: glue, ref: registry.Ref{GUID: formatUUID(data[2:glueSize])}, zlib: data[1] == 5, body: data[glueSize:]}
	case data[0] == 0xc3 && data[1] == 1 && len(data) >= singleObjectSize:
		return frame{framing: singleObject, fingerprint: binary.LittleEndian.Uint64(data[2:]), body: data[singleObjectSize:]}
	}
	return frame{}
}

// mayBeFramed is a quick test before frameOf, for the many records that have no frame. It has false positives only.
func mayBeFramed(headers []record.Header, data []byte) bool {
	if len(data) >= frameSize && (data[0] <= 3 || data[0] == 0xc3) && prefixFrame(data, false).framing != unframed {
		return true
	}
	for i := range headers {
		if name := headers[i].Key; strings.HasSuffix(name, "_schema_id") || strings.HasPrefix(name, "apicurio.") {
			return true
		}
	}
	return false
}

func headerFrame(of role, headers []record.Header) frame {
	if !mayBeFramed(headers, nil) {
		return frame{}
	}
	last := func(prefix, suffix string) []byte {
		for _, h := range slices.Backward(headers) {
			if h.Key == prefix+string(of)+suffix {
				return h.Value
			}
		}
		return nil
	}
	if value := last("__", "_schema_id"); value != nil {
		f := prefixFrame(value, true)
		if f.framing != confluent {
			return frame{framing: confluent, err: fmt.Errorf("the header __%s_schema_id holds neither a schema id nor a GUID", of)}
		}
		f.indexes = f.body
		return f
	}
	f := frame{framing: apicurio, class: string(last("apicurio.", ".msgType")), json: string(last("apicurio.", ".encoding")) == "JSON"}
	if id := last("apicurio.", ".globalId"); len(id) == Long.size() {
		f.ref = registry.Ref{ID: int64(binary.BigEndian.Uint64(id)), Space: registry.GlobalIDs}
		return f
	}
	if id := last("apicurio.", ".contentId"); len(id) == Long.size() {
		f.ref = registry.Ref{ID: int64(binary.BigEndian.Uint64(id)), Space: registry.ContentIDs}
		return f
	}
	return frame{}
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
