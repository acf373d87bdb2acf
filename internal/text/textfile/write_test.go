package textfile

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestWhatIsSavedOverAFileIsForItsOwnerAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	path := filepath.Join(t.TempDir(), "record.json")
	err := errors.Join(os.WriteFile(path, []byte("a longer text"), 0o600), os.Chmod(path, 0o644), WritePrivately(path, []byte("new"), true))
	info, statErr := os.Stat(path)
	if err != nil || statErr != nil {
		t.Fatal(err, statErr)
	}
	if text, _ := os.ReadFile(path); info.Mode().Perm() != 0o600 || string(text) != "new" {
		t.Errorf("the file has mode %v and holds %q", info.Mode(), text)
	}
}
