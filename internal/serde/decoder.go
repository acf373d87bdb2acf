package serde

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/serde/registry"
	"kwhere/kafka/record"
)

// A Decoder makes keys and values readable. It is safe for concurrent use. The
// zero Decoder detects formats and has no registry.
//
// The first record with a new schema id waits for the registry, so a screen
// decodes in a command, not while it draws.
type Decoder struct {
	key, value side
	cache      *schemaCache // nil without a registry
}

// A role is "key" or "value", as at the end of a subject's usual name.
type role string

const keyRole, valueRole role = "key", "value"

func (of role) data(r *record.Record) []byte {
	if of == keyRole {
		return r.Key
	}
	return r.Value
}

// A side is how keys, or values, are read.
type side struct {
	format Format
	file   codec // if the format names one
	hint   Type  // from the settings
}

// NewDecoder loads the schema files that the formats name. The client may be nil.
func NewDecoder(ctx context.Context, key, value Format, client *registry.Client) (*Decoder, error) {
	var d Decoder
	if client != nil {
		d.cache = newSchemaCache(client)
	}
	return d.With(ctx, key, value)
}

// With returns a decoder for other formats that shares d's registry and schemas.
func (d *Decoder) With(ctx context.Context, key, value Format) (*Decoder, error) {
	other := &Decoder{key: side{format: key, hint: d.key.hint}, value: side{format: value, hint: d.value.hint}, cache: d.cache}
	for _, s := range []*side{&other.key, &other.value} {
		err := s.format.checkRegistry(d.Registry())
		if s.format.isFile() {
			s.file, err = loadFile(ctx, s.format)
		}
		if err != nil {
			return nil, err
		}
	}
	return other, nil
}

// Formats returns the formats that d was given.
func (d *Decoder) Formats() (key, value Format) { return d.key.format, d.value.format }

// Registry returns d's registry, or nil.
func (d *Decoder) Registry() *registry.Client {
	if d.cache == nil {
		return nil
	}
	return d.cache.client
}

// Key decodes a record's key. It never fails: see Decoded.Err.
func (d *Decoder) Key(ctx context.Context, topic string, r *record.Record) Decoded {
	return d.decode(ctx, &d.key, topic, keyRole, r)
}

// Value decodes a record's value.
func (d *Decoder) Value(ctx context.Context, topic string, r *record.Record) Decoded {
	return d.decode(ctx, &d.value, topic, valueRole, r)
}

// MayConvertKey is a very cheap test. When it is false, Key would neither
// convert nor ask for a schema, and a search of the raw bytes is enough.
func (d *Decoder) MayConvertKey(topic string, r *record.Record) bool {
	return d.key.mayConvert(topic, r.Key)
}

// MayConvertValue is MayConvertKey for a value.
func (d *Decoder) MayConvertValue(topic string, r *record.Record) bool {
	return d.value.mayConvert(topic, r.Value)
}

func (s *side) isAuto() bool { return s.format.scheme == "" && s.format.typ == "" }

func (s *side) mayConvert(topic string, data []byte) bool {
	if s.isAuto() {
		return seemsFramed(data) || s.fitsHint(data) || isKafkasOwn(topic)
	}
	return s.format.typ != String && s.format.scheme != schemeJSON
}

func (d *Decoder) decode(ctx context.Context, s *side, topic string, of role, r *record.Record) Decoded {
	data := of.data(r)
	switch {
	case data == nil:
		return Decoded{Kind: Null, Format: "null"}
	case s.isAuto() && isKafkasOwn(topic):
		return decodeKafkasOwn(topic, of, r)
	case s.isAuto() && s.fitsHint(data):
		return decodeTyped(s.hint, data)
	case s.format.typ != "":
		return decodeTyped(s.format.typ, data)
	case s.format.scheme == schemeJSON:
		return decodeJSON(data)
	case s.file.schema != nil:
		return s.file.readLocal(data)
	case s.format.scheme == schemeProtobuf:
		return decodeFields(data)
	case s.format.needsRegistry() && frameID(data) == 0:
		return failed(data, errors.New("not Schema Registry data, which starts with a zero byte and a schema id"))
	case s.format.needsRegistry():
		return d.decodeFramed(ctx, topic, of, data)
	case d.cache == nil || !seemsFramed(data):
		return Detect(data)
	}
	out := d.decodeFramed(ctx, topic, of, data)
	if len(data) == Long.size() && (errors.Is(out.Err, registry.ErrNotFound) || errors.Is(out.Err, errTooManyIDs)) {
		return plain(data) // many a long starts like a frame
	}
	return out
}

func (d *Decoder) decodeFramed(ctx context.Context, topic string, of role, data []byte) Decoded {
	s, err := d.cache.get(ctx, frameID(data), of)
	if err != nil {
		return withoutSchema(data, err)
	}
	c, payload := codec{schema: s}, data[frameSize:]
	if s.proto != nil {
		var indexes []int
		if indexes, payload, err = cutIndexes(payload); err == nil {
			c.message, err = s.proto.MessageAt(indexes)
		}
	}
	var out Decoded
	if err == nil {
		out, err = c.read(data, payload)
	}
	if err != nil {
		return failed(data, fmt.Errorf("does not fit %s schema id %d: %w", s.language, s.id, err))
	}
	// One schema may be in many subjects.
	if usual := topic + "-" + string(of); slices.Contains(s.subjects, usual) {
		out.Subject = usual
	} else if len(s.subjects) > 0 {
		out.Subject = s.subjects[0]
	}
	return out
}

// readLocal also takes data with a frame, for those who have the file but no registry.
func (c codec) readLocal(data []byte) Decoded {
	out, err := c.read(data, data)
	if err == nil {
		return out
	}
	if frameID(data) != 0 {
		payload, cutErr := data[frameSize:], error(nil)
		if c.message != nil {
			_, payload, cutErr = cutIndexes(payload)
		}
		if cutErr == nil {
			if out, err = c.read(data, payload); err == nil {
				return out
			}
		}
	}
	return failed(data, fmt.Errorf("does not fit the %s schema: %w", c.language, err))
}

// read decodes payload, which is data or what follows its frame.
func (c codec) read(data, payload []byte) (Decoded, error) {
	text, note, err := c.decode(payload)
	frame := data[:len(data)-len(payload)]
	out := Decoded{
		Kind: JSON, Data: text, Raw: data, Format: string(c.language), SchemaID: frameID(frame),
		Converted: true, Note: note, codec: c, frame: frame,
	}
	if c.message != nil {
		out.Message = c.message.Name()
	}
	return out, err
}
