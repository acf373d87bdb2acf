package schemas

import (
	"context"
	"strings"

	"kwhere/internal/change"
	"kwhere/internal/schemas"
	"kwhere/internal/text/textfile"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

// fileForm asks for a schema on disk.
type fileForm struct{ path, subject, references *ui.Field }

func newFileForm(subject string) fileForm {
	f := fileForm{
		path: kit.Hinted("file", "An .avsc, a .proto or a JSON Schema."), subject: kit.Hinted("subject", ""),
		references: kit.Hinted("references", "Optional: NAME=SUBJECT:VERSION, with spaces between. The latest version's are kept."),
	}
	f.path.History = "schema file"
	f.subject.Set(subject)
	return f
}

func (f fileForm) fields() []*ui.Field { return []*ui.Field{f.path, f.subject, f.references} }

func (f fileForm) file() (schemas.File, error) {
	path, err := textfile.TypedPath(f.path.Value())
	return schemas.File{Subject: kit.Typed(f.subject), Path: path, References: strings.Fields(f.references.Value())}, err
}

func (b *browser) fileActions(subject string, refresh func()) []ui.Action {
	register := kit.Do("N", "register", "add a file as the subject's next version", func() { b.askToRegister(subject, refresh) })
	if b.Cluster == nil {
		register.Unavailable = "no cluster is connected: use 'kwhere schemas register'"
	}
	check := kit.Do("c", "check", "ask whether a file is compatible with the subject", func() { b.askToCheck(subject) })
	return []ui.Action{check, kit.Writing(register)}
}

func (b *browser) askToRegister(subject string, refresh func()) {
	form := newFileForm(subject)
	b.AskFor("Register a schema", form.fields(), func() (kit.Proposal, error) {
		file, err := form.file()
		return kit.Proposal{
			Plan:    func(ctx context.Context) (*change.Plan, error) { return file.Register(ctx, b.Cluster, b.client) },
			Outcome: func(*ui.Dialog) { refresh() },
		}, err
	})
}

func (b *browser) askToCheck(subject string) {
	form := newFileForm(subject)
	dialog := &ui.Dialog{Title: "Check a schema", Verb: "check", Width: kit.PlanWidth, Fields: form.fields()}
	dialog.Submit = func() error {
		file, err := form.file()
		if err != nil {
			return err
		}
		kit.ReadWithDialog(b.Session, dialog.Title, func(ctx context.Context) ([]ui.Text, error) { return b.check(ctx, file) },
			func(body []ui.Text, err error) {
				if err != nil {
					dialog.Body = ui.Alert(kit.PlanWidth, themes.Bad, err.Error())
					b.Shell.Ask(dialog)
					return
				}
				b.Shell.Ask(&ui.Dialog{Title: dialog.Title, Width: kit.PlanWidth, Body: body})
			})
		return nil
	}
	b.Shell.Ask(dialog)
}

func (b *browser) check(ctx context.Context, file schemas.File) ([]ui.Text, error) {
	draft, err := file.Read(ctx, b.client)
	if err != nil {
		return nil, err
	}
	verdict, err := draft.Check(ctx, b.client)
	body := ui.Paragraph(kit.PlanWidth, themes.Strong, verdict.Summary)
	for _, objection := range verdict.Objections {
		body = append(body, ui.Alert(kit.PlanWidth, themes.Bad, objection)...)
	}
	body = append(body, nil, ui.Dim("Against the latest version:"))
	return append(body, diffText(schemas.Diff(draft.Latest, draft.Version))...), err
}
