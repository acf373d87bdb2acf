// Package configfile reads and edits config.yaml, where clusters have names.
// Edits change only their own lines, so comments and layout stay as the user wrote them.
package configfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"kwhere/internal/config/secret"
	"kwhere/internal/text/suggest"
	"kwhere/internal/text/textfile"
)

// version is the newest layout that this release reads, and the one that it writes.
const version = 1

// File is what the config file says.
type File struct {
	// Default names the cluster to use when none is given.
	Default  string
	Theme    string
	Clusters []Cluster
}

// Cluster is a named cluster. Its paths are as written; see [Locate].
type Cluster struct {
	Name     string
	Color    string
	ReadOnly bool

	Brokers, ZooKeeper, Listener string
	Registry, Connect            string
	LogDirs                      []string
	Rewrites                     []string
	Proxy                        string
	// Properties is the path of a file as for -F.
	Properties string
	// Settings are as for -X, and win over Properties.
	Settings []Setting
	// Line is 0 for a cluster that is not from the file.
	Line int
}

// Setting is one of a cluster's settings.
type Setting struct {
	Name  string
	Value secret.Value
	Line  int
	// HasComment says that a comment follows a value without quotes.
	HasComment bool
}

// Format prints the name alone, since a URL may hold a password.
func (c Cluster) Format(f fmt.State, _ rune) { fmt.Fprint(f, "cluster ", c.Name) }

// Dir is kwhere's folder among the user's settings.
func Dir() string {
	base := os.Getenv("XDG_CONFIG_HOME")
	if base == "" && runtime.GOOS == "windows" {
		base = os.Getenv("APPDATA")
	}
	if base == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "" // a folder relative to the current one could be anybody's
		}
		base = filepath.Join(home, ".config")
	}
	return filepath.Join(base, "kwhere")
}

// Path is where the config file is or would be. It is empty for a user with no home.
func Path() string {
	if Dir() == "" {
		return ""
	}
	return filepath.Join(Dir(), "config.yaml")
}

// Locate expands ~ in a path, and takes a relative one to start at dir.
func Locate(path, dir string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[1:])
		}
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Load reads the config file. One that does not exist is empty.
func Load() (File, error) {
	doc, err := read(Path())
	return doc.File, err
}

func read(path string) (document, error) {
	text, err := textfile.Read(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return document{}, err
	}
	doc, err := parse(strings.ReplaceAll(string(text), "\r", "\n"))
	if at := bytes.IndexRune(text, '\u00a0'); err != nil && at >= 0 {
		line := 1 + bytes.Count(text[:at], []byte("\n"))
		err = fmt.Errorf("%w; line %d has a no-break space, as text from a web page does, which YAML does not take for a space", err, line)
	}
	if err != nil {
		return document{}, fmt.Errorf("%s: %w", path, err)
	}
	return doc, nil
}

// Cluster finds a cluster by its name.
func (f File) Cluster(name string) (Cluster, error) {
	names := f.Names()
	if i := slices.Index(names, name); i >= 0 {
		return f.Clusters[i], nil
	}
	if len(names) == 0 {
		return Cluster{}, fmt.Errorf("no cluster is named %s: %s has none yet; add one with 'kwhere clusters add'", name, Path())
	}
	return Cluster{}, fmt.Errorf("no cluster is named %s%s; the file has %s",
		name, suggest.Question(name, names), strings.Join(names, ", "))
}

// Names lists the clusters in the file's order.
func (f File) Names() []string {
	var names []string
	for _, c := range f.Clusters {
		names = append(names, c.Name)
	}
	return names
}

// Set adds a setting, in place of any of that name.
func (c *Cluster) Set(name string, value secret.Value) {
	c.Settings = slices.DeleteFunc(c.Settings, func(s Setting) bool { return s.Name == name })
	c.Settings = append(c.Settings, Setting{Name: name, Value: value})
}
