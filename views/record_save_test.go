package views

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestARecordSavedOverAFileIsForItsOwnerAlone(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	path := filepath.Join(t.TempDir(), "record.json")
	check(t, os.WriteFile(path, []byte("a longer text"), 0o600))
	check(t, os.Chmod(path, 0o644))
	check(t, writePrivately(path, []byte("new"), 0))
	info, err := os.Stat(path)
	check(t, err)
	if text, _ := os.ReadFile(path); info.Mode().Perm() != 0o600 || string(text) != "new" {
		t.Errorf("the file has mode %v and holds %q", info.Mode(), text)
	}
}
