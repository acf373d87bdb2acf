package filter

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"kwhere/internal/serde/jsontext"
)

// This file finds which parts of a record a jq expression can read, so that only those are decoded.
//
// It runs the expression on places in the input rather than on values. A value that is passed on untouched keeps its
// places. One that is compared, stored or given to anything not known here is marked as needed whole, and has no place
// from then on. So an unknown construct costs time, and never changes an answer.

type places []*jsontext.Selection

func (p places) needWhole() {
	for _, s := range p {
		s.Whole = true
	}
}

func (p places) union(more places) places {
	p = slices.Clone(p)
	for _, s := range more {
		if !slices.Contains(p, s) {
			p = append(p, s)
		}
	}
	return p
}

func (p places) items(indexed bool) (items places) {
	for _, s := range p {
		s.Indexed = s.Indexed || indexed
		items = append(items, s.AddItems())
	}
	return items
}

// needs is what an expression reads of a record.
type needs struct {
	root            *jsontext.Selection
	key, value      side
	headers, origin bool // origin stands for every other field
	deadLetter      bool
}

// A side is what is read of the key, or of the value.
type side struct {
	name      string
	selection *jsontext.Selection // nil if nothing is
	slots     int
	raw       bool // the field in base64 is
}

var (
	originFields = []string{"topic", "partition", "offset", "timestamp", "aborted", "transaction", "segment", "position", "deleted"}
	sideSuffixes = []string{"", "_decoded", "_format", "_error", "_b64"}
)

// isInputField reports whether any record can have this field.
func isInputField(name string) bool {
	return name == "headers" || name == "dead_letter" || slices.Contains(originFields, name) ||
		slices.ContainsFunc(sideSuffixes, func(suffix string) bool { return name == "key"+suffix || name == "value"+suffix })
}

// needsOf is for a query whose outputs are wanted in full, or only as true or false.
func needsOf(query *gojq.Query, outputs bool) *needs {
	n := &needs{root: &jsontext.Selection{}}
	results := n.query(query, places{n.root})
	if outputs {
		results.needWhole()
	}
	n.root.Whole = n.root.Whole || n.root.Items != nil
	n.headers, n.origin = n.has("headers"), slices.ContainsFunc(originFields, n.has)
	n.deadLetter = n.has("dead_letter")
	n.key, n.value = n.side("key"), n.side("value")
	return n
}

func (n *needs) has(field string) bool { return n.root.Whole || n.root.Member(field) != nil }

func (n *needs) reads() reads { return reads{n.key.selection != nil, n.value.selection != nil} }

func (n *needs) side(name string) side {
	if !slices.ContainsFunc(sideSuffixes, func(suffix string) bool { return n.has(name + suffix) }) {
		return side{name: name}
	}
	s := n.root.AddMember(name)
	s.Whole = s.Whole || n.root.Whole
	return side{name, s, s.Seal(), n.has(name + "_b64")}
}

func (n *needs) members(from places, name string) (members places) {
	for _, s := range from {
		member := s.AddMember(name)
		if s == n.root && (name == "key_decoded" || name == "value_decoded") { // the same value under another name
			member = s.AddMember(strings.TrimSuffix(name, "_decoded"))
		}
		members = append(members, member)
	}
	return members
}

// query returns the places that the outputs of q may be, if its input is one of from.
func (n *needs) query(q *gojq.Query, from places) places {
	switch {
	case len(from) == 0:
	case q == nil: // as in an "if" with no "else"
		return from
	case len(q.FuncDefs) > 0 || slices.ContainsFunc(q.Patterns, func(p *gojq.Pattern) bool { return p.Name == "" }):
		from.needWhole()
	case q.Term != nil:
		return n.term(q.Term, from)
	case len(q.Patterns) > 0:
		n.query(q.Left, from).needWhole()
		return n.query(q.Right, from)
	default:
		return n.operator(q, from)
	}
	return nil
}

func (n *needs) operator(q *gojq.Query, from places) places {
	switch q.Op {
	case gojq.OpPipe:
		return n.query(q.Right, n.query(q.Left, from))
	case gojq.OpComma, gojq.OpAlt:
		return n.query(q.Left, from).union(n.query(q.Right, from))
	case gojq.OpAnd, gojq.OpOr:
		n.query(q.Left, from)
		n.query(q.Right, from)
	case gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe, gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod:
		n.query(q.Left, from).needWhole()
		n.query(q.Right, from).needWhole()
	default:
		from.needWhole()
	}
	return nil
}

