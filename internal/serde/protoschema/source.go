package protoschema

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// load parses a file and drops all that has no bearing on the bytes: services and most options.
// A registry never resolves those, so its schemas may use options that they neither define nor import.
func (s explicitMaps) load(name, text string) (protocompile.SearchResult, error) {
	handler := reporter.NewHandler(nil)
	tree, err := parser.Parse(name, strings.NewReader(asEdition2023(text)), handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	// The compiler refuses the option map_entry in text, so such a file goes to it as a descriptor.
	spellsMaps := strings.Contains(text, "map_entry")
	parsed, err := parser.ResultFromAST(tree, !spellsMaps, handler)
	if err != nil {
		return protocompile.SearchResult{}, err
	}
	file := parsed.FileDescriptorProto()
	file.Service = nil
	dropOptions(file.ProtoReflect())
	if !spellsMaps {
		return protocompile.SearchResult{ParseResult: parsed}, nil
	}
	s.mark(protoreflect.FullName(file.GetPackage()), file.MessageType, nil)
	return protocompile.SearchResult{Proto: file}, nil
}

// dropOptions walks a descriptor, and removes the options that do not matter from each of its parts.
func dropOptions(m protoreflect.Message) {
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Name() == "uninterpreted_option":
			keepOptionsThatMatter(v.List())
		case field.Message() != nil && field.IsList():
			for i := range v.List().Len() {
				dropOptions(v.List().Get(i).Message())
			}
		case field.Message() != nil:
			dropOptions(v.Message())
		}
		return true
	})
}

var optionsThatMatter = []string{
	"packed", "default", "json_name", "map_entry", "allow_alias", "features", "features.field_presence", "features.enum_type",
	"features.repeated_field_encoding", "features.utf8_validation", "features.message_encoding", "features.json_format",
}

func keepOptionsThatMatter(options protoreflect.List) {
	kept := 0
	for i := range options.Len() {
		var parts []string
		custom := false
		for _, part := range options.Get(i).Message().Interface().(*descriptorpb.UninterpretedOption).GetName() {
			parts, custom = append(parts, part.GetNamePart()), custom || part.GetIsExtension()
		}
		if !custom && slices.Contains(optionsThatMatter, strings.Join(parts, ".")) {
			options.Set(kept, options.Get(i))
			kept++
		}
	}
	options.Truncate(kept)
}

var edition2024 = sync.OnceValues(func() (edition, additions *regexp.Regexp) {
	return regexp.MustCompile(`(\bedition\s*=\s*["'])2024(["'])`),
		regexp.MustCompile(`\b(?:export|local)\s+((?:message|enum)\s+\w+\s*\{)|\bimport\s+option\s+["'][^"']*["']\s*;`)
})

// asEdition2023 rewrites a file of edition 2024, which the compiler does not know. The two have the same
// defaults on the wire. What 2024 adds to the grammar, visibility and imports of options, is dropped.
func asEdition2023(text string) string {
	edition, additions := edition2024()
	if !edition.MatchString(text) {
		return text
	}
	return additions.ReplaceAllString(edition.ReplaceAllString(text, "${1}2023${2}"), "${1}")
}
