package layout

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the packages above the data packages, highest first. Each may import only those after it.
var layers = []string{"kwhere", "kwhere/internal/cli", "kwhere/views", "kwhere/ui", "kwhere/themes"}

var terminalLibraries = []string{"github.com/charmbracelet", "github.com/muesli", "github.com/creack/pty", "golang.org/x/term"}

// tools are no part of the binary, and may import anything.
var tools = []string{"kwhere/screenshots", "kwhere/internal/dev", "kwhere/ui/uitest", "kwhere/views/kit/kittest"}

func within(path string, roots ...string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

// layerOf is len(layers) for a data package.
func layerOf(pkg string) int {
	if pkg == layers[0] {
		return 0
	}
	if i := slices.IndexFunc(layers[1:], func(layer string) bool { return within(pkg, layer) }); i >= 0 {
		return i + 1
	}
	return len(layers)
}

// featureOf names the folder below views that a package is in, or nothing.
func featureOf(pkg string) string {
	below, ok := strings.CutPrefix(pkg, "kwhere/views/")
	if !ok {
		return ""
	}
	feature, _, _ := strings.Cut(below, "/")
	return feature
}

// objection says which rule an import breaks, if any.
func objection(pkg, imported string) string {
	ours := within(imported, "kwhere")
	switch {
	case within(pkg, tools...):
		return ""
	case within(imported, tools...):
		return "tools stay out of the binary"
	case pkg == "kwhere/internal/cli/quietinit" && imported != "syscall":
		return "any other import delays its initialisation"
	case ours && layerOf(imported) < layerOf(pkg):
		return "imports run one way: main, cli, views, ui, themes, data"
	case featureOf(pkg) != "" && imported == "kwhere/views":
		return "the explorer imports its features, never the reverse"
	case featureOf(pkg) != "" && featureOf(imported) != "" && featureOf(imported) != featureOf(pkg) && featureOf(imported) != "kit":
		return "a feature reaches another's screens only through the links of a subject"
	case layerOf(pkg) == len(layers) && within(imported, terminalLibraries...):
		return "data packages are free of terminal libraries"
	case within(pkg, "kwhere/ui", "kwhere/themes") && within(imported, "kwhere/kafka", "kwhere/zkmeta", "kwhere/logreader"):
		return "ui and themes know no Kafka"
	case within(pkg, "kwhere/kafka") && within(imported, "kwhere/kafka/producer"):
		return "the producer imports the client, never the reverse"
	case within(imported, "github.com/twmb/franz-go/pkg/kgo") && !within(pkg, "kwhere/internal/demo"):
		return "kgo is for tests and the demo's traffic: other requests pass the read-only check in wire"
	}
	return ""
}

// watchFolder ends the cached result when dir changes: go test cannot see what go list reads.
func watchFolder(t *testing.T, dir string) {
	if _, err := os.ReadDir(dir); err != nil {
		t.Fatal(err)
	}
}

func TestImportsKeepToTheLayers(t *testing.T) {
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{.Dir}}{{"\t"}}{{join .Imports " "}}`, "kwhere/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for line := range strings.Lines(string(listing)) {
		head, imports, _ := strings.Cut(line, "\t")
		pkg, dir, _ := strings.Cut(head, " ")
		listed = append(listed, pkg)
		watchFolder(t, dir)
		for imported := range strings.FieldsSeq(imports) {
			if rule := objection(pkg, imported); rule != "" {
				t.Errorf("%s imports %s, but %s", pkg, imported, rule)
			}
		}
	}
	for _, layer := range layers {
		if !slices.Contains(listed, layer) {
			t.Errorf("there is no package %s", layer)
		}
	}
}

func TestTopLevelIsFixed(t *testing.T) {
	source := strings.Fields("main.go ui views kafka zkmeta logreader themes screenshots docs internal")
	entries, err := os.ReadDir("../../..")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		name := entry.Name()
		// Loose files, such as a profile or a user's notes, are not the layout.
		isLayout := entry.IsDir() || strings.HasSuffix(name, ".go")
		if isLayout && !strings.HasPrefix(name, ".") && !slices.Contains(source, name) && name != "dist" {
			t.Errorf("%s is new at the top level: put it under internal or docs", name)
		}
	}
}
