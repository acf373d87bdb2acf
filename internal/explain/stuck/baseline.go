package stuck

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/explain/evidence"
	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/filter"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/human"
)

// Kind is a way in which a record differs from all of those before.
type Kind string

// The kinds.
const (
	BrokenJSON    Kind = "broken-json"
	Undecodable   Kind = "undecodable"
	Schema        Kind = "schema"
	Format        Kind = "format"
	Tombstone     Kind = "tombstone"
	Type          Kind = "type"
	Size          Kind = "size"
	MissingField  Kind = "missing-field"
	NewField      Kind = "new-field"
	MissingHeader Kind = "missing-header"
)

// Oddity is one such difference.
type Oddity struct {
	Kind Kind
	// Path is a jq path, with [] for the items of a list.
	Path   string
	Detail string
	// variant tells apart the oddities of one kind and path that are not alike.
	variant string
}

func (o Oddity) id() string { return string(o.Kind) + " " + o.Path + " " + o.variant }

const (
	// minFew is how many earlier values make a format or a type the rule. Fields come and go more freely, and take minMany.
	minFew, minMany = 3, 20
	// A size is odd at sizeFactor times the largest before, and sizeMargin bytes more.
	sizeFactor, sizeMargin = 4, 1024
	maxPaths, maxDepth     = 10_000, 32
)

// baseline is what the records before the commit, which the group got past, have in common.
type baseline struct {
	count      int
	key, value side
	headers    map[string]int
	fields     map[string]*field
}

type side struct {
	forms   map[form]bool
	largest int
}

// field is what was seen at one path.
type field struct {
	count int
	types map[string]int
	// members counts, for each name, the objects that had it.
	members map[string]int
}

// form is what a key or a value is, as a whole.
type form struct {
	kind Kind
	name string
}

var (
	nullForm   = form{Tombstone, "null"}
	binaryForm = form{Format, "binary"}
)

// part is a key or a value. schema is what its frame calls its schema, if it has one.
type part struct {
	serde.Decoded
	path, schema string
}

func partsOf(r *records.Row) (key, value part) {
	keySchema, valueSchema := serde.SchemaNames(&r.Record.Record)
	return part{r.DecodedKey, ".key", keySchema}, part{r.DecodedValue, ".value", valueSchema}
}

func (p part) form() form {
	if p.schema == "" && p.SchemaID != 0 {
		p.schema = fmt.Sprint("schema id ", p.SchemaID)
	}
	failed := p.Err != nil && !p.Guessed && !errors.Is(p.Err, registry.ErrUnavailable)
	switch {
	case p.Kind == serde.Null:
		return nullForm
	case len(p.Raw) == 0:
		return form{Format, "empty"}
	case failed && p.schema != "":
		return form{Undecodable, "not readable with " + p.schema}
	case p.schema != "":
		return form{Schema, "of " + p.schema}
	case p.Kind == serde.JSON && !p.Converted:
		return form{Format, "JSON"}
	case p.Err != nil && serde.IsBrokenJSON(p.Raw):
		return form{BrokenJSON, "broken JSON"}
	case failed:
		return form{Undecodable, "not readable in the chosen format"}
	case p.Converted:
		return form{Format, p.Format}
	case p.Kind == serde.Binary:
		return binaryForm
	}
	return form{Format, "text"}
}

func newBaseline() *baseline {
	return &baseline{
		key: side{forms: map[form]bool{}}, value: side{forms: map[form]bool{}}, headers: map[string]int{}, fields: map[string]*field{},
	}
}

func (b *baseline) add(r *records.Row) {
	b.count++
	key, value := partsOf(r)
	b.addPart(&b.key, key)
	b.addPart(&b.value, value)
	for name := range headerNames(r) {
		if b.count == 1 || b.headers[name] > 0 { // only one that all have matters
			b.headers[name]++
		}
	}
}

func headerNames(r *records.Row) map[string]bool {
	names := map[string]bool{}
	for _, h := range r.Headers {
		names[h.Key] = true
	}
	return names
}

func (b *baseline) addPart(s *side, p part) {
	s.forms[p.form()], s.largest = true, max(s.largest, len(p.Raw))
	if v, ok := parsed(p.Decoded); ok {
		b.addValue(p.path, v, 0)
	}
}

func parsed(d serde.Decoded) (jsontext.Value, bool) {
	if d.Kind != serde.JSON {
		return jsontext.Value{}, false
	}
	v, err := jsontext.Parse(d.Data)
	return v, err == nil
}

func (b *baseline) addValue(path string, v jsontext.Value, depth int) {
	f := b.fields[path]
	if f == nil {
		if len(b.fields) >= maxPaths || depth > maxDepth {
			return
		}
		f = &field{types: map[string]int{}, members: map[string]int{}}
		b.fields[path] = f
	}
	f.count++
	f.types[v.Type()]++
	if kind := numberKind(v); kind != "" {
		f.types[kind]++
	}
	for _, item := range v.Items {
		if v.Type() == "object" && (len(f.members) < maxPaths || f.members[item.Name] > 0) {
			f.members[item.Name]++
		}
		b.addValue(pathOf(path, v, item), item, depth+1)
	}
}

func pathOf(path string, parent, item jsontext.Value) string {
	if parent.Type() == "array" {
		return path + "[]"
	}
	return filter.MemberPath(path, item.Name)
}

// numberKind names a number that a reader of smaller ones would fail on. It is empty for any other value.
func numberKind(v jsontext.Value) string {
	if v.Type() != "number" {
		return ""
	}
	switch n, err := strconv.ParseInt(string(v.Raw), 10, 64); {
	case strings.ContainsAny(string(v.Raw), ".eE"):
		return "a fraction"
	case err != nil:
		return "too large for 64 bits"
	case n != int64(int32(n)):
		return "too large for 32 bits"
	}
	return ""
}

