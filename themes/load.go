package themes

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muesli/termenv"
	"go.yaml.in/yaml/v3"

	"kwhere/internal/text/suggest"
	"kwhere/internal/text/textfile"
)

// The built-in themes.
const (
	Dark         = "dark"
	Light        = "light"
	HighContrast = "high-contrast"
	Monochrome   = "monochrome"
)

const fileVersion = 1

//go:embed builtin/*.yaml
var builtin embed.FS

// Names lists the built-in themes, then the user's in dir.
func Names(dir string) []string {
	names := []string{Dark, Light, HighContrast, Monochrome}
	entries, _ := os.ReadDir(dir) // most people have no such folder
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), ".yaml"); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Load returns a built-in theme, or the one in dir/NAME.yaml, for the terminal
// that the environment describes. With no name it chooses dark or light.
// NO_COLOR makes every theme monochrome.
func Load(name, dir string) (*Theme, error) {
	theme := &Theme{Name: cmp.Or(name, defaultName()), profile: profile()}
	if err := theme.read(theme.Name, dir); err != nil {
		return nil, err
	}
	if os.Getenv("NO_COLOR") != "" && theme.Name != Monochrome {
		return Load(Monochrome, "")
	}
	theme.compile()
	return theme, nil
}

// defaultName goes by COLORFGBG ("0;15"): asking the terminal takes seconds on one that does not answer.
func defaultName() string {
	if colors := os.Getenv("COLORFGBG"); strings.HasSuffix(colors, ";15") || strings.HasSuffix(colors, ";7") {
		return Light
	}
	return Dark
}

// profile is at least ANSI, since bold and reverse are needed to show the cursor.
func profile() termenv.Profile {
	return min(termenv.NewOutput(io.Discard, termenv.WithUnsafe()).ColorProfile(), termenv.ANSI)
}

func (t *Theme) read(name, dir string) error {
	if data, err := builtin.ReadFile("builtin/" + strings.ToLower(name) + ".yaml"); err == nil {
		t.Name = strings.ToLower(name)
		return t.apply(data, false)
	}
	path := filepath.Join(dir, name+".yaml")
	data, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		names := Names(dir)
		return fmt.Errorf("there is no theme %q%s: choose from %s", name, suggest.Question(name, names), strings.Join(names, ", "))
	}
	if err == nil {
		err = t.apply(data, true)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// apply reads a theme file. A user's starts from a built-in one.
func (t *Theme) apply(data []byte, fromUser bool) error {
	var file struct {
		Version int                  `yaml:"version"`
		Base    string               `yaml:"base"`
		Roles   map[string]yaml.Node `yaml:"roles"`
	}
	decoder := yaml.NewDecoder(strings.NewReader(string(data)))
	decoder.KnownFields(true)
	err := decoder.Decode(&file)
	if file.Version > fileVersion {
		return fmt.Errorf("version %d needs a newer kwhere", file.Version)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("a theme has version, base and roles: %w", err)
	}
	if fromUser {
		base, err := builtin.ReadFile("builtin/" + strings.ToLower(cmp.Or(file.Base, Dark)) + ".yaml")
		if err != nil {
			return fmt.Errorf("base must be one of %s", strings.Join(Names(""), ", "))
		}
		if err := t.apply(base, false); err != nil {
			return err
		}
	}
	for name, node := range file.Roles {
		role := slices.Index(roleNames[:], strings.ToLower(name))
		if role < 0 {
			return fmt.Errorf("line %d: there is no role %q%s", node.Line, name, suggest.Question(name, roleNames[:]))
		}
		if node.Tag == "!!null" || node.Kind != yaml.ScalarNode || node.Style == 0 && isHexColor(node.LineComment) {
			return fmt.Errorf(`line %d: write the style in quotes, as in %s: "bold #ff8800", or YAML takes # for a comment`,
				node.Line, name)
		}
		style, err := parseStyle(node.Value)
		if err != nil {
			return fmt.Errorf("line %d: %w", node.Line, err)
		}
		t.styles[role] = style
	}
	return nil
}
