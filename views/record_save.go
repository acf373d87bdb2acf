package views

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kwhere/internal/browse"
	"kwhere/internal/recordjson"
	"kwhere/kafka/record"
	"kwhere/ui"
)

func recordAsJSON(r *browse.Row) []byte {
	line := recordjson.Open(nil, r.Batch.Topic, r.Batch.Partition, &r.Record.Record)
	if r.Batch.Outcome == record.Aborted {
		line = append(line, `,"aborted":true`...)
	}
	return append(line, '}')
}

func (s *session) askToSaveRecord(r *browse.Row) {
	name := fmt.Sprintf("%s-%d-%d.json", cmp.Or(r.Batch.Topic, "record"), max(r.Batch.Partition, 0), r.Offset)
	s.shell.Prompt(ui.Prompt{Label: "save as", Text: name, Submit: func(path string) error {
		if path = strings.TrimSpace(path); path == "" {
			return errors.New("give the name of a file")
		}
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
			home, err := os.UserHomeDir()
			if err != nil {
				return err
			}
			path = filepath.Join(home, rest)
		}
		path, err := filepath.Abs(path)
		if err == nil {
			s.saveRecord(path, append(recordAsJSON(r), '\n'), os.O_EXCL)
		}
		return err
	}})
}

func (s *session) saveRecord(path string, line []byte, exclusive int) {
	ui.Await(s.ctx, s.shell, func(context.Context) (int, error) {
		return 0, writePrivately(path, line, exclusive)
	}, func(_ int, err error) {
		switch {
		case errors.Is(err, fs.ErrExist):
			s.shell.Confirm("Overwrite?", []ui.Text{ui.Plain(path + " exists.")}, "overwrite", func() { s.saveRecord(path, line, 0) })
		case err != nil:
			s.shell.Fail(fmt.Errorf("the record was not saved: %w", err))
		default:
			s.shell.Notify(ui.Cat(ui.Dim("saved "), ui.Plain(path), ui.Dim("; kwhere produce --input jsonl sends it")))
		}
	})
}

// writePrivately leaves a file that only its owner can read, since records may hold secrets.
// One that exists keeps its content if it cannot be made so. exclusive is os.O_EXCL or 0.
func writePrivately(path string, content []byte, exclusive int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|exclusive, 0o600)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() { // a device or a pipe is not ours to change
		if err = file.Chmod(0o600); err == nil {
			err = file.Truncate(0)
		}
	}
	if err == nil {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Close())
}
