package serde

import (
	"encoding/json"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/registry"
)

// ErrNoSchema is the skeleton of a format without a schema.
var ErrNoSchema = errors.New("the format has no schema")

// Skeleton is compact JSON with every field of the encoder's schema, at its default or empty.
// A list has one element, a choice its first branch, and a type that contains itself stops there.
func (e *Encoder) Skeleton() ([]byte, error) {
	switch {
	case e.gzip:
		return e.inner.Skeleton()
	case e.codec.schema == nil:
		return nil, ErrNoSchema
	case e.codec.language == registry.Avro:
		return e.codec.avro.Skeleton()
	case e.codec.language == registry.Protobuf:
		return e.codec.message.Skeleton()
	}
	v, err := e.codec.validator()
	if err != nil {
		return nil, err
	}
	return new(jsonSkeleton).append(nil, v.root), nil
}

// maxSkeletonSize is where a skeleton stops descending, since shared types can multiply its size without bound.
const maxSkeletonSize = 64 << 10

type jsonSkeleton struct {
	open []*jsonschema.Schema // those that are being written
}

// applying lists s and the schemas that it includes. Of alternatives it takes the first that is not null.
func applying(all []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(all, s) {
		return all
	}
	all = applying(append(all, s), s.Ref)
	for _, part := range s.AllOf {
		all = applying(all, part)
	}
	for _, choices := range [][]*jsonschema.Schema{s.OneOf, s.AnyOf} {
		if i := slices.IndexFunc(choices, func(c *jsonschema.Schema) bool { return typeOf(c) != "null" }); i >= 0 {
			all = applying(all, choices[i])
		}
	}
	return all
}

// typeOf is the first type other than null that s allows, or empty if s does not say.
func typeOf(s *jsonschema.Schema) string {
	switch {
	case s.Types != nil:
		names := s.Types.ToStrings()
		return names[max(slices.IndexFunc(names, func(name string) bool { return name != "null" }), 0)]
	case s.Properties != nil:
		return "object"
	}
	return ""
}

func (k *jsonSkeleton) isOpen(s *jsonschema.Schema) bool {
	return slices.ContainsFunc(applying(nil, s), func(part *jsonschema.Schema) bool { return slices.Contains(k.open, part) })
}

func (k *jsonSkeleton) append(out []byte, s *jsonschema.Schema) []byte {
	parts := applying(nil, s)
	for _, part := range parts {
		if given := givenValue(part); given != nil {
			return append(out, given...)
		}
	}
	i := slices.IndexFunc(parts, func(part *jsonschema.Schema) bool { return typeOf(part) != "" })
	if i < 0 || len(out) > maxSkeletonSize || k.isOpen(s) {
		return append(out, "null"...)
	}
	typed := parts[i]
	k.open = append(k.open, typed)
	defer func() { k.open = k.open[:len(k.open)-1] }()
	switch typeOf(typed) {
	case "object":
		return k.appendObject(out, parts)
	case "array":
		item, _ := typed.Items.(*jsonschema.Schema)
		if item == nil {
			item = typed.Items2020
		}
		if item == nil || k.isOpen(item) {
			return append(out, "[]"...)
		}
		return append(k.append(append(out, '['), item), ']')
	case "string":
		return jsontext.AppendString(out, exampleString(typed))
	case "integer", "number":
		return append(out, exampleNumber(typed)...)
	case "boolean":
		return append(out, "false"...)
	}
	return append(out, "null"...)
}

// appendObject writes the required members first: the compiled schema has lost the order of the others.
func (k *jsonSkeleton) appendObject(out []byte, parts []*jsonschema.Schema) []byte {
	var required, written []string
	properties := map[string]*jsonschema.Schema{}
	for _, part := range parts {
		required = append(required, part.Required...)
		maps.Copy(properties, part.Properties)
	}
	out = append(out, '{')
	for _, name := range slices.Concat(required, slices.Sorted(maps.Keys(properties))) {
		if slices.Contains(written, name) || k.isOpen(properties[name]) && !slices.Contains(required, name) {
			continue
		}
		if written != nil {
			out = append(out, ',')
		}
		written = append(written, name)
		out = k.append(append(jsontext.AppendString(out, name), ':'), properties[name])
	}
	return append(out, '}')
}

// givenValue is the JSON of a constant, a default or the first of an enum, or nil.
func givenValue(s *jsonschema.Schema) (text []byte) {
	switch { // what was parsed from JSON cannot fail to marshal
	case s.Const != nil:
		text, _ = json.Marshal(*s.Const)
	case s.Default != nil && *s.Default != nil:
		text, _ = json.Marshal(*s.Default)
	case s.Enum != nil && len(s.Enum.Values) > 0:
		text, _ = json.Marshal(s.Enum.Values[0])
	}
	return text
}

var formatExamples = map[string]string{
	"date-time": "1970-01-01T00:00:00Z", "date": "1970-01-01", "time": "00:00:00Z", "email": "name@example.com",
	"uuid": "00000000-0000-0000-0000-000000000000", "uri": "https://example.com",
}

func exampleString(s *jsonschema.Schema) string {
	switch {
	case s.Format != nil:
		return formatExamples[s.Format.Name]
	case s.MinLength != nil:
		return strings.Repeat("x", min(*s.MinLength, 100))
	}
	return ""
}

func exampleNumber(s *jsonschema.Schema) string {
	least := s.Minimum
	if s.ExclusiveMinimum != nil {
		least = new(big.Rat).Add(s.ExclusiveMinimum, big.NewRat(1, 1))
	}
	if least == nil || least.Sign() <= 0 {
		return "0"
	}
	digits, _ := least.FloatPrec()
	return least.FloatString(digits)
}
