// Package avroschema converts between Avro's binary encoding and readable JSON.
//
// Both the schema and the data are walked here. Libraries refuse schemas that Java
// reads, and going through Go values would lose the order of a map and the branch
// of a union, so that a record could not be sent again as it was.
package avroschema

import (
	"fmt"
	"slices"
	"strings"

	"kwhere/internal/serde/jsontext"
)

// A Schema is safe for concurrent use.
type Schema struct {
	root        *node
	fingerprint func() uint64
}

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
	name         string
	typ          *node
	defaultValue *jsontext.Value // the default; nil if there is none
}

// IsBytes reports whether the whole schema is the type bytes.
func (s *Schema) IsBytes() bool { return s.root.kind == "bytes" }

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
