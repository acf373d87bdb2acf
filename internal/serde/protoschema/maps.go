package protoschema

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
)

// explicitMaps names the entry messages of maps that a schema spells out, with the
// option map_entry, as Java's serializer registers them.
type explicitMaps map[protoreflect.FullName]bool

// mark makes a map of each entry message that is named after one of the fields
// beside it, as Protobuf requires. Any other stays a list of the same bytes.
func (s explicitMaps) mark(scope protoreflect.FullName,
	messages []*descriptorpb.DescriptorProto, beside []*descriptorpb.FieldDescriptorProto) {
	for _, m := range messages {
		name := scope.Append(protoreflect.Name(m.GetName()))
		s.mark(name, m.NestedType, m.Field)
		i := slices.IndexFunc(m.GetOptions().GetUninterpretedOption(), func(o *descriptorpb.UninterpretedOption) bool {
			return o.Name[0].GetNamePart() == "map_entry"
		})
		if i < 0 {
			continue
		}
		set := m.Options.UninterpretedOption[i].GetIdentifierValue() == "true"
		m.Options.UninterpretedOption = slices.Delete(m.Options.UninterpretedOption, i, i+1)
		if set && isEntryOf(m, beside) {
			s[name], m.Options.MapEntry = true, new(true)
		}
	}
}

func isEntryOf(m *descriptorpb.DescriptorProto, fields []*descriptorpb.FieldDescriptorProto) bool {
	if len(m.Field) != 2 || m.Field[0].GetNumber() != 1 || m.Field[1].GetNumber() != 2 {
		return false
	}
	return slices.ContainsFunc(fields, func(f *descriptorpb.FieldDescriptorProto) bool {
		return f.GetLabel() == descriptorpb.FieldDescriptorProto_LABEL_REPEATED && entryName(f.GetName()) == m.GetName()
	})
}

// entryName turns user_tags into UserTagsEntry.
func entryName(field string) (name string) {
	for word := range strings.FieldsFuncSeq(field, func(c rune) bool { return c == '_' }) {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name + "Entry"
}
