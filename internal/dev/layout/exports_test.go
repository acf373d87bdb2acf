package layout

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const promiseFile = "testdata/promised.txt"

// parameterName matches what a caller cannot depend on.
var parameterName = regexp.MustCompile(`(\(|, )\w+ `)

// describeExports returns a line for each exported name, with other packages' types named by qualify.
func describeExports(pkg *types.Package, qualify types.Qualifier) (lines []string) {
	add := func(kind, name string, typ types.Type, value string) {
		spelled := parameterName.ReplaceAllString(types.TypeString(typ, qualify), "$1")
		lines = append(lines, fmt.Sprintf("%s.%s: %s %s%s", pkg.Name(), name, kind, spelled, value))
	}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			add("const", name, object.Type(), " = "+object.Val().ExactString())
		case *types.Var:
			add("var", name, object.Type(), "")
		case *types.Func:
			add("is", name, object.Type(), "")
		case *types.TypeName:
			shape := object.Type().Underlying()
			if fields, ok := shape.(*types.Struct); ok {
				shape = types.NewStruct(nil, nil) // each field has its own line, so that one may be added
				for field := range fields.Fields() {
					if field.Exported() {
						add("field", name+"."+field.Name(), field.Type(), "")
					}
				}
			}
			add("type", name, shape, "")
			if named, ok := object.Type().(*types.Named); ok {
				for method := range named.Methods() {
					if method.Exported() {
						add("method", name+"."+method.Name(), method.Type(), "")
					}
				}
			}
		}
	}
	return lines
}

// exports returns the line of each exported name, by that name.
func (l *library) exports(t *testing.T) map[string]string {
	lines := map[string]string{}
	for _, pkg := range l.packages {
		qualify := func(other *types.Package) string {
			if first, _, _ := strings.Cut(other.Path(), "/"); strings.Contains(first, ".") || strings.Contains(other.Path(), "/internal/") {
				t.Errorf("%s exports a type of %s, which may change under its users", pkg.Path(), other.Path())
			}
			if other == pkg.Package {
				return ""
			}
			return other.Name()
		}
		for _, line := range describeExports(pkg.Package, qualify) {
			name, _, _ := strings.Cut(line, ":")
			lines[name] = line
		}
	}
	return lines
}

// Every name that a package comment or an example shows is promised, and a promised name keeps its type for good.
// Other exported names need no line.
func TestTheLibraryKeepsItsPromise(t *testing.T) {
	l := loadLibrary(t)
	exports, unpromised := l.exports(t), l.shown(t)
	promised, err := os.ReadFile(promiseFile)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(promised)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, _, _ := strings.Cut(line, ":")
		if exports[name] != line {
			t.Errorf("programs rely on this, and it is gone or has changed: %s", line)
		}
		delete(unpromised, name)
	}
	var missing []string
	for _, name := range slices.Sorted(maps.Keys(unpromised)) {
		if exports[name] == "" {
			t.Errorf("a package comment links to %s, which does not exist", name)
			continue
		}
		missing = append(missing, exports[name])
	}
	if len(missing) > 0 {
		t.Errorf("a package comment or an example shows these, so add them to %s:\n%s", promiseFile, strings.Join(missing, "\n"))
	}
}
