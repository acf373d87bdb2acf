// Package avroschema converts between Avro's binary encoding and readable JSON.
//
// A library parses the schema, but the data is walked here: going through Go
// values would lose the order of a map and the branch of a union, and then a
// record could not be sent again as it was.
package avroschema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/avro"
)

// A Schema is safe for concurrent use.
type Schema struct{ root *node }

// A node is a type, with references resolved; the graph may have cycles.
type node struct {
	kind    string // Avro's name: "long", "record", "union", ...
	name    string // the full name of a named type, else the kind; it tags a union's branch
	logical logicalType
	fields  []field
	item    *node // of an array or a map
	symbols []string
	size    int

	branches []*node
	tagged   bool // two branches look alike in JSON, so a value must name its own
}

type field struct {
	name     string
	typ      *node
	fallback func() ([]byte, error) // the encoded default; nil if there is none
}

// Parse compiles a schema, after those that it refers to, in dependency order.
func Parse(text string, references ...string) (*Schema, error) {
	var cache avro.SchemaCache
	var parsed *avro.Schema
	for _, source := range slices.Concat(references, []string{text}) {
		var err error
		if parsed, err = cache.Parse(source, avro.WithLaxNames(nil)); err != nil {
			return nil, fmt.Errorf("not a valid Avro schema: %w", err)
		}
	}
	c := compiler{named: map[string]*node{}}
	root := c.compile(parsed.Root(), "")
	for _, resolve := range c.afterwards {
		if err := resolve(); err != nil {
			return nil, err
		}
	}
	return &Schema{root}, nil
}

// IsBytes reports whether the whole schema is the type bytes.
func (s *Schema) IsBytes() bool { return s.root.kind == "bytes" }

type compiler struct {
	named      map[string]*node
	afterwards []func() error // what needs every name to be defined
}

func (c *compiler) compile(s *avro.SchemaNode, namespace string) *node {
	n := &node{kind: s.Type, name: s.Type, symbols: s.Symbols, size: s.Size, logical: logicalOf(s)}
	switch s.Type {
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes":
	case "record", "error", "enum", "fixed":
		c.define(n, s)
	case "array", "map":
		n.item = c.compile(cmp.Or(s.Items, s.Values), namespace)
	case "union":
		for i := range s.Branches {
			n.branches = append(n.branches, c.compile(&s.Branches[i], namespace))
		}
		c.afterwards = append(c.afterwards, func() error { n.tagged = lookAlike(n.branches); return nil })
	default:
		c.afterwards = append(c.afterwards, func() error {
			target := cmp.Or(c.named[fullName(namespace, s.Type)], c.named[s.Type])
			if target == nil {
				return fmt.Errorf("not a valid Avro schema: the type %s is not defined", s.Type)
			}
			*n = *target
			return nil
		})
	}
	return n
}

func (c *compiler) define(n *node, s *avro.SchemaNode) {
	n.name = fullName(s.Namespace, s.Name)
	c.named[n.name] = n
	if n.kind == "error" {
		n.kind = "record"
	}
	namespace := n.name[:max(strings.LastIndexByte(n.name, '.'), 0)]
	for i := range s.Fields {
		f := &s.Fields[i]
		n.fields = append(n.fields, field{f.Name, c.compile(&f.Type, namespace), defaultOf(f)})
	}
}

func defaultOf(f *avro.SchemaField) func() ([]byte, error) {
	if !f.HasDefault {
		return nil
	}
	return sync.OnceValues(func() ([]byte, error) {
		// A record of this field alone encodes as the field does.
		holder := avro.SchemaNode{Type: "record", Name: "kwhere.DefaultHolder", Fields: []avro.SchemaField{*f}}
		schema, err := holder.Schema(avro.WithLaxNames(nil))
		if err != nil {
			return nil, err
		}
		return schema.Encode(map[string]any{})
	})
}

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

// jsonType is the type of JSON in which n's values usually show.
func (n *node) jsonType() string {
	if n.logical != nil {
		return n.logical.jsonType()
	}
	switch n.kind {
	case "int", "long", "float", "double":
		return "number"
	case "bytes", "fixed", "enum":
		return "string"
	case "record", "map":
		return "object"
	}
	return n.kind
}

func lookAlike(branches []*node) bool {
	seen := map[string]bool{}
	for _, b := range branches {
		seen[b.jsonType()] = true
	}
	return len(seen) < len(branches)
}

// A fieldError says where in a value something went wrong.
type fieldError struct {
	path  []string // innermost first
	cause error
}

func (e *fieldError) Error() string {
	path := slices.Clone(e.path[:min(len(e.path), 20)])
	slices.Reverse(path)
	return fmt.Sprintf("field %s: %v", strings.TrimPrefix(strings.Join(path, ""), "."), e.cause)
}

// at puts a step, ".name" or "[index]", before the path of err.
func at(step string, err error) error {
	if e, ok := err.(*fieldError); ok { //nolint:errorlint // only an unwrapped one may be extended
		e.path = append(e.path, step)
		return e
	}
	return &fieldError{[]string{step}, err}
}
