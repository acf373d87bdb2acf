// Package saved keeps the console's messages under names, as YAML files that a team can have in its repository.
package saved

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"kwhere/internal/config/atomicfile"
	"kwhere/internal/config/configfile"
	"kwhere/internal/console"
	"kwhere/internal/text/suggest"
)

const (
	// FolderVariable names the one folder of saved messages.
	FolderVariable = "KWHERE_MESSAGES"
	suffix         = ".yaml"
)

// Folders hold saved messages. A name in an earlier one hides the same name in a later one.
type Folders []string

// Find returns the folder that the environment names, or else a project's and the user's own. A project's is .kwhere/messages,
// if there is a .kwhere in the current folder or above it.
func Find() (folders Folders) {
	if named := os.Getenv(FolderVariable); named != "" {
		return Folders{named}
	}
	for dir, _ := os.Getwd(); dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		if info, err := os.Stat(filepath.Join(dir, ".kwhere")); err == nil && info.IsDir() && isTrusted(dir) {
			folders = append(folders, filepath.Join(dir, ".kwhere", "messages"))
			break
		}
	}
	if own := configfile.Dir(); own != "" {
		folders = append(folders, filepath.Join(own, "messages"))
	}
	return folders
}

// isTrusted is false for a shared folder such as /tmp, where anybody could leave messages that hide the user's.
func isTrusted(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.Mode()&fs.ModeSticky == 0
}

// Entry is one file of a folder.
type Entry struct {
	Name, Path string
	console.Message
	// Err is why the file cannot be used.
	Err error
}

// Names lists the messages without reading them. It also returns the names that it found if a folder cannot be read.
func (f Folders) Names() (names []string, failure error) {
	for _, folder := range f {
		files, err := os.ReadDir(folder)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			failure = errors.Join(failure, err)
		}
		for _, file := range files {
			if name, ok := strings.CutSuffix(file.Name(), suffix); ok && CheckName(name) == nil {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), failure
}

// List reads every message, in the order of their names.
func (f Folders) List() (entries []Entry, _ error) {
	names, err := f.Names()
	for _, name := range names {
		entry := Entry{Name: name, Path: f.pathOf(name)}
		entry.Message, entry.Err = Read(entry.Path)
		entries = append(entries, entry)
	}
	return entries, err
}

// pathOf is empty if no folder has the name.
func (f Folders) pathOf(name string) string {
	for _, folder := range f {
		path := filepath.Join(folder, name+suffix)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func isYAML(path string) bool { return filepath.Ext(path) == suffix || filepath.Ext(path) == ".yml" }

// Open reads a message by its name, or by the path of its file.
func (f Folders) Open(name string) (console.Message, error) {
	if isYAML(name) && f.pathOf(name) == "" || strings.ContainsAny(name, `/\`) {
		return Read(name)
	}
	if path := f.pathOf(name); path != "" {
		return Read(path)
	}
	names, _ := f.Names() // only for a suggestion
	return console.Message{}, fmt.Errorf("no message is saved as %q in %s%s", name,
		cmp.Or(strings.Join(f, " or "), "any folder"), cmp.Or(suggest.Question(name, names), ": ctrl+d in the console saves one"))
}

// CheckName refuses what would not be a plain file's name on every system.
func CheckName(name string) error {
	const maxSize = 200
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_. ", r)
	}
	if name == "" || len(name) > maxSize || strings.ContainsFunc(name, odd) || strings.ContainsAny(name[:1], ".- ") ||
		strings.HasSuffix(name, suffix) {
		return errors.New("a name has letters, digits, spaces, dots, - and _, starts with a letter or a digit, and does not end in .yaml")
	}
	return nil
}

// Save writes a message, and returns its file. Without replace, it fails with [fs.ErrExist] if the name is taken.
func (f Folders) Save(name string, m console.Message, replace bool) (path string, _ error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	if len(f) == 0 {
		return "", errors.New("there is no place for saved messages: set HOME or " + FolderVariable)
	}
	path = f.pathOf(name)
	if path != "" && !replace {
		return path, fs.ErrExist
	}
	path = cmp.Or(path, filepath.Join(f[0], name+suffix))
	text, err := encode(withSchemaFiles(m, func(schema string) string { return relativeIfNear(schema, filepath.Dir(path)) }))
	if err != nil {
		return path, err
	}
	return path, atomicfile.Replace(path, text)
}

// relativeIfNear keeps a schema of the same project working wherever that is checked out.
func relativeIfNear(schema, folder string) string {
	folder, _ = filepath.Abs(folder) // Rel refuses the empty path of a failure
	relative, err := filepath.Rel(folder, schema)
	relative = filepath.ToSlash(relative)
	if err != nil || strings.HasPrefix(relative, "../../../") || folder == filepath.Join(configfile.Dir(), "messages") {
		return schema
	}
	return relative
}
