package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kwhere/internal/records"
	"kwhere/internal/text/textfile"
	"kwhere/ui"
	"kwhere/views/kit"
)

func askToSave(s *kit.Session, r *records.Row) {
	s.Shell.Prompt(ui.Prompt{Label: "save as", Text: r.FileName(), Submit: func(typed string) error {
		path, err := textfile.TypedPath(typed)
		if err == nil {
			save(s, r, path, false)
		}
		return err
	}})
}

func save(s *kit.Session, r *records.Row, path string, overwrite bool) {
	ui.Await(s.Ctx, s.Shell, func(context.Context) (struct{}, error) {
		return struct{}{}, r.Save(path, overwrite)
	}, func(_ struct{}, err error) {
		switch {
		case errors.Is(err, fs.ErrExist):
			s.Shell.Confirm("Overwrite?", []ui.Text{ui.Plain(path + " exists.")}, "overwrite", func() { save(s, r, path, true) })
		case err != nil:
			s.Shell.Fail(fmt.Errorf("the record was not saved: %w", err))
		default:
			s.Shell.Notify(ui.Cat(ui.Dim("saved "), ui.Plain(path), ui.Dim("; kwhere produce --input jsonl sends it")))
		}
	})
}
