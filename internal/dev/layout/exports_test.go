package layout

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const promiseFiles = "testdata/promised*.txt"

// loadLibrary returns the packages that other programs may import.
func loadLibrary(t *testing.T) (library []*types.Package) {
	listing, err := exec.Command("go", "list", "-export", "-f", "{{.ImportPath}}\t{{.Dir}}\t{{.Export}}",
		"kwhere/kafka/...", "kwhere/zkmeta/...", "kwhere/logreader/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		path, dir, compiled := fields[0], fields[1], fields[2]
		if strings.Contains(path, "/internal/") {
			continue
		}
		watchFolder(t, dir)
		open := func(string) (io.ReadCloser, error) { return os.Open(compiled) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			t.Fatal(err)
		}
		library = append(library, pkg)
	}
	return library
}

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

func TestTheLibraryKeepsItsPromise(t *testing.T) {
	var present []string
	for _, pkg := range loadLibrary(t) {
		present = append(present, describeExports(pkg, func(other *types.Package) string {
			if first, _, _ := strings.Cut(other.Path(), "/"); strings.Contains(first, ".") || strings.Contains(other.Path(), "/internal/") {
				t.Errorf("%s exports a type of %s, which may change under its users", pkg.Path(), other.Path())
			}
			if other == pkg {
				return ""
			}
			return other.Name()
		})...)
	}
	files, err := filepath.Glob(promiseFiles)
	if err != nil {
		t.Fatal(err)
	}
	var promised []byte
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		promised = append(promised, text...)
	}
	for line := range strings.Lines(string(promised)) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if i := slices.Index(present, line); i >= 0 {
			present = slices.Delete(present, i, i+1)
		} else {
			t.Errorf("programs rely on this, and it is gone: %s", line)
		}
	}
	if len(present) > 0 {
		t.Errorf("if these are meant to last, add them to %s:\n%s", promiseFiles, strings.Join(present, "\n"))
	}
}
