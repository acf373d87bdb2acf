package filter

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/lazyregexp"
)

// paths keeps track of which of an expression's paths some record had. A mistyped path is null to jq, not an error.
type paths struct {
	tried   atomic.Bool
	unknown []string // fields that no record can have
	all     []*path  // each after its parent
}

type path struct {
	text   string
	parent *path // nil for a member of the key or the value itself
	inKey  bool
	slot   int
	seen   atomic.Bool
}

func pathsOf(n *needs) *paths {
	p := &paths{}
	for _, field := range n.root.Members {
		if !isInputField(field.Name) {
			p.unknown = append(p.unknown, MemberPath("", field.Name))
		} else if field.Name == "key" || field.Name == "value" {
			p.add(field, "."+field.Name, nil, field.Name == "key")
		}
	}
	return p
}

func (p *paths) add(s *jsontext.Selection, text string, parent *path, inKey bool) {
	for _, m := range s.Members {
		member := &path{text: MemberPath(text, m.Name), parent: parent, inKey: inKey, slot: m.Slot()}
		p.all = append(p.all, member)
		p.add(m, member.text, member, inKey)
	}
	if s.Items != nil {
		p.add(s.Items, text+"[]", parent, inKey)
	}
}

var identifier = lazyregexp.New(`^[A-Za-z_]\w*$`)

// MemberPath appends a member's name to a jq path, in quotes if it needs them.
func MemberPath(path, name string) string {
	if identifier.MatchString(name) {
		return path + "." + name
	}
	return path + "." + string(jsontext.AppendString(nil, name))
}

// note writes only what is new, so that goroutines do not contend.
func (p *paths) note(in *input) {
	if !p.tried.Load() {
		p.tried.Store(true)
	}
	for _, path := range p.all {
		part := &in.value
		if path.inKey {
			part = &in.key
		}
		if !path.seen.Load() && part.isJSON && part.found[path.slot] != nil {
			path.seen.Store(true)
		}
	}
}

// Missing returns the paths of the expression that none of the records so far had, each cut after the first name that was
// not there. A field that holds null is there. Before the first record it returns nil.
func (e *Expression) Missing() []string {
	if e == nil || !e.paths.tried.Load() {
		return nil
	}
	missing := slices.Clone(e.paths.unknown)
	for _, path := range e.paths.all {
		if !path.seen.Load() && (path.parent == nil || path.parent.seen.Load()) {
			missing = append(missing, path.text)
		}
	}
	return missing
}

// Hint puts Missing into a line, or returns "".
func (e *Expression) Hint() string {
	missing := e.Missing()
	if len(missing) == 0 {
		return ""
	}
	hint := "no record that was tried has " + strings.Join(missing, " or ")
	if len(e.paths.unknown) > 0 {
		return fmt.Sprintf("%s; the fields of a value are under .value, as in .value%s", hint, e.paths.unknown[0])
	}
	return hint + "; check the spelling and the case"
}

// Hint is [Expression.Hint] for the query's jq expression, if there is one.
func (f *Filter) Hint() string {
	if f == nil {
		return ""
	}
	return f.where.Hint()
}
