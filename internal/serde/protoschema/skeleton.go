package protoschema

import (
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"kwhere/internal/serde/jsontext"
)

// maxSkeletonFields is where a skeleton stops descending, since shared types can multiply its size without bound.
const maxSkeletonFields = 5000

// Skeleton is the JSON of a message that shows every field, and the first of each oneof.
func (m *Message) Skeleton() ([]byte, error) {
	message := dynamicpb.NewMessage(m.descriptor)
	new(skeleton).fill(message)
	options := protojson.MarshalOptions{Resolver: m.types, EmitDefaultValues: true, UseProtoNames: true, AllowPartial: true}
	text, err := options.Marshal(message)
	if err != nil {
		return nil, withoutLibraryPrefix(err)
	}
	return jsontext.Compact(text), nil
}

type skeleton struct {
	open   []protoreflect.FullName // the messages that are being filled
	fields int
}

func (k *skeleton) fill(message protoreflect.Message) {
	name := message.Descriptor().FullName()
	if name.Parent() == "google.protobuf" && name.Name() != "Value" {
		return // these have a form of their own, which is valid when they are empty
	}
	k.open = append(k.open, name)
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if oneof := field.ContainingOneof(); oneof == nil || message.WhichOneof(oneof) == nil {
			k.fillField(message, field)
		}
	}
	k.open = k.open[:len(k.open)-1]
}

func (k *skeleton) fillField(message protoreflect.Message, field protoreflect.FieldDescriptor) {
	k.fields++
	element := field
	if field.IsMap() {
		element = field.MapValue()
	}
	if inner := element.Message(); inner != nil && (slices.Contains(k.open, inner.FullName()) || k.fields > maxSkeletonFields) {
		return
	}
	filled := func(value protoreflect.Value) protoreflect.Value {
		if element.Message() != nil {
			k.fill(value.Message())
		}
		return value
	}
	switch {
	case field.IsMap():
		entries, key := message.Mutable(field).Map(), field.MapKey().Default()
		if field.MapKey().Kind() == protoreflect.StringKind {
			key = protoreflect.ValueOfString("key")
		}
		entries.Set(key.MapKey(), filled(entries.NewValue()))
	case field.IsList():
		list := message.Mutable(field).List()
		list.Append(filled(list.NewElement()))
	default:
		message.Set(field, filled(message.NewField(field)))
	}
}
