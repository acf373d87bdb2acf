package protoschema

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"kwhere/internal/serde/jsontext"
)

const (
	maxDepth = 1000
	// Each Any is parsed anew, so the work grows with the square of their nesting.
	maxAnyDepth = 16
)

// A Decoded is a message as JSON.
type Decoded struct {
	JSON []byte
	// Unknown says that there are fields which the schema does not have.
	Unknown bool
	// Verbatim, if not empty, says which part has no JSON form, and so is shown as it is and cannot be encoded again.
	Verbatim string
}

// ErrNoKnownField comes with a Decoded that has only fields by number.
var ErrNoKnownField = errors.New("none of its fields is in the schema")

// Decode returns data in Protobuf's JSON mapping, compact, with the schema's field names, zero values written out
// and 64-bit integers as numbers: so a filter can say .count == 0. Fields that the schema lacks show by number.
//
// The library's own JSON will not do, as it drops those fields and gives up a whole message for one part of it.
func (m *Message) Decode(data []byte) (Decoded, error) { return m.decode(data, false) }

// DecodeKnown is Decode without the fields that the schema lacks.
func (m *Message) DecodeKnown(data []byte) (Decoded, error) { return m.decode(data, true) }

func (m *Message) decode(data []byte, discard bool) (Decoded, error) {
	w := jsonWriter{types: m.types, discard: discard}
	msg, err := w.unmarshal(data, m.descriptor)
	if err != nil {
		return Decoded{}, withoutLibraryPrefix(err)
	}
	w.JSON = make([]byte, 0, 64+3*len(data))
	w.message(msg)
	if len(data) > 0 && len(msg.GetUnknown()) == len(data) {
		err = ErrNoKnownField
	}
	return w.Decoded, err
}

type jsonWriter struct {
	Decoded
	types    *dynamicpb.Types
	discard  bool
	anyDepth int
}

func (w *jsonWriter) unmarshal(data []byte, descriptor protoreflect.MessageDescriptor) (*dynamicpb.Message, error) {
	msg := dynamicpb.NewMessage(descriptor)
	options := proto.UnmarshalOptions{Resolver: w.types, RecursionLimit: maxDepth, AllowPartial: true, DiscardUnknown: w.discard}
	return msg, options.Unmarshal(data, msg)
}

func (w *jsonWriter) write(text string) { w.JSON = append(w.JSON, text...) }

func (w *jsonWriter) string(text string) {
	w.JSON = jsontext.AppendString(w.JSON, strings.ToValidUTF8(text, "\ufffd"))
}

// comma goes before a member or an element, unless it is the first.
func (w *jsonWriter) comma() {
	if last := w.JSON[len(w.JSON)-1]; last != '{' && last != '[' {
		w.write(",")
	}
}

func (w *jsonWriter) key(name string) {
	w.comma()
	w.string(name)
	w.write(":")
}

func (w *jsonWriter) message(msg protoreflect.Message) {
	if !w.wellKnown(msg) {
		w.write("{")
		w.members(msg)
		w.write("}")
	}
}

func (w *jsonWriter) members(msg protoreflect.Message) {
	fields := msg.Descriptor().Fields()
	for i := range fields.Len() {
		if field := fields.Get(i); !field.HasPresence() || msg.Has(field) {
			w.key(string(field.Name()))
			w.field(field, msg.Get(field))
		}
	}
	if msg.Descriptor().ExtensionRanges().Len() > 0 {
		w.extensions(msg)
	}
	if unknown := msg.GetUnknown(); len(unknown) > 0 {
		w.Unknown = true
		w.byNumber(unknown)
	}
}

func (w *jsonWriter) extensions(msg protoreflect.Message) {
	var set []protoreflect.FieldDescriptor
	for field := range msg.Range {
		if field.IsExtension() {
			set = append(set, field)
		}
	}
	slices.SortFunc(set, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.FullName(), b.FullName()) })
	for _, field := range set {
		w.key("[" + string(field.FullName()) + "]")
		w.field(field, msg.Get(field))
	}
}

// byNumber adds fields that have no schema to the open object.
func (w *jsonWriter) byNumber(data []byte) {
	object, err := Fields(data)
	switch {
	case err != nil:
		w.key("value")
		w.string(fmt.Sprintf("bytes %x", data))
	case len(data) > 0:
		w.comma()
		w.JSON = append(w.JSON, object[1:len(object)-1]...)
	}
}

func (w *jsonWriter) field(field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch {
	case field.IsList():
		w.write("[")
		for i := range v.List().Len() {
			w.comma()
			w.value(field, v.List().Get(i))
		}
		w.write("]")
	case field.IsMap():
		w.write("{")
		for _, key := range sortedKeys(v.Map()) {
			w.key(key.String())
			w.value(field.MapValue(), v.Map().Get(key))
		}
		w.write("}")
	default:
		w.value(field, v)
	}
}

func sortedKeys(m protoreflect.Map) []protoreflect.MapKey {
	keys := make([]protoreflect.MapKey, 0, m.Len())
	for key := range m.Range {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, func(a, b protoreflect.MapKey) int {
		switch a.Interface().(type) {
		case int32, int64:
			return cmp.Compare(a.Int(), b.Int())
		case uint32, uint64:
			return cmp.Compare(a.Uint(), b.Uint())
		}
		return cmp.Compare(a.String(), b.String())
	})
	return keys
}

func (w *jsonWriter) value(field protoreflect.FieldDescriptor, v protoreflect.Value) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		w.message(v.Message())
	case protoreflect.StringKind:
		w.string(v.String())
	case protoreflect.BytesKind:
		w.string(base64.StdEncoding.EncodeToString(v.Bytes()))
	case protoreflect.BoolKind:
		w.JSON = strconv.AppendBool(w.JSON, v.Bool())
	case protoreflect.EnumKind:
		w.enum(field.Enum(), v.Enum())
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		w.float(v)
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		w.JSON = strconv.AppendUint(w.JSON, v.Uint(), 10)
	default:
		w.JSON = strconv.AppendInt(w.JSON, v.Int(), 10)
	}
}

func (w *jsonWriter) enum(enum protoreflect.EnumDescriptor, number protoreflect.EnumNumber) {
	switch value := enum.Values().ByNumber(number); {
	case enum.FullName() == "google.protobuf.NullValue":
		w.write("null")
	case value == nil:
		w.JSON = strconv.AppendInt(w.JSON, int64(number), 10)
	default:
		w.string(string(value.Name()))
	}
}

func (w *jsonWriter) float(v protoreflect.Value) {
	switch f := v.Float(); {
	case math.IsNaN(f):
		w.string("NaN")
	case math.IsInf(f, 1):
		w.string("Infinity")
	case math.IsInf(f, -1):
		w.string("-Infinity")
	default:
		text, _ := json.Marshal(v.Interface()) // fails only for the cases above
		w.JSON = append(w.JSON, text...)
	}
}
