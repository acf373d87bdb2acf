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

// Encode is the reverse of Decode, and takes any form of Protobuf's JSON mapping.
// Fields are written in the order of their numbers, as Java does, and map entries sorted.
func (m *Message) Encode(input []byte) ([]byte, error) {
	if err := jsontext.Check(input); err != nil {
		return nil, err
	}
	msg := dynamicpb.NewMessage(m.descriptor)
	if err := (protojson.UnmarshalOptions{Resolver: m.types}).Unmarshal(input, msg); err != nil {
		return nil, withoutLibraryPrefix(err)
	}
	data, err := proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{}, msg)
	if err != nil {
		return nil, withoutLibraryPrefix(err)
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

// withoutLibraryPrefix drops the library's prefix, whose space varies from build to build on purpose.
func withoutLibraryPrefix(err error) error {
	return errors.New(strings.TrimLeft(strings.TrimPrefix(err.Error(), "proto:"), " \u00a0"))
}
