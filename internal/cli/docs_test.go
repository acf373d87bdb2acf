package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func readDoc(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestManualNamesEveryCommand(t *testing.T) {
	manual := readDoc(t, "../../docs/commands.md")
	var check func(*cobra.Command)
	check = func(parent *cobra.Command) {
		for _, cmd := range parent.Commands() {
			if name := strings.TrimPrefix(cmd.CommandPath(), "kwhere "); !cmd.Hidden && !strings.Contains(manual, "`"+name) {
				t.Errorf("docs/commands.md lacks %s", name)
			}
			check(cmd)
		}
	}
	check(newRoot(&env{}))
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range append(pages, "../../README.md") {
		for _, match := range link.FindAllStringSubmatch(readDoc(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if heading := strings.ReplaceAll(match[2], "-", "."); heading != "" && !regexp.MustCompile(`(?mi)^#+ `+heading+`$`).MatchString(readDoc(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}
