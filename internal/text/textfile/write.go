package textfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// TypedPath makes a path that was typed without a shell absolute. A leading ~/ stands for the home directory.
func TypedPath(typed string) (string, error) {
	path := strings.TrimSpace(typed)
	if path == "" {
		return "", errors.New("give the name of a file")
	}
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		path = filepath.Join(home, rest)
	}
	return filepath.Abs(path)
}

// WritePrivately leaves a file that only its owner can read, since records may hold secrets.
// Without overwrite, it fails with [os.ErrExist] if the file exists.
// An existing file keeps its content if its mode cannot be changed.
func WritePrivately(path string, content []byte, overwrite bool) error {
	return StreamPrivately(path, overwrite, func(file io.Writer) error {
		_, err := file.Write(content)
		return err
	})
}

// StreamPrivately is [WritePrivately] for content that is too large to hold.
func StreamPrivately(path string, overwrite bool, write func(io.Writer) error) error {
	flags := os.O_WRONLY | os.O_CREATE
	if !overwrite {
		flags |= os.O_EXCL
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() { // a device or a pipe is not ours to change
		err = file.Chmod(0o600)
		if err == nil {
			err = file.Truncate(0)
		}
	}
	if err == nil {
		err = write(file)
	}
	return errors.Join(err, file.Close())
}
