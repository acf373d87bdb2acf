package layout

import (
	"cmp"
	"go/ast"
	"go/types"
	"regexp"
	"strings"
	"testing"
)

// shownNames is a set of library names, spelled as in the promise file: "kafka.Client" or "kafka.Client.Close".
type shownNames map[string]bool

// shown returns every library name that a package comment links to or an example uses.
func (l *library) shown(t *testing.T) shownNames {
	names := shownNames{}
	for _, pkg := range l.packages {
		for _, source := range pkg.sources {
			l.addDocLinks(names, pkg, source.Doc.Text())
		}
		for _, example := range pkg.examples {
			l.addExample(t, names, example)
		}
	}
	return names
}

// docLink matches a link such as [Reader], [*Finding] or [record.Decoder.Records].
var docLink = regexp.MustCompile(`\[\*?(?:([a-z]\w*)\.)?([A-Z]\w*)(?:\.(\w+))?\]`)

// addDocLinks adds a link even if its target does not exist, so that the promise test reports it.
func (l *library) addDocLinks(names shownNames, from *libraryPackage, text string) {
	for _, link := range docLink.FindAllStringSubmatch(text, -1) {
		pkg, name, member := l.packages[cmp.Or(link[1], from.Name())], link[2], link[3]
		if pkg == nil {
			continue // of the standard library
		}
		names[strings.TrimSuffix(pkg.Name()+"."+name+"."+member, ".")] = true
		if object := pkg.Scope().Lookup(name); object != nil {
			l.addType(names, object.Type())
		}
	}
}

func (l *library) addExample(t *testing.T, names shownNames, example *ast.File) {
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{},
		Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	if _, err := (&types.Config{Importer: l.importer}).Check("example", l.files, []*ast.File{example}, info); err != nil {
		t.Fatal(err)
	}
	for _, object := range info.Uses {
		if pkg := object.Pkg(); pkg != nil && l.has(pkg.Path()) && object.Parent() == pkg.Scope() {
			names[pkg.Name()+"."+object.Name()] = true
		}
	}
	for _, selection := range info.Selections {
		// A promoted field or method also depends on each embedded field on the way to it.
		owner, path := selection.Recv(), selection.Index()
		for _, i := range path[:len(path)-1] {
			embedded := withoutPointer(owner).Underlying().(*types.Struct).Field(i)
			l.addMember(names, owner, embedded.Name())
			owner = embedded.Type()
		}
		l.addMember(names, owner, selection.Obj().Name())
	}
	for expression, value := range info.Types {
		l.addType(names, value.Type)
		if literal, ok := expression.(*ast.CompositeLit); ok {
			l.addKeys(names, value.Type, literal)
		}
	}
}

// addKeys adds the fields that a struct literal sets.
func (l *library) addKeys(names shownNames, typ types.Type, literal *ast.CompositeLit) {
	if _, isStruct := withoutPointer(typ).Underlying().(*types.Struct); !isStruct {
		return
	}
	for _, element := range literal.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			l.addMember(names, typ, pair.Key.(*ast.Ident).Name)
		}
	}
}

// addType adds a library type, and the methods that fmt calls when a value of it is printed.
func (l *library) addType(names shownNames, typ types.Type) {
	name, named := l.nameOf(typ)
	if named == nil {
		return
	}
	names[name] = true
	for method := range named.Methods() {
		if method.Name() == "String" || method.Name() == "Error" {
			names[name+"."+method.Name()] = true
		}
	}
}

func (l *library) addMember(names shownNames, owner types.Type, member string) {
	if name, named := l.nameOf(owner); named != nil {
		names[name+"."+member] = true
		l.addType(names, owner)
	}
}

// nameOf returns nil unless typ is one of the library's types, or a pointer to one.
func (l *library) nameOf(typ types.Type) (string, *types.Named) {
	named, ok := withoutPointer(typ).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || !l.has(named.Obj().Pkg().Path()) {
		return "", nil
	}
	return named.Obj().Pkg().Name() + "." + named.Obj().Name(), named
}

func withoutPointer(typ types.Type) types.Type {
	if pointer, ok := typ.(*types.Pointer); ok {
		return pointer.Elem()
	}
	return typ
}