// judge returns what is odd about a record, the gravest first, and each once.
func (b *baseline) judge(r *records.Row) []Oddity {
	key, value := partsOf(r)
	odd := append(b.judgePart(b.value, value), b.judgePart(b.key, key)...)
	if b.count >= minMany {
		has := headerNames(r)
		for _, name := range slices.Sorted(maps.Keys(b.headers)) {
			if b.headers[name] == b.count && !has[name] {
				odd = append(odd, Oddity{MissingHeader, ".headers",
					fmt.Sprintf("the header %s is missing, which %s have", name, b.all()), name})
			}
		}
	}
	gravity := []Kind{BrokenJSON, Undecodable, Tombstone, Schema, Format, Type, Size, MissingField, MissingHeader, NewField}
	slices.SortStableFunc(odd, func(a, b Oddity) int { return slices.Index(gravity, a.Kind) - slices.Index(gravity, b.Kind) })
	seen := map[string]bool{}
	return slices.DeleteFunc(odd, func(o Oddity) bool {
		repeated := seen[o.id()]
		seen[o.id()] = true
		return repeated
	})
}

func (b *baseline) all() string { return "all " + human.Plural(b.count, "record") + " before" }

func (b *baseline) judgePart(s side, p part) (odd []Oddity) {
	path, d := p.path, p.Decoded
	name, f := "the "+path[1:], p.form()
	broken := f.kind == BrokenJSON || f.kind == Undecodable
	switch {
	case s.forms[f]:
	case s.forms[binaryForm] && len(d.Raw) > 0 && !d.Converted && d.Kind != serde.JSON: // free bytes may look like text, or like a frame
	case broken:
		odd = append(odd, Oddity{f.kind, path, fmt.Sprintf("%s is %s: %v", name, f.name, d.Err), f.name})
	case b.count < minFew:
	case f == nullForm && path == ".value":
		odd = append(odd, Oddity{Tombstone, path, "it is a tombstone, and " + b.all() + " have a value", ""})
	default:
		var usual []string
		for other := range s.forms {
			usual = append(usual, other.name)
		}
		slices.Sort(usual)
		if f == nullForm {
			f.kind = Format
		}
		odd = append(odd, Oddity{f.kind, path,
			fmt.Sprintf("%s is %s, and in %s it is %s", name, f.name, b.all(), strings.Join(usual[:min(len(usual), 4)], " or ")), f.name})
	}
	if size := len(d.Raw); b.count >= minFew && size > s.largest*sizeFactor && size > s.largest+sizeMargin {
		odd = append(odd, Oddity{Size, path,
			fmt.Sprintf("%s has %s, and in %s at most %s", name, human.Bytes(size), b.all(), human.Bytes(s.largest)), ""})
	}
	if v, ok := parsed(d); ok {
		odd = b.judgeValue(odd, path, v)
	}
	return odd
}

var typeNames = map[string]string{
	"object": "an object", "array": "a list", "string": "a string", "number": "a number", "boolean": "a boolean", "null": "null",
}

func (b *baseline) judgeValue(odd []Oddity, path string, v jsontext.Value) []Oddity {
	f := b.fields[path]
	if f == nil || f.count < minFew {
		return odd
	}
	shown := func() string { return serde.Decoded{Kind: serde.JSON, Data: v.Raw}.Preview(40) }
	if f.types[v.Type()] == 0 {
		var usual []string
		for _, name := range slices.Sorted(maps.Keys(f.types)) {
			if typeNames[name] != "" {
				usual = append(usual, typeNames[name])
			}
		}
		is := typeNames[v.Type()]
		if v.Type() != "null" {
			is += ", " + shown()
		}
		return append(odd, Oddity{Type, path,
			fmt.Sprintf("%s is %s, and all %s times before it was %s",
				path, is, human.Count(f.count), strings.Join(usual, " or ")), v.Type()})
	}
	// A reader that took a fraction, or a larger number, takes this one too.
	if kind := numberKind(v); kind != "" && f.types["number"] >= minMany && f.types[kind]+f.types["a fraction"] == 0 &&
		(kind == "a fraction" || f.types["too large for 64 bits"] == 0) {
		return append(odd, Oddity{Type, path,
			fmt.Sprintf("%s is %s, %s, as none of the %s numbers before was", path, shown(), kind, human.Count(f.types["number"])), kind})
	}
	if v.Type() == "object" {
		odd = append(odd, f.judgeMembers(path, v)...)
	}
	for _, item := range v.Items {
		odd = b.judgeValue(odd, pathOf(path, v, item), item)
	}
	return odd
}

func (f *field) judgeMembers(path string, v jsontext.Value) (odd []Oddity) {
	objects := f.types["object"]
	if objects < minMany {
		return nil
	}
	has, fixed := map[string]bool{}, true
	var added []string
	for _, item := range v.Items {
		has[item.Name] = true
		if f.members[item.Name] == 0 {
			added = append(added, item.Name)
		}
	}
	for name, count := range f.members {
		fixed = fixed && count == objects
		if count == objects && !has[name] {
			member := filter.MemberPath(path, name)
			odd = append(odd, Oddity{MissingField, member,
				fmt.Sprintf("%s is missing, and all %s times before it was there", member, human.Count(objects)), ""})
		}
	}
	slices.SortFunc(odd, func(a, b Oddity) int { return strings.Compare(a.Path, b.Path) })
	if fixed && len(added) > 0 { // where names have varied, as in a map, a new one is no news
		names := evidence.Named("field", added, 3)
		odd = append(odd, Oddity{NewField, path,
			fmt.Sprintf("%s has the new %s, and all %s times before it had the same fields", path, names, human.Count(objects)), names})
	}
	return odd
}
