// Package protoschema converts between Protobuf's binary encoding and JSON,
// with a schema compiled from .proto text or a descriptor set, or without one.
package protoschema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
)

// A File is a compiled schema. It and its messages are safe for concurrent use.
type File struct {
	roots    []protoreflect.FileDescriptor // what no other file imports; only a descriptor set has several
	files    []protoreflect.FileDescriptor // those and their imports
	types    *dynamicpb.Types
	explicit explicitMaps
}

// Of returns the schema of the file that defines m, in which the indexes of messages are counted.
func (f *File) Of(m *Message) *File {
	narrowed := *f
	narrowed.roots = []protoreflect.FileDescriptor{m.descriptor.ParentFile()}
	return &narrowed
}

var errSeveralFiles = errors.New("the descriptor set has several files: add # and a message of the one that wrote the record")

// MessageAt returns a message by its indexes: [1, 0] is the first message nested in the file's second.
func (f *File) MessageAt(indexes []int) (*Message, error) {
	if len(f.roots) > 1 {
		return nil, errSeveralFiles
	}
	var found protoreflect.MessageDescriptor
	level := f.roots[0].Messages()
	for _, i := range indexes {
		declared := f.declaredIn(level)
		if i < 0 || i >= len(declared) {
			return nil, fmt.Errorf("the schema has no message at index %v", indexes)
		}
		found, level = declared[i], declared[i].Messages()
	}
	return &Message{found, f.types, indexes}, nil
}

// MessageByRank counts as AWS Glue does: all messages of the file, nested ones and those of maps too, in the order of their full names.
func (f *File) MessageByRank(rank uint64) (*Message, error) {
	if len(f.roots) > 1 {
		return nil, errSeveralFiles
	}
	var all []protoreflect.MessageDescriptor
	var add func(level protoreflect.MessageDescriptors)
	add = func(level protoreflect.MessageDescriptors) {
		for i := range level.Len() {
			all = append(all, level.Get(i))
			add(level.Get(i).Messages())
		}
	}
	add(f.roots[0].Messages())
	if rank >= uint64(len(all)) {
		return nil, fmt.Errorf("the schema has no message number %d", rank)
	}
	slices.SortFunc(all, func(a, b protoreflect.MessageDescriptor) int {
		return strings.Compare(string(a.FullName()), string(b.FullName()))
	})
	return &Message{descriptor: all[rank], types: f.types}, nil
}

// ErrSeveralMessages is the error for no name where one is needed.
var ErrSeveralMessages = errors.New("the schema has several messages")

// Message returns a message by its full name, or by a unique suffix of that. The name may be empty if the file has one
// top-level message.
func (f *File) Message(name string) (*Message, error) {
	if name == "" && len(f.roots) == 1 && f.roots[0].Messages().Len() == 1 {
		return f.MessageAt([]int{0})
	}
	return f.find(name, f.roots)
}

// AnyMessage is Message, but looks in the imports too. The indexes of an imported message mean nothing to a registry.
func (f *File) AnyMessage(name string) (*Message, error) {
	m, err := f.Message(name)
	if err != nil && name != "" {
		if imported, importErr := f.find(name, f.files); importErr == nil {
			return imported, nil
		}
	}
	return m, err
}

func (f *File) find(name string, files []protoreflect.FileDescriptor) (*Message, error) {
	var names []string
	var matches []*Message
	for _, file := range files {
		for _, m := range f.messages(file.Messages(), nil) {
			if m.Name() == name {
				return m, nil
			}
			names = append(names, m.Name())
			if strings.HasSuffix(m.Name(), "."+name) {
				matches = append(matches, m)
			}
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(names) == 0:
		return nil, errors.New("the schema defines no message")
	case name == "":
		return nil, fmt.Errorf("%w: add # and one of %s", ErrSeveralMessages, strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%q does not name one message: use one of %s", name, strings.Join(names, ", "))
}

func (f *File) messages(level protoreflect.MessageDescriptors, parent []int) []*Message {
	var all []*Message
	for i, m := range f.declaredIn(level) {
		indexes := slices.Concat(parent, []int{i})
		all = append(all, &Message{m, f.types, indexes})
		all = append(all, f.messages(m.Messages(), indexes)...)
	}
	return all
}

// declaredIn leaves out the entry types that the compiler makes for map fields:
// Confluent's serializers count messages in the schema's text.
func (f *File) declaredIn(level protoreflect.MessageDescriptors) []protoreflect.MessageDescriptor {
	var declared []protoreflect.MessageDescriptor
	for i := range level.Len() {
		if m := level.Get(i); !m.IsMapEntry() || f.explicit[m.FullName()] {
			declared = append(declared, m)
		}
	}
	return declared
}
