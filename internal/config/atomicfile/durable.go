package atomicfile

import (
	"os"
	"path/filepath"
)

// ReplaceDurably is [Replace] for a file that a change to a cluster relies on: its name too outlasts a power cut.
func ReplaceDurably(path string, data []byte) error {
	if err := Replace(path, data); err != nil {
		return err
	}
	// Windows and some network file systems cannot sync a folder. The content is synced in any case.
	if folder, err := os.Open(filepath.Dir(linkTarget(path))); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
	return nil
}
