package protoschema

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"kwhere/internal/serde/jsontext"
)

func hasOwnForm(message protoreflect.MessageDescriptor) bool {
	if message.FullName().Parent() != "google.protobuf" {
		return false
	}
	switch message.Name() {
	case "Any", "Timestamp", "Duration", "FieldMask", "Struct", "Value", "ListValue", "BoolValue", "StringValue", "BytesValue",
		"Int32Value", "Int64Value", "UInt32Value", "UInt64Value", "FloatValue", "DoubleValue":
		return true
	}
	return false
}

// wellKnown writes a type that has a JSON form of its own. It reports false for any other, and for a value that the form cannot hold.
func (w *jsonWriter) wellKnown(msg protoreflect.Message) bool {
	descriptor := msg.Descriptor()
	if !hasOwnForm(descriptor) {
		return false
	}
	first, second := descriptor.Fields().ByNumber(1), descriptor.Fields().ByNumber(2)
	switch {
	case first == nil || len(msg.GetUnknown()) > 0:
		return false
	case descriptor.Name() == "Any" && second != nil && second.Kind() == protoreflect.BytesKind:
		w.writeAny(msg.Get(first).String(), msg.Get(second).Bytes())
		return true
	case first.Name() == "value": // a wrapper
		w.field(first, msg.Get(first))
		return true
	}
	text, err := protojson.Marshal(msg.Interface())
	if err != nil {
		w.Verbatim = cmp.Or(w.Verbatim,
			fmt.Sprintf("a %s has a value that its JSON form cannot hold, so it shows its fields", descriptor.Name()))
		return false
	}
	w.JSON = append(w.JSON, jsontext.Compact(text)...)
	return true
}

func (w *jsonWriter) writeAny(url string, data []byte) {
	w.write("{")
	defer w.write("}")
	if url == "" && len(data) == 0 {
		return
	}
	w.key("@type")
	w.string(url)
	w.anyDepth++
	defer func() { w.anyDepth-- }()
	msg, trouble := w.unpack(url, data)
	switch {
	case msg == nil:
		w.Verbatim = cmp.Or(w.Verbatim, fmt.Sprintf("an Any of the type %.100s shows its fields by number, as %s", url, trouble))
		w.byNumber(data)
	case hasOwnForm(msg.Descriptor()):
		w.key("value")
		w.message(msg)
	default:
		w.members(msg)
	}
}

func (w *jsonWriter) unpack(url string, data []byte) (msg *dynamicpb.Message, trouble string) {
	typ, err := w.types.FindMessageByURL(url)
	switch {
	case err != nil:
		return nil, "the schema does not import that type"
	case w.anyDepth > maxAnyDepth:
		return nil, fmt.Sprintf("it lies within more than %d others", maxAnyDepth)
	}
	msg, err = w.unmarshal(data, typ.Descriptor())
	if err != nil {
		return nil, "they do not fit that type"
	}
	return msg, ""
}
