package views

import "kwhere/ui"

// tabs are the pages of one screen.
type tabs struct {
	names   []string
	current int
}

func (t *tabs) actions() []ui.Action {
	step := func(by int) func() { return func() { t.current = (t.current + by + len(t.names)) % len(t.names) } }
	next := do("]", t.names[(t.current+1)%len(t.names)], "show the next tab", step(1))
	next.Keys = append(next.Keys, "tab")
	return []ui.Action{next, quiet(do("[", "previous tab", "", step(-1)))}
}

func (t *tabs) render(width int, remark ui.Text) ui.Text {
	tabs := make([]ui.Text, len(t.names))
	for i, name := range t.names {
		if tabs[i] = ui.Dim(name); i == t.current {
			tabs[i] = ui.Cat(ui.Accent("["), ui.Strong(name), ui.Accent("]"))
		}
	}
	return ui.Rule(width, ui.Join(ui.Space(2), tabs...), remark)
}
