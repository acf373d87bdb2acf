package protoschema

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// builtin holds files that a Schema Registry knows without a reference.
//
//go:embed builtin
var builtin embed.FS

// A Source gives the text of a file by the name under which it is imported.
// When it fails with fs.ErrNotExist, the well-known files serve.
type Source func(name string) (string, error)

// Compile compiles the named file.
func Compile(ctx context.Context, name string, source Source) (*File, error) {
	return (&finder{source: source, explicit: explicitMaps{}}).compile(ctx, name)
}

// ErrNoDescriptorSet means that the bytes are something else, such as the text of a schema.
var ErrNoDescriptorSet = errors.New("not a descriptor set")

// CompileSet compiles what protoc --descriptor_set_out or buf build wrote. The source gives the imports that the set lacks.
func CompileSet(ctx context.Context, data []byte, source Source) (*File, error) {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil || len(set.File) == 0 || !strings.HasSuffix(set.File[0].GetName(), ".proto") {
		return nil, ErrNoDescriptorSet
	}
	f := &finder{source: source, explicit: explicitMaps{}, set: map[string]*descriptorpb.FileDescriptorProto{}}
	var names, imported []string
	for _, file := range set.File {
		if file.GetEdition() == descriptorpb.Edition_EDITION_2024 {
			file.Edition = descriptorpb.Edition_EDITION_2023.Enum()
		}
		file.Service = nil
		f.set[file.GetName()] = file
		names, imported = append(names, file.GetName()), append(imported, file.Dependency...)
	}
	roots := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(imported, name) })
	if len(roots) == 0 {
		return nil, errors.New("not a valid Protobuf schema: its files import each other")
	}
	return f.compile(ctx, roots...)
}

// A finder hands files to the compiler.
type finder struct {
	source Source
	set    map[string]*descriptorpb.FileDescriptorProto

	mu       sync.Mutex // after an error, the compiler may still be asking for files
	explicit explicitMaps
	missing  []string
}

func (f *finder) compile(ctx context.Context, names ...string) (*File, error) {
	compiler := protocompile.Compiler{Resolver: f, MaxParallelism: 1}
	compiled, err := compiler.Compile(ctx, names...)
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case err != nil && len(f.missing) > 0:
		return nil, fmt.Errorf("not a valid Protobuf schema: %w; cannot find the import %q", err, f.missing[0])
	case err != nil:
		return nil, fmt.Errorf("not a valid Protobuf schema: %w", err)
	}
	file := &File{explicit: f.explicit}
	known := new(protoregistry.Files)
	for _, root := range compiled {
		file.roots = append(file.roots, root)
		file.register(known, root)
	}
	file.types = dynamicpb.NewTypes(known)
	return file, nil
}

// FindFileByPath gives an empty file for an import that cannot be found, since many serve only options.
// If a field needs one of its types, the compiler still fails.
func (f *finder) FindFileByPath(name string) (protocompile.SearchResult, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if file := f.set[name]; file != nil {
		return protocompile.SearchResult{Proto: file}, nil
	}
	text, err := f.source(name)
	switch {
	case err == nil:
		return f.explicit.load(name, text)
	case !errors.Is(err, fs.ErrNotExist):
		return protocompile.SearchResult{}, err
	}
	found, err := protocompile.WithStandardImports(protocompile.ResolverFunc(findBuiltin)).FindFileByPath(name)
	if err != nil {
		f.missing = append(f.missing, name)
		found = protocompile.SearchResult{Proto: &descriptorpb.FileDescriptorProto{Name: &name}}
	}
	return found, nil
}

func findBuiltin(name string) (protocompile.SearchResult, error) {
	file, err := builtin.Open("builtin/" + name)
	return protocompile.SearchResult{Source: file}, err
}

// register makes the types of a file and its imports known, for Any fields and extensions.
func (f *File) register(known *protoregistry.Files, file protoreflect.FileDescriptor) {
	if _, err := known.FindFileByPath(file.Path()); err == nil || known.RegisterFile(file) != nil {
		return
	}
	f.files = append(f.files, file)
	for i := range file.Imports().Len() {
		f.register(known, file.Imports().Get(i).FileDescriptor)
	}
}
