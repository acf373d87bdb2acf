package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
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
	for _, cmd := range allCommands(newRoot(&env{})) {
		if name := strings.TrimPrefix(cmd.CommandPath(), "kwhere "); !strings.Contains(manual, "`"+name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
	}
}

func manualPages(t *testing.T) []string {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages: ", err)
	}
	return append(pages, "../../README.md")
}

var (
	fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```")
	prompted    = regexp.MustCompile(`(?m)^\$ .*`)
	codeSpan    = regexp.MustCompile("`([^`]+)`")
)

// shellOf returns the whole commands of a page: its sh blocks, and the lines after a prompt.
func shellOf(page string) (script string) {
	for _, block := range fencedBlock.FindAllStringSubmatch(page, -1) {
		if block[1] == "sh" {
			script += block[2]
		} else {
			script += strings.Join(prompted.FindAllString(block[2], -1), "\n") + "\n"
		}
	}
	return strings.ReplaceAll(script, "go run . ", "kwhere ")
}

// checkNames is for a command within a sentence, which may have placeholders for its values, or lack them.
func checkNames(args []string) error {
	cmd, _, err := newRoot(&env{}).Find(args)
	if err != nil {
		return err
	}
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	for _, arg := range args {
		name, _, _ := strings.Cut(strings.Trim(arg, "[]"), "=")
		if long, ok := strings.CutPrefix(name, "--"); ok && cmd.Flags().Lookup(long) == nil && long != "rescue-terminal" ||
			len(name) == 2 && name[0] == '-' && cmd.Flags().ShorthandLookup(name[1:]) == nil {
			return fmt.Errorf("%s has no flag %s", cmd.CommandPath(), name)
		}
	}
	return nil
}

func TestCommandsInTheManualParse(t *testing.T) {
	var whole, inline int
	var subcommands []string
	for _, cmd := range newRoot(&env{}).Commands() {
		subcommands = append(subcommands, cmd.Name())
	}
	for _, page := range manualPages(t) {
		text := readDoc(t, page)
		for _, args := range invocations(shellOf(text)) {
			whole++
			if _, err := parse(args); err != nil {
				t.Errorf("%s: %q: %v", page, args, err)
			}
		}
		for _, span := range codeSpan.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
			if first, _, _ := strings.Cut(span[1], " "); slices.Contains(subcommands, first) {
				span[1] = "kwhere " + span[1]
			}
			for _, args := range invocations(span[1]) {
				inline++
				if err := checkNames(args); err != nil {
					t.Errorf("%s: %s: %v", page, span[0], err)
				}
			}
		}
	}
	if whole == 0 || inline == 0 {
		t.Errorf("found %d commands in blocks, and %d in sentences", whole, inline)
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(readDoc(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			heading := strings.ReplaceAll(match[2], "-", ".")
			if heading != "" && !regexp.MustCompile(`(?mi)^#+ `+heading+`$`).MatchString(readDoc(t, target)) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

var update = flag.Bool("update", false, "rewrite the table in docs/fields.md")

// The table of fields stands between these lines of the page.
const fieldsStart, fieldsEnd = "<!-- fields -->\n", "<!-- end of fields -->\n"

func TestManualListsEveryField(t *testing.T) {
	const path = "../../docs/fields.md"
	var names []string
	fields := map[string]map[string][]string{} // by command and type
	for _, line := range describeCommandLine(t) {
		if name, typed, ok := strings.Cut(line, ": ."); ok {
			if fields[name] == nil {
				names, fields[name] = append(names, name), map[string][]string{}
			}
			field, kind, _ := strings.Cut(typed, " ")
			fields[name][kind] = append(fields[name][kind], field)
		}
	}
	slices.Sort(names)
	saved := readDoc(t, path)
	before, rest, _ := strings.Cut(saved, fieldsStart)
	_, after, found := strings.Cut(rest, fieldsEnd)
	if !found {
		t.Fatalf("%s lacks the lines %q and %q", path, fieldsStart, fieldsEnd)
	}
	page := before + fieldsStart + "\n| Command | Type | Fields |\n|---|---|---|\n"
	for _, name := range names {
		label := "`" + name + "`"
		for _, kind := range slices.Sorted(maps.Keys(fields[name])) {
			page += fmt.Sprintf("| %s | %s | `%s` |\n", label, kind, strings.Join(fields[name][kind], " "))
			label = ""
		}
	}
	page += "\n" + fieldsEnd + after
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if page != saved {
		t.Errorf("%s is out of date: run this test with -update", path)
	}
}