func (n *needs) term(t *gojq.Term, from places) places {
	at := n.bareTerm(t, from)
	for _, suffix := range t.SuffixList {
		if suffix.Index != nil {
			at = n.index(suffix.Index, at, from)
		} else if suffix.Iter {
			at = at.items(false)
		}
	}
	return at
}

func (n *needs) bareTerm(t *gojq.Term, from places) places {
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
	case gojq.TermTypeIdentity:
		return from
	case gojq.TermTypeIndex:
		return n.index(t.Index, from, from)
	case gojq.TermTypeQuery:
		return n.query(t.Query, from)
	case gojq.TermTypeTry: // what "catch" gets has no place
		return n.query(t.Try.Body, from)
	case gojq.TermTypeIf:
		n.query(t.If.Cond, from)
		results := n.query(t.If.Then, from).union(n.query(t.If.Else, from))
		for _, elif := range t.If.Elif {
			n.query(elif.Cond, from)
			results = results.union(n.query(elif.Then, from))
		}
		return results
	case gojq.TermTypeFunc:
		return n.call(t.Func, from)
	case gojq.TermTypeUnary:
		n.term(t.Unary.Term, from).needWhole()
	case gojq.TermTypeString:
		n.needAll(from, t.Str.Queries...)
	case gojq.TermTypeArray:
		n.needAll(from, t.Array.Query)
	case gojq.TermTypeObject:
		n.construction(t.Object, from)
	default:
		from.needWhole()
	}
	return nil
}

// needAll marks the outputs of each query that is not nil.
func (n *needs) needAll(from places, queries ...*gojq.Query) {
	for _, q := range queries {
		if q != nil {
			n.query(q, from).needWhole()
		}
	}
}

func (n *needs) construction(o *gojq.Object, from places) {
	for _, pair := range o.KeyVals {
		switch {
		case pair.Val != nil:
			n.needAll(from, pair.KeyQuery, pair.Val)
			if pair.KeyString != nil {
				n.needAll(from, pair.KeyString.Queries...)
			}
		case pair.Key != "" && pair.Key[0] != '$': // {id} means {id: .id}
			n.members(from, pair.Key).needWhole()
		default:
			from.needWhole()
		}
	}
}

// index applies x to the values at some places. A computed index reads the input of the whole term.
func (n *needs) index(x *gojq.Index, at, input places) places {
	if name, ok := memberName(x); ok {
		return n.members(at, name)
	}
	if x.Start != nil && !x.IsSlice {
		if v, _ := constantOf(x.Start); gojq.TypeOf(v) == "number" {
			return at.items(true)
		}
	}
	at.needWhole()
	n.needAll(input, x.Start, x.End)
	if x.Str != nil {
		n.needAll(input, x.Str.Queries...)
	}
	return nil
}

// memberName reads .name, ."name" and .["name"].
func memberName(x *gojq.Index) (string, bool) {
	switch {
	case x.Name != "":
		return x.Name, true
	case x.Str != nil:
		return x.Str.Str, x.Str.Queries == nil
	case x.IsSlice:
		return "", false
	}
	v, _ := constantOf(x.Start)
	name, ok := v.(string)
	return name, ok
}

// call knows the built-in functions that are often given a large value and read little of it.
func (n *needs) call(f *gojq.Func, from places) places {
	is := func(args int, names ...string) bool { return len(f.Args) == args && slices.Contains(names, f.Name) }
	switch {
	case strings.HasPrefix(f.Name, "$") || is(0, "not", "type", "empty", "now"):
	case is(0, "arrays", "objects", "iterables", "booleans", "numbers", "strings", "nulls", "values", "scalars"):
		return from
	case is(0, "length", "keys"):
		from.items(false)
	case is(0, "first", "last"):
		return from.items(true)
	case is(1, "first", "last"):
		return n.query(f.Args[0], from)
	case is(1, "select"):
		n.query(f.Args[0], from)
		return from
	case is(1, "map"):
		n.needAll(from.items(false), f.Args[0])
	case is(1, "any", "all"):
		n.query(f.Args[0], from.items(false))
	case is(2, "any", "all"):
		n.query(f.Args[1], n.query(f.Args[0], from))
	case is(2, "IN"):
		n.needAll(from, f.Args...)
	case is(1, "has"):
		if name, ok := memberName(&gojq.Index{Start: f.Args[0]}); ok {
			n.members(from, name)
		} else {
			from.needWhole()
		}
	default:
		from.needWhole()
	}
	return nil
}
