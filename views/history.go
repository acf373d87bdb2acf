package views

import (
	"context"

	"kwhere/ui"
	"kwhere/views/kit"
)

// Recall implements [ui.Historian]. A file that cannot be read cannot be saved either, and that is when the user is told.
func (x *Explorer) Recall(history string) []string {
	texts, _ := x.session.Histories().Recall(history)
	return texts
}

// historyWarning is set once the user knows that the history is not saved.
type historyWarning struct{ shown bool }

// Remember implements [ui.Historian].
func (x *Explorer) Remember(history, text string) {
	typed, warning := x.session.Histories(), kit.Keep(x.session, "", func() *historyWarning { return new(historyWarning) })
	typed.Add(history, text)
	save := func(context.Context) (struct{}, error) { return struct{}{}, typed.Save() }
	ui.Await(x.shell.Context(), x.shell, save, func(_ struct{}, err error) {
		if err != nil && !warning.shown {
			warning.shown = true
			x.shell.Notify(ui.Warning("the history is not saved: " + err.Error()))
		}
	})
}
