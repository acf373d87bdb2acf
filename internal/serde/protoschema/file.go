// Package protoschema converts between Protobuf's binary encoding and JSON,
// with a schema compiled from .proto text, or without one.
package protoschema

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"
)

// builtin holds files that a Schema Registry knows without a reference.
//
//go:embed builtin
var builtin embed.FS

// A File is a compiled .proto file. It and its messages are safe for concurrent use.
type File struct {
	descriptor protoreflect.FileDescriptor
	types      *dynamicpb.Types
	spelt      speltMaps
}

// Compile compiles the named file. The function source gives its text and that
// of its imports; when it fails with fs.ErrNotExist, the well-known files serve.
func Compile(ctx context.Context, name string, source func(name string) (string, error)) (*File, error) {
	spelt := speltMaps{}
	find := func(name string) (protocompile.SearchResult, error) {
		text, err := source(name)
		switch {
		case err == nil:
			return spelt.load(name, text)
		case !errors.Is(err, fs.ErrNotExist):
			return protocompile.SearchResult{}, err
		}
		if file, err := builtin.Open("builtin/" + name); err == nil {
			return protocompile.SearchResult{Source: file}, nil
		}
		return protocompile.SearchResult{}, fmt.Errorf("cannot find the import %q", name)
	}
	compiler := protocompile.Compiler{
		Resolver:       protocompile.WithStandardImports(protocompile.ResolverFunc(find)),
		MaxParallelism: 1,
	}
	compiled, err := compiler.Compile(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("not a valid Protobuf schema: %w", err)
	}
	files := new(protoregistry.Files)
	register(files, compiled[0])
	return &File{compiled[0], dynamicpb.NewTypes(files), spelt}, nil
}

// register makes the types of a file and its imports known, for Any fields and extensions.
func register(files *protoregistry.Files, file protoreflect.FileDescriptor) {
	if _, err := files.FindFileByPath(file.Path()); err == nil || files.RegisterFile(file) != nil {
		return
	}
	for i := range file.Imports().Len() {
		register(files, file.Imports().Get(i).FileDescriptor)
	}
}

// MessageAt returns a message by its place: [1, 0] is the first one nested in the file's second.
func (f *File) MessageAt(indexes []int) (*Message, error) {
	var found protoreflect.MessageDescriptor
	level := f.descriptor.Messages()
	for _, i := range indexes {
		declared := f.declaredIn(level)
		if i < 0 || i >= len(declared) {
			return nil, fmt.Errorf("the schema has no message at index %v", indexes)
		}
		found, level = declared[i], declared[i].Messages()
	}
	return &Message{found, f.types, indexes}, nil
}

// Message returns a message by its full name, or by the end of it if that is
// unique. The empty name does for a file with one top-level message.
func (f *File) Message(name string) (*Message, error) {
	if name == "" && f.descriptor.Messages().Len() == 1 {
		return f.MessageAt([]int{0})
	}
	var names []string
	var matches []*Message
	for _, m := range f.messages(f.descriptor.Messages(), nil) {
		if m.Name() == name {
			return m, nil
		}
		if names = append(names, m.Name()); strings.HasSuffix(m.Name(), "."+name) {
			matches = append(matches, m)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(names) == 0:
		return nil, errors.New("the schema defines no message")
	case name == "":
		return nil, fmt.Errorf("the schema has several messages: add # and one of %s", strings.Join(names, ", "))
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
		if m := level.Get(i); !m.IsMapEntry() || f.spelt[m.FullName()] {
			declared = append(declared, m)
		}
	}
	return declared
}
