package avroschema

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"kwhere/internal/serde/jsontext"
)

// Parse compiles a schema, after those that it refers to.
//
// It takes what Java's parser takes with validation off, which is how deserializers run it: comments,
// any name, a default that does not fit its field, and a logical type that is not valid, which is ignored.
func Parse(text string, references ...string) (*Schema, error) {
	p := parser{named: map[string]*node{}}
	root, err := p.parseAll(slices.Concat(references, []string{text}))
	if err != nil {
		return nil, fmt.Errorf("not a valid Avro schema: %w", err)
	}
	return &Schema{root: root, fingerprint: sync.OnceValue(root.fingerprint)}, nil
}

type parser struct {
	named map[string]*node
	// Work that is deferred until every name is defined: first links, then checks.
	links, checks []func() error
}

func (p *parser) parseAll(sources []string) (root *node, err error) {
	for _, source := range sources {
		v, err := jsontext.Parse(WithoutComments([]byte(source)))
		if err != nil {
			return nil, err
		}
		root, err = p.parse(v, "")
		if err != nil {
			return nil, err
		}
	}
	for _, step := range slices.Concat(p.links, p.checks) {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return root, nil
}

var stringOrComment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|//[^\r\n]*|/\*.*?\*/`) })

// WithoutComments blanks comments out, so that an error still has the right line.
func WithoutComments(src []byte) []byte {
	return stringOrComment().ReplaceAllFunc(src, func(found []byte) []byte {
		if found[0] == '"' {
			return found
		}
		return bytes.Map(func(r rune) rune {
			if r == '\n' {
				return r
			}
			return ' '
		}, found)
	})
}

// member returns an object's member, the last if there are several; nil if there is none.
func member(object jsontext.Value, name string) *jsontext.Value {
	for i := range slices.Backward(object.Items) {
		if object.Items[i].Name == name {
			return &object.Items[i]
		}
	}
	return nil
}

func stringMember(object jsontext.Value, name string) (text string, ok bool) {
	if v := member(object, name); v != nil && v.Type() == "string" {
		return v.Text(), true
	}
	return "", false
}

// intMember returns -1 unless the member is a whole number.
func intMember(object jsontext.Value, name string) int {
	if v := member(object, name); v != nil {
		if n, err := strconv.ParseInt(v.Text(), 10, 32); err == nil {
			return int(n)
		}
	}
	return -1
}

func (p *parser) parse(v jsontext.Value, namespace string) (*node, error) {
	switch v.Type() {
	case "string":
		return p.use(v.Text(), namespace), nil
	case "array":
		return p.union(v, namespace)
	}
	kind, ok := stringMember(v, "type")
	if !ok {
		return p.parseMember(v, "type", namespace)
	}
	var err error
	n := &node{kind: kind, name: kind}
	switch kind {
	case "record", "error", "enum", "fixed":
		err = p.define(n, v, namespace)
	case "array":
		n.item, err = p.parseMember(v, "items", namespace)
	case "map":
		n.item, err = p.parseMember(v, "values", namespace)
	default:
		n = p.use(kind, namespace)
	}
	n.logical = logicalOf(n, v)
	return n, err
}

func (p *parser) parseMember(object jsontext.Value, name, namespace string) (*node, error) {
	v := member(object, name)
	if v == nil {
		return nil, fmt.Errorf("%.60s has no %q", jsontext.Compact(object.Raw), name)
	}
	return p.parse(*v, namespace)
}

// use returns a primitive type, or a node that becomes the named type once all are defined.
func (p *parser) use(name, namespace string) *node {
	switch name {
	case "null", "boolean", "int", "long", "float", "double", "string", "bytes":
		return &node{kind: name, name: name}
	}
	n := new(node)
	p.links = append(p.links, func() error {
		target := cmp.Or(p.named[fullName(namespace, name)], p.named[name])
		if target == nil {
			return fmt.Errorf("the type %s is not defined", name)
		}
		*n = *target
		return nil
	})
	return n
}

func (p *parser) union(v jsontext.Value, namespace string) (*node, error) {
	n := &node{kind: "union", name: "union"}
	for _, item := range v.Items {
		branch, err := p.parse(item, namespace)
		if err != nil {
			return nil, err
		}
		if branch.kind == "union" {
			return nil, errors.New("a union lies directly in another")
		}
		n.branches = append(n.branches, branch)
	}
	p.checks = append(p.checks, func() error {
		n.tagged = lookAlike(n.branches)
		for i, b := range n.branches {
			if slices.ContainsFunc(n.branches[:i], func(other *node) bool { return other.name == b.name }) {
				return fmt.Errorf("a union has %s twice", b.name)
			}
		}
		return nil
	})
	return n, nil
}

func (p *parser) define(n *node, v jsontext.Value, namespace string) error {
	name, ok := stringMember(v, "name")
	if !ok {
		return fmt.Errorf("%.60s has no name", jsontext.Compact(v.Raw))
	}
	if own, ok := stringMember(v, "namespace"); ok {
		namespace = own
	}
	n.name = fullName(namespace, name)
	if earlier := p.named[n.name]; earlier != nil {
		p.checks = append(p.checks, func() error {
			if earlier.fingerprint() != n.fingerprint() {
				return fmt.Errorf("the type %s has two different definitions", n.name)
			}
			return nil
		})
	}
	p.named[n.name] = n
	switch n.kind {
	case "fixed":
		n.size = intMember(v, "size")
		if n.size < 0 {
			return fmt.Errorf("%s has no size", n.name)
		}
		return nil
	case "enum":
		symbols, err := n.list(v, "symbols")
		for _, symbol := range symbols {
			n.symbols = append(n.symbols, symbol.Text())
		}
		return err
	}
	n.kind = "record"
	return p.defineFields(n, v)
}

func (n *node) list(v jsontext.Value, name string) ([]jsontext.Value, error) {
	list := member(v, name)
	if list == nil || list.Type() != "array" {
		return nil, fmt.Errorf("%s has no list of %s", n.name, name)
	}
	return list.Items, nil
}

func (p *parser) defineFields(n *node, v jsontext.Value) error {
	fields, err := n.list(v, "fields")
	if err != nil {
		return err
	}
	namespace := n.name[:max(strings.LastIndexByte(n.name, '.'), 0)]
	seen := map[string]bool{}
	for i, f := range fields {
		name, ok := stringMember(f, "name")
		switch {
		case !ok:
			return fmt.Errorf("field %d of %s has no name", i+1, n.name)
		case seen[name]:
			return fmt.Errorf("%s has the field %s twice", n.name, name)
		}
		seen[name] = true
		typ, err := p.parseMember(f, "type", namespace)
		if err != nil {
			return err
		}
		n.fields = append(n.fields, field{name, typ, member(f, "default")})
	}
	return nil
}

func fullName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}
