package userstate

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/config/atomicfile"
)

const (
	historyFolder = "history"
	// historyOff is a file whose presence turns every history off.
	historyOff = "history-off"
	// HistoryVariable turns every history off if it is off, 0, no or false.
	HistoryVariable = "KWHERE_HISTORY"
)

// NewHistory is [NewFile] for what the user typed. All histories are cleared and turned off together.
func NewHistory[T any](folder Folder, name string, version int) File[T] {
	return File[T]{folder: folder, name: filepath.Join(historyFolder, name), version: version, isHistory: true}
}

// KeepsHistory reports whether histories are read from and written to the folder.
func (f Folder) KeepsHistory() bool {
	if f == "" || slices.Contains([]string{"off", "0", "no", "false"}, strings.ToLower(os.Getenv(HistoryVariable))) {
		return false
	}
	_, err := os.Stat(filepath.Join(string(f), historyOff))
	return err != nil
}

// SetKeepsHistory turns every history on or off, for all of the user's kwheres. What is stored stays until it is cleared.
func (f Folder) SetKeepsHistory(on bool) error {
	if f == "" {
		return errors.New("no history is stored here: this is the demo, or neither HOME nor XDG_STATE_HOME is set")
	}
	marker := filepath.Join(string(f), historyOff)
	if !on {
		return atomicfile.Replace(marker, nil)
	}
	if err := os.Remove(marker); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !f.KeepsHistory() {
		return errors.New(HistoryVariable + " keeps the history off: unset it, and start kwhere again")
	}
	return nil
}

// ClearHistory deletes every history, whether or not they are turned off.
func (f Folder) ClearHistory() error {
	if f == "" {
		return nil
	}
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	return os.RemoveAll(filepath.Join(string(f), historyFolder))
}
