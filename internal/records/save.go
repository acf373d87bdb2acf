package records

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"kwhere/internal/records/recordjson"
	"kwhere/kafka/record"
)

// JSON is the record on one line, as produce --input jsonl takes it.
func (r *Record) JSON() []byte {
	line := recordjson.Open(nil, r.Batch.Topic, r.Batch.Partition, &r.Record)
	if r.Batch.Outcome == record.Aborted {
		line = append(line, `,"aborted":true`...)
	}
	return append(line, '}')
}

// FileName is the name to suggest for [Record.Save].
func (r *Record) FileName() string {
	return fmt.Sprintf("%s-%d-%d.json", cmp.Or(r.Batch.Topic, "record"), max(r.Batch.Partition, 0), r.Offset)
}

// SavePath makes a path that was typed without a shell absolute. A leading ~/ stands for the home directory.
func SavePath(typed string) (string, error) {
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

// Save writes the record's JSON to a file. Without overwrite, it fails with [os.ErrExist] if the file exists.
func (r *Record) Save(path string, overwrite bool) error {
	return writePrivately(path, append(r.JSON(), '\n'), overwrite)
}

// writePrivately leaves a file that only its owner can read, since records may hold secrets.
// An existing file keeps its content if its mode cannot be changed.
func writePrivately(path string, content []byte, overwrite bool) error {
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
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Close())
}
