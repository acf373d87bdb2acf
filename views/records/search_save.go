package records

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kwhere/internal/records"
	"kwhere/internal/text/human"
	"kwhere/internal/text/textfile"
	"kwhere/ui"
	"kwhere/views/kit"
)

// hitWriter writes hits to a file, and returns their number.
type hitWriter func(ctx context.Context, path string, overwrite bool) (int64, error)

func (v *searchScreen) saveAction() ui.Action {
	const help = "save the marked hits, or all, as lines of JSON for produce --input jsonl"
	marked := v.list.table.Marked()
	if len(marked) == 0 {
		return kit.Do("S", "save all", help, func() { v.askToSave("all hits", incompleteness(v.hits), v.search.Save) })
	}
	return kit.Do("S", "save marked", help, func() {
		v.askToSave(human.Plural(len(marked), "marked hit"), "", func(_ context.Context, path string, overwrite bool) (int64, error) {
			return int64(len(marked)), records.SaveRows(path, overwrite, marked)
		})
	})
}

// askToSave adds the caveat, if there is one, to the word that the hits were saved.
func (v *searchScreen) askToSave(what, caveat string, write hitWriter) {
	v.Shell.Prompt(ui.Prompt{Label: "save " + what + " as", Text: "hits.jsonl", Submit: func(typed string) error {
		path, err := textfile.TypedPath(typed)
		if err == nil {
			saveHits(v.Session, path, caveat, write, false)
		}
		return err
	}})
}

func saveHits(s *kit.Session, path, caveat string, write hitWriter, overwrite bool) {
	s.Shell.Notify(ui.Dim("saving…"))
	ui.Await(s.Ctx, s.Shell, func(ctx context.Context) (int64, error) { return write(ctx, path, overwrite) }, func(n int64, err error) {
		switch saved := "saved " + human.Plural(n, "hit"); {
		case errors.Is(err, fs.ErrExist):
			s.Shell.Notify(nil)
			s.Shell.Confirm("Overwrite?", []ui.Text{ui.Plain(path + " exists.")}, "overwrite",
				func() { saveHits(s, path, caveat, write, true) })
		case err != nil:
			s.Shell.Fail(fmt.Errorf("the hits were not saved: %w", err))
		case caveat != "":
			s.Shell.Notify(ui.Warning(saved + ", but " + caveat + ": " + path))
		default:
			s.Shell.Notify(ui.Cat(ui.Dim(saved+" to "), ui.Plain(path)))
		}
	})
}
