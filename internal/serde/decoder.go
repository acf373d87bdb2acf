package serde

import (
	"cmp"
	"context"
	"errors"

	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/inflate"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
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
	warn       func(string)
	byTopic    map[string]*Decoder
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
	other := &Decoder{
		key: side{format: key, hint: d.key.hint}, value: side{format: value, hint: d.value.hint}, cache: d.cache, warn: d.warn,
	}
	for _, s := range []*side{&other.key, &other.value} {
		err := s.format.checkRegistry(d.Registry())
		if s.format.isFile() {
			s.file, err = loadFile(ctx, s.format)
			if errors.Is(err, protoschema.ErrSeveralMessages) { // a frame names the message
				s.file.noMessage, err = err, nil
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return other, nil
}

// WithTopics returns a decoder that leaves the records of some topics to others. It is not for finding a key,
// which is typed in one format.
func (d *Decoder) WithTopics(byTopic map[string]*Decoder) *Decoder {
	other := *d
	other.byTopic = byTopic
	return &other
}

// of returns the decoder that reads a topic.
func (d *Decoder) of(topic string) *Decoder {
	if len(d.byTopic) == 0 {
		return d
	}
	return cmp.Or(d.byTopic[topic], d)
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
	d = d.of(topic)
	return d.decode(ctx, &d.key, topic, keyRole, r, nil)
}

// Value decodes a record's value.
func (d *Decoder) Value(ctx context.Context, topic string, r *record.Record) Decoded {
	d = d.of(topic)
	return d.decode(ctx, &d.value, topic, valueRole, r, nil)
}

// PartOfKey is Key for a reader of only some parts. If it is JSON, the others may be left out, so it is not to be shown.
func (d *Decoder) PartOfKey(ctx context.Context, topic string, r *record.Record, only *jsontext.Selection) Decoded {
	d = d.of(topic)
	return d.decode(ctx, &d.key, topic, keyRole, r, only)
}

// PartOfValue is PartOfKey for a value.
func (d *Decoder) PartOfValue(ctx context.Context, topic string, r *record.Record, only *jsontext.Selection) Decoded {
	d = d.of(topic)
	return d.decode(ctx, &d.value, topic, valueRole, r, only)
}

// KeyIsPlain is a very cheap test. When it is true and the key is a JSON object or array, Key returns just that.
func (d *Decoder) KeyIsPlain(topic string, r *record.Record) bool {
	return d.of(topic).key.format.typ == "" && !d.MayConvertKey(topic, r)
}

// ValueIsPlain is KeyIsPlain for a value.
func (d *Decoder) ValueIsPlain(topic string, r *record.Record) bool {
	return d.of(topic).value.format.typ == "" && !d.MayConvertValue(topic, r)
}

// MayConvertKey is a very cheap test. When it is false, Key would neither
// convert nor ask for a schema, and a search of the raw bytes is enough.
func (d *Decoder) MayConvertKey(topic string, r *record.Record) bool {
	return d.of(topic).key.mayConvert(topic, r.Headers, r.Key)
}

// MayConvertValue is MayConvertKey for a value.
func (d *Decoder) MayConvertValue(topic string, r *record.Record) bool {
	return d.of(topic).value.mayConvert(topic, r.Headers, r.Value)
}

// WithWarnings returns a decoder that also reports each Decoded.Warning, from any goroutine. A search can then show the
// warnings even if it shows none of the records.
func (d *Decoder) WithWarnings(warn func(string)) *Decoder {
	other := *d
	other.warn = warn
	return &other
}

func (s *side) isAuto() bool {
	return s.format.scheme == "" && s.format.typ == "" && s.format.window == ""
}

func (s *side) mayConvert(topic string, headers []record.Header, data []byte) bool {
	switch {
	case s.isAuto():
		return mayBeFramed(headers, data) || s.fitsHint(data) || inflate.IsGzip(data) || avroschema.IsContainer(data) ||
			isInternalTopic(topic)
	case s.format.window != "":
		return true
	case s.format.scheme == schemeJSON:
		return inflate.IsGzip(data)
	}
	return s.format.typ != String
}

func (d *Decoder) decode(ctx context.Context, s *side, topic string, of role, r *record.Record, only *jsontext.Selection) (out Decoded) {
	data := of.data(r)
	if s.format.window != "" { // the selection is of what the window wraps around the data
		only = nil
	}
	read := func(data []byte) Decoded {
		return d.read(ctx, s, part{topic, of, data, frameOf(of, r.Headers, data, s.format.needsRegistry()), only})
	}
	switch {
	case data == nil:
		return Decoded{Kind: Null, Format: "null"}
	case s.isAuto() && isInternalTopic(topic):
		return decodeInternalTopic(topic, of, r)
	case s.format.window != "":
		out = s.format.window.decode(data, read)
	case s.format.typ == "" && inflate.IsGzip(data) && !s.fitsHint(data):
		out = decodeGzip(data, read)
		out.Guessed = out.Guessed || s.isAuto() && !out.Converted
	default:
		out = read(data)
	}
	if out.Warning != "" && d.warn != nil {
		d.warn(out.Warning)
	}
	return out
}

func (d *Decoder) read(ctx context.Context, s *side, p part) Decoded {
	switch {
	case s.format.typ != "":
		return decodeTyped(s.format.typ, p.data)
	case s.format.scheme == schemeJSON:
		return decodeJSON(p.data)
	case s.format.scheme == schemeProtobuf && s.file.schema == nil:
		return decodeFields(p)
	case s.format.needsRegistry() && !p.frame.inRegistry():
		return failed(p.data,
			errors.New("not Schema Registry data, which starts with a zero byte and a schema id, or has the id in a header"))
	case s.format.needsRegistry():
		return d.fromRegistry(ctx, s.format, p)
	case avroschema.IsContainer(p.data):
		out := decodeContainer(p.data)
		out.Guessed = s.file.schema == nil
		return out
	case s.file.schema != nil:
		return d.fromFile(ctx, s, p)
	case s.isAuto() && s.fitsHint(p.data) && !p.frame.inHeader:
		return decodeHinted(s.hint, p.data)
	case d.cache == nil || !p.frame.inRegistry():
		return detect(p)
	}
	out := d.fromRegistry(ctx, s.format, p)
	switch {
	case !p.frame.mayBePlainNumbers(p.data):
	case out.Err == nil && len(p.data) == Long.size():
		out.warnOfLong(p)
	case out.Err == nil || !d.isFalseFrame(p, out.Err):
	case suggestsOtherSchema(out.Err):
		return plain(p.data)
	default:
		return plainDespiteFrame(p)
	}
	return out
}

// isFalseFrame decides whether bytes that start like a frame, and did not decode, are really plain numbers.
func (d *Decoder) isFalseFrame(p part, err error) bool {
	if p.frame.framing == apicurio && d.Registry().IsApicurio() && len(p.data)%Long.size() != 0 {
		return false
	}
	return errors.Is(err, registry.ErrNotFound) || errors.Is(err, errTooManyIDs) || suggestsOtherSchema(err)
}
