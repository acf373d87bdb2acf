package ui

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kwhere/internal/text/textfile"
)

// AskToSave asks for a file's name, and writes the file so that only its owner can read it. It asks again before it overwrites one.
func (s *Shell) AskToSave(suggested string, content func(path string) []byte) {
	s.Prompt(Prompt{Label: "save as", Text: suggested, Submit: func(typed string) error {
		path, err := textfile.TypedPath(typed)
		if err == nil {
			s.save(path, content(path), false)
		}
		return err
	}})
}

func (s *Shell) save(path string, content []byte, overwrite bool) {
	Await(s.ctx, s, func(context.Context) (struct{}, error) {
		return struct{}{}, textfile.WritePrivately(path, content, overwrite)
	}, func(_ struct{}, err error) {
		switch {
		case errors.Is(err, fs.ErrExist):
			s.Confirm("Overwrite?", []Text{Plain(path + " exists.")}, "overwrite", func() { s.save(path, content, true) })
		case err != nil:
			s.Fail(fmt.Errorf("nothing was saved: %w", err))
		default:
			s.Notify(Cat(Dim("saved "), Plain(path)))
		}
	})
}
