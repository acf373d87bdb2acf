// Package userstate keeps what kwhere remembers between runs, such as histories, in small JSON files that only their owner can read.
package userstate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"kwhere/internal/config/atomicfile"
	"kwhere/internal/text/textfile"
)

// Folder holds state files. The zero value stores nothing, which suits the demo and tests.
type Folder string

// UserFolder is kwhere's folder among the user's state. It is empty for a user with no home.
func UserFolder() Folder {
	base := os.Getenv("XDG_STATE_HOME")
	if base == "" && runtime.GOOS == "windows" {
		base = os.Getenv("LOCALAPPDATA")
	}
	if !filepath.IsAbs(base) { // a folder relative to the current one could be anybody's
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".local", "state")
	}
	return Folder(filepath.Join(base, "kwhere"))
}

// File is one stored value, as {"version": N, "data": …}. Its methods read the disk, and any goroutine may call them.
type File[T any] struct {
	folder    Folder
	name      string
	version   int
	isHistory bool
}

// NewFile names a file of the folder. version is the newest that the caller understands, and the one that it writes.
func NewFile[T any](folder Folder, name string, version int) File[T] {
	return File[T]{folder: folder, name: name, version: version}
}

// Path is empty if nothing is stored.
func (f File[T]) Path() string {
	if f.folder == "" || f.isHistory && !f.folder.KeepsHistory() {
		return ""
	}
	return filepath.Join(string(f.folder), f.name+".json")
}

type envelope[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Read returns the zero value for a file that does not exist. It refuses a newer version.
func (f File[T]) Read() (value T, _ error) {
	path := f.Path()
	if path == "" {
		return value, nil
	}
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	} else if err != nil {
		return value, err
	}
	var stored envelope[json.RawMessage]
	err = json.Unmarshal(text, &stored)
	if stored.Version > f.version {
		return value, fmt.Errorf("%s has version %d, and this kwhere reads up to %d: upgrade kwhere", path, stored.Version, f.version)
	}
	if err == nil && stored.Version < 1 {
		err = errors.New("it has no version")
	}
	var read T
	if err := cmp.Or(err, json.Unmarshal(stored.Data, &read)); err != nil {
		return value, fmt.Errorf("%s is damaged (%w): mend or delete it", path, err)
	}
	return read, nil
}

// Update reads the file, lets change alter it and writes it back, while other kwheres wait.
// A file that cannot be read is left as it is. If nothing is stored, change is not called.
func (f File[T]) Update(change func(*T)) error {
	if f.Path() == "" {
		return nil
	}
	unlock, err := f.folder.lock()
	if err != nil {
		return err
	}
	defer unlock()
	path := f.Path()
	value, err := f.Read()
	if err != nil || path == "" { // history may have been turned off during the wait
		return err
	}
	change(&value)
	text, err := json.Marshal(envelope[T]{f.version, value})
	if err != nil {
		return err
	}
	return atomicfile.Replace(path, append(text, '\n'))
}

// lock is one for the whole folder, so that clearing the history cannot cross an update.
func (f Folder) lock() (unlock func(), err error) {
	return atomicfile.Lock(filepath.Join(string(f), "state"))
}
