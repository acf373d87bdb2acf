package protoschema

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"kwhere/internal/serde/jsontext"
)

// A Message is one message type of a File.
type Message struct {
	descriptor protoreflect.MessageDescriptor
	types      *dynamicpb.Types
	indexes    []int
}

// Name is the message's full name.
func (m *Message) Name() string { return string(m.descriptor.FullName()) }

// Indexes is the message's place in its file, as MessageAt takes it.
func (m *Message) Indexes() []int { return m.indexes }

// Decode returns data in Protobuf's JSON mapping, compact, with the schema's
// field names, zero values written out and 64-bit integers as numbers: so a
// filter can say .count == 0. It also counts the bytes of fields that the
// schema does not have, which JSON cannot show.
func (m *Message) Decode(data []byte) (out []byte, unknown int, err error) {
	msg := dynamicpb.NewMessage(m.descriptor)
	if err := (proto.UnmarshalOptions{Resolver: m.types, RecursionLimit: 1000}).Unmarshal(data, msg); err != nil {
		return nil, 0, plain(err)
	}
	_ = protorange.Options{Resolver: m.types}.Range(msg, func(v protopath.Values) error { // fails only if this does
		if last := v.Index(-1); last.Step.Kind() == protopath.UnknownAccessStep {
			unknown += len(last.Value.Bytes())
		}
		return nil
	}, nil)
	if unknown > 0 && unknown == len(data) {
		return nil, 0, errors.New("none of its fields is in the schema")
	}
	out, err = protojson.MarshalOptions{Resolver: m.types, UseProtoNames: true, EmitDefaultValues: true}.Marshal(msg)
	if err != nil {
		return nil, 0, plain(err)
	}
	tree, err := jsontext.Parse(out)
	if err != nil {
		return nil, 0, err
	}
	unquoteIntegers(tree, m.descriptor)
	return jsontext.Compact(out), unknown, nil
}

// unquoteIntegers overwrites the quotes around 64-bit integers with spaces, in v's source.
func unquoteIntegers(v jsontext.Value, message protoreflect.MessageDescriptor) {
	if message.ParentFile().Package() == "google.protobuf" { // these have JSON forms of their own
		if name := message.Name(); name == "Int64Value" || name == "UInt64Value" {
			unquoteField(v, message.Fields().Get(0))
		}
		return
	}
	for _, member := range v.Items {
		field := message.Fields().ByTextName(member.Name)
		if field == nil {
			continue
		}
		values := []jsontext.Value{member}
		if field.IsList() || field.IsMap() {
			values, field = member.Items, cmp.Or(field.MapValue(), field)
		}
		for _, value := range values {
			unquoteField(value, field)
		}
	}
}

func unquoteField(v jsontext.Value, field protoreflect.FieldDescriptor) {
	switch field.Kind() {
	case protoreflect.MessageKind, protoreflect.GroupKind:
		unquoteIntegers(v, field.Message())
	case protoreflect.Int64Kind, protoreflect.Uint64Kind, protoreflect.Sint64Kind, protoreflect.Fixed64Kind, protoreflect.Sfixed64Kind:
		if v.Type() == "string" {
			v.Raw[0], v.Raw[len(v.Raw)-1] = ' ', ' '
		}
	}
}

// Encode is the reverse of Decode, and takes any form of Protobuf's JSON mapping.
// Fields are written in the order of their numbers, as Java does, and map entries sorted.
func (m *Message) Encode(input []byte) ([]byte, error) {
	if err := jsontext.Check(input); err != nil {
		return nil, err
	}
	msg := dynamicpb.NewMessage(m.descriptor)
	if err := (protojson.UnmarshalOptions{Resolver: m.types}).Unmarshal(input, msg); err != nil {
		return nil, plain(err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, msg)
	if err != nil {
		return nil, plain(err)
	}
	sortFields(data, m.descriptor)
	return data, nil
}

// sortFields reorders a valid message in place: Go's library puts oneof fields last.
func sortFields(data []byte, message protoreflect.MessageDescriptor) {
	fields, _ := splitFields(data)
	for _, f := range fields {
		if known := message.Fields().ByNumber(f.number); known != nil && known.Kind() == protoreflect.MessageKind {
			inner, _ := protowire.ConsumeBytes(f.value)
			sortFields(inner, known.Message())
		}
	}
	slices.SortStableFunc(fields, func(a, b wireField) int { return cmp.Compare(a.number, b.number) })
	var sorted bytes.Buffer
	for _, f := range fields {
		sorted.Write(f.whole)
	}
	copy(data, sorted.Bytes())
}

// plain drops the library's prefix, whose space varies from build to build on purpose.
func plain(err error) error {
	return errors.New(strings.TrimLeft(strings.TrimPrefix(err.Error(), "proto:"), " \u00a0"))
}
