package kit

import "kwhere/ui"

// Tabs are the pages of one screen.
type Tabs struct {
	Names   []string
	Current int
}

// Actions step to the next and the previous tab, and wrap around.
func (t *Tabs) Actions() []ui.Action {
	step := func(by int) func() { return func() { t.Current = (t.Current + by + len(t.Names)) % len(t.Names) } }
	next := Do("]", t.Names[(t.Current+1)%len(t.Names)], "show the next tab", step(1))
	next.Keys = append(next.Keys, "tab")
	return []ui.Action{next, Quiet(Do("[", "previous tab", "", step(-1)))}
}

// Render draws the names on a rule, with the current one in brackets and a remark at the right.
func (t *Tabs) Render(width int, remark ui.Text) ui.Text {
	tabs := make([]ui.Text, len(t.Names))
	for i, name := range t.Names {
		tabs[i] = ui.Dim(name)
		if i == t.Current {
			tabs[i] = ui.Cat(ui.Accent("["), ui.Strong(name), ui.Accent("]"))
		}
	}
	return ui.Rule(width, ui.Join(ui.Space(2), tabs...), remark)
}
