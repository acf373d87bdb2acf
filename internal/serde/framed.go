package serde

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/inflate"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
	"kwhere/internal/serde/registry"
)

// A part is a key or a value on its way through a Decoder.
type part struct {
	topic string
	role  role
	data  []byte
	frame frame
	only  *jsontext.Selection // nil for everything
}

// fromRegistry decodes with the schema that the frame names.
func (d *Decoder) fromRegistry(ctx context.Context, format Format, p part) Decoded {
	out := d.withRef(ctx, format, p, p.frame.ref)
	if p.frame.framing != apicurio || p.frame.inHeader || !d.Registry().IsApicurio() {
		return out
	}
	// Nothing in Apicurio's frame says whether the id is a global one, its default, or a content id.
	other := d.withRef(ctx, format, p, registry.Ref{ID: p.frame.ref.ID, Space: registry.ContentIDs})
	switch {
	case !other.isComplete():
	case out.isComplete() && !bytes.Equal(out.Data, other.Data):
		out.warn(fmt.Sprintf("schema id %d was taken as a global id; as a content id it names another schema, which fits too",
			out.SchemaID))
	case !out.isComplete() && !errors.Is(out.Err, registry.ErrUnavailable):
		return other
	}
	return out
}

func (d *Decoder) withRef(ctx context.Context, format Format, p part, ref registry.Ref) Decoded {
	if p.frame.err != nil {
		return failed(p.data, p.frame.err)
	}
	key := schemaKey{ref: ref, topic: p.topic, role: p.role}
	if format.scheme == schemeSubject {
		key.topic, key.subject = "", format.source
	}
	s, err := d.cache.get(ctx, key)
	if err != nil {
		return withoutSchema(p, err)
	}
	out, err := codec{schema: s}.readFramed(p)
	if err != nil {
		err = fmt.Errorf("does not fit %s %s: %w", s.language, ref, err)
		if !out.Converted {
			return failed(p.data, err)
		}
	}
	out.Err, out.Subject = err, s.subject
	if s.warning != "" {
		out.warn(s.warning)
	}
	return out
}

// readFramed decodes the data after a frame. A result can be Converted and have an error, if Java would tolerate that error.
func (c codec) readFramed(p part) (out Decoded, err error) {
	f := p.frame
	if f.zlib {
		f.body, err = inflate.Zlib(f.body)
		if err != nil {
			return out, err
		}
	}
	payload := f.body
	if c.proto != nil {
		c.message, payload, err = f.message(c.proto, c.message)
		if err != nil {
			return out, err
		}
	}
	if f.json {
		c = codec{schema: &schema{language: registry.JSONSchema}}
	}
	c.bareBytes = f.framing == confluent && c.avro != nil && c.avro.IsBytes()
	out, err = c.read(p.data, payload, p.only)
	if f.zlib || f.json {
		out.codec = codec{} // it could not be encoded again as it was
	} else {
		out.frame = p.data[:len(p.data)-len(payload)]
	}
	f.label(&out)
	return out, err
}

// fromFile decodes with a local schema. But if a frame names the writer's schema and the registry has it, that one is used.
func (d *Decoder) fromFile(ctx context.Context, s *side, p part) Decoded {
	var bare Decoded
	if !p.frame.inHeader {
		bare = s.file.readBare(p.data, p.only)
	}
	if p.frame.framing == unframed {
		return bare
	}
	if p.frame.inRegistry() && d.cache != nil {
		if out := d.fromRegistry(ctx, s.format, p); out.codec.schema != nil && (out.isComplete() || !bare.Converted) {
			if bare.isComplete() {
				out.warn(fmt.Sprintf("read by the frame that names %s, though the bytes also fit %s as they are", p.frame, s.format.source))
			}
			return out
		}
	}
	if bare.isComplete() { // Avro data may start like a frame by chance
		return bare
	}
	return s.readUnchecked(p)
}

// readUnchecked uses the local schema in place of the one that the frame names.
func (s *side) readUnchecked(p part) Decoded {
	c := s.file
	if p.frame.err != nil {
		return failed(p.data, p.frame.err)
	}
	checked := p.frame.framing == singleObject
	if checked && (c.avro == nil || c.avro.Fingerprint() != p.frame.fingerprint) {
		return failed(p.data, fmt.Errorf("was written with the schema of %s, which %s is not", p.frame, s.format.source))
	}
	if c.message != nil {
		narrowed := *c.schema
		narrowed.proto = c.proto.Of(c.message)
		c.schema = &narrowed
	}
	out, err := c.readFramed(p)
	if err != nil && (!out.Converted || suggestsOtherSchema(err)) {
		return failed(p.data, fmt.Errorf("names %s, and does not fit the local %s schema: %w", p.frame, c.language, err))
	}
	out.Err = err
	if !checked && c.language != registry.JSONSchema {
		out.warn(fmt.Sprintf("%s was not checked against %s, which wrote the data: if they differ, values may stand under wrong names",
			s.format.source, p.frame))
	}
	return out
}

func (c codec) readBare(data []byte, only *jsontext.Selection) Decoded {
	if c.noMessage != nil && c.message == nil {
		return failed(data, c.noMessage)
	}
	out, err := c.read(data, data, only)
	if err != nil && (!out.Converted || suggestsOtherSchema(err)) {
		return failed(data, fmt.Errorf("does not fit the %s schema: %w", c.language, err))
	}
	out.Err = err
	return out
}

// suggestsOtherSchema reports the errors that are tolerated only if the record itself named the schema.
func suggestsOtherSchema(err error) bool {
	return errors.Is(err, avroschema.ErrLeftOver) || errors.Is(err, protoschema.ErrNoKnownField)
}

// withoutSchema shows what it can of framed data whose schema is not available.
func withoutSchema(p part, err error) Decoded {
	f := p.frame
	if f.zlib {
		f.body, _ = inflate.Zlib(f.body) // if that fails, there is nothing to show but the bytes
	}
	if isDocument(f.body) && f.framing != singleObject {
		out := converted(schemeJSON, p.data, f.body, nil)
		out.frame, out.compressed = p.data[:len(p.data)-len(p.frame.body)], f.zlib
		f.label(&out)
		return out
	}
	if _, message, cutErr := f.cutIndexes(); cutErr == nil && f.framing == confluent && !f.mayBePlainNumbers(p.data) && len(message) > 0 {
		if out := decodeFields(p); out.Err == nil {
			out.Converted, out.Note, out.Err = false, "possibly Protobuf, shown by field number", err
			return out
		}
	}
	return failed(p.data, err)
}

// decodeFields reads Protobuf with no schema. No message starts with a byte below 8, so a frame cannot be mistaken.
func decodeFields(p part) Decoded {
	f, message := p.frame, p.data
	switch f.framing {
	case confluent, apicurio:
		if name, rest := cutTypeName(f.body); name != "" && !f.inHeader {
			message = rest
		} else if _, rest, err := f.cutIndexes(); err == nil {
			message = rest
		}
	case glue:
		if f.zlib {
			f.body, _ = inflate.Zlib(f.body) // if that fails, so does the reading of the bytes as they are
		}
		if len(f.body) > 0 && f.body[0] < 0x80 {
			message = f.body[1:]
		}
	default:
		f = frame{}
	}
	text, err := protoschema.Fields(message)
	out := converted("protobuf fields", p.data, text, err)
	if err == nil {
		f.label(&out)
	}
	return out
}
