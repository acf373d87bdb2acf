package layout

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// libraryRoots hold the packages that other programs may import, and their internal ones.
var libraryRoots = []string{"kwhere/kafka/...", "kwhere/zkmeta/...", "kwhere/logreader/..."}

type library struct {
	files    *token.FileSet
	importer types.Importer
	packages map[string]*libraryPackage // the importable ones, by name
	sources  []*ast.File                // of the internal packages too
}

type libraryPackage struct {
	*types.Package
	sources, examples []*ast.File
}

func (l *library) has(path string) bool {
	pkg := l.packages[filepath.Base(path)]
	return pkg != nil && pkg.Path() == path
}

// goList returns what a template gives for each package, by import path.
func goList(t *testing.T, template string, args ...string) map[string]string {
	listing, err := exec.Command("go", append([]string{"list", "-f", "{{.ImportPath}} " + template}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		values[path] = value
	}
	return values
}

func loadLibrary(t *testing.T) *library {
	l := &library{files: token.NewFileSet(), packages: map[string]*libraryPackage{}}
	importable := map[string]*libraryPackage{}
	needed := slices.Clone(libraryRoots)
	for path, dir := range goList(t, "{{.Dir}}", libraryRoots...) {
		pkg := l.parse(t, dir)
		l.sources = append(l.sources, pkg.sources...)
		if !strings.Contains(path, "/internal/") {
			importable[path] = pkg
			for _, example := range pkg.examples {
				needed = append(needed, importsOf(example)...)
			}
		}
	}
	compiled := goList(t, "{{.Export}}", append([]string{"-export"}, needed...)...)
	l.importer = importer.ForCompiler(l.files, "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for path, pkg := range importable {
		imported, err := l.importer.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		pkg.Package = imported
		l.packages[pkg.Name()] = pkg
	}
	return l
}

// parse reads a folder's source files, and those of its test files that have an example.
func (l *library) parse(t *testing.T, dir string) *libraryPackage {
	watchFolder(t, dir)
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		t.Fatal(err)
	}
	pkg := new(libraryPackage)
	for _, path := range paths {
		file, err := parser.ParseFile(l.files, path, nil, parser.ParseComments)
		switch {
		case err != nil:
			t.Fatal(err)
		case !strings.HasSuffix(path, "_test.go"):
			pkg.sources = append(pkg.sources, file)
		case slices.ContainsFunc(file.Decls, isExample):
			pkg.examples = append(pkg.examples, file)
		}
	}
	return pkg
}

func isExample(declaration ast.Decl) bool {
	function, ok := declaration.(*ast.FuncDecl)
	return ok && strings.HasPrefix(function.Name.Name, "Example")
}

func importsOf(file *ast.File) (paths []string) {
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		paths = append(paths, path)
	}
	return paths
}

func TestExamplesImportNothingInternal(t *testing.T) {
	l := loadLibrary(t)
	for _, pkg := range l.packages {
		if len(pkg.examples) == 0 {
			t.Errorf("%s has no example", pkg.Path())
		}
		for _, example := range pkg.examples {
			for _, path := range importsOf(example) {
				if within(path, "kwhere") && !l.has(path) {
					t.Errorf("%s imports %s, so it cannot be copied into another module", l.files.Position(example.Pos()), path)
				}
			}
		}
	}
}

func TestTheLibraryNamesNoFlag(t *testing.T) {
	l, flag := loadLibrary(t), regexp.MustCompile(`(^|[\s("'])--[a-z]`)
	for _, source := range l.sources {
		for node := range ast.Preorder(source) {
			if literal, ok := node.(*ast.BasicLit); ok && flag.MatchString(literal.Value) {
				t.Errorf("%s names a flag, which other programs lack: pass it in through kafka.Advice", l.files.Position(node.Pos()))
			}
		}
	}
}
