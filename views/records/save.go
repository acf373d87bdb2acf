package records

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kwhere/internal/records"
	"kwhere/internal/records/recordjson"
	"kwhere/kafka/record"
	"kwhere/ui"
	"kwhere/views/kit"
)

func recordAsJSON(r *records.Row) []byte {
	line := recordjson.Open(nil, r.Batch.Topic, r.Batch.Partition, &r.Record.Record)
	if r.Batch.Outcome == record.Aborted {
		line = append(line, `,"aborted":true`...)
	}
	return append(line, '}')
}

func askToSaveRecord(s *kit.Session, r *records.Row) {
	name := fmt.Sprintf("%s-%d-%d.json", cmp.Or(r.Batch.Topic, "record"), max(r.Batch.Partition, 0), r.Offset)
	s.Shell.Prompt(ui.Prompt{Label: "save as", Text: name, Submit: func(path string) error {
		path = strings.TrimSpace(path)
		if path == "" {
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
			saveRecord(s, path, append(recordAsJSON(r), '\n'), os.O_EXCL)
		}
		return err
	}})
}

func saveRecord(s *kit.Session, path string, line []byte, exclusive int) {
	ui.Await(s.Ctx, s.Shell, func(context.Context) (int, error) {
		return 0, writePrivately(path, line, exclusive)
	}, func(_ int, err error) {
		switch {
		case errors.Is(err, fs.ErrExist):
			s.Shell.Confirm("Overwrite?", []ui.Text{ui.Plain(path + " exists.")}, "overwrite", func() { saveRecord(s, path, line, 0) })
		case err != nil:
			s.Shell.Fail(fmt.Errorf("the record was not saved: %w", err))
		default:
			s.Shell.Notify(ui.Cat(ui.Dim("saved "), ui.Plain(path), ui.Dim("; kwhere produce --input jsonl sends it")))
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
