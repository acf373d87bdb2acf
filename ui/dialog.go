package ui

import (
	"cmp"
	"slices"
	"strings"

	"kwhere/themes"
)

// Dialog is a box over the screen: a message, a question or a form. Escape closes it.
type Dialog struct {
	Title string
	// Body is wrapped, and scrolls if it is long.
	Body   []Text
	Fields []*Field
	// Submit, if set, is called on enter, with the dialog closed. An error opens it again, and is shown.
	Submit func() error
	// Verb is the hint for enter; "ok" by default.
	Verb string
	// Choices are further actions, each of which closes the dialog first.
	Choices []Action
	// Width is that of the contents; 66 by default. It shrinks to fit.
	Width int

	focus int
	pager Pager
	err   error
}

// Field is one line of a form: free text, or one of Options.
type Field struct {
	Label string
	// Hint shows below the form while the field has the focus.
	Hint    string
	Options []string
	// History, if set, names the history that a submitted text goes into, and that the up key recalls. A secret has none.
	History string
	Input

	recall *recall
}

// NewField returns a field with a starting value.
func NewField(label, value string, options ...string) *Field {
	field := &Field{Label: label, Options: options}
	field.Set(value)
	return field
}

func (f *Field) cycle(step int) {
	f.Set(f.Options[(max(slices.Index(f.Options, f.Value()), 0)+step+len(f.Options))%len(f.Options)])
	if f.Changed != nil {
		f.Changed()
	}
}

func (f *Field) render(width int, focused bool) Text {
	switch {
	case f.Options == nil:
		return f.Render(width, focused)
	case focused:
		return Cat(Accent("‹ "), Strong(f.Value()), Accent(" ›"))
	}
	return Plain(f.Value())
}

// Ask opens a dialog, in place of any other.
func (s *Shell) Ask(dialog *Dialog) {
	s.dialog = dialog
	for _, field := range dialog.Fields {
		if field.History != "" && !field.Secret {
			field.recall = s.newRecall(field.History)
		}
	}
}

// Dismiss closes a dialog, and reports whether it was still open.
func (s *Shell) Dismiss(dialog *Dialog) bool {
	open := s.dialog == dialog
	if open {
		s.dialog = nil
	}
	return open
}

// Confirm asks a question that only y agrees to, so that a repeated enter cannot.
func (s *Shell) Confirm(title string, body []Text, verb string, agreed func()) {
	s.Ask(&Dialog{Title: title, Body: body, Choices: []Action{
		{Keys: []string{"y"}, Label: verb, Run: agreed},
		{Keys: []string{"n"}, Label: "no", Run: func() {}, Quiet: true},
	}})
}

func (d *Dialog) typing() *Input {
	if len(d.Fields) == 0 || d.Fields[d.focus].Options != nil {
		return nil
	}
	return &d.Fields[d.focus].Input
}

func (d *Dialog) press(s *Shell, key Key) {
	action, bound := find(d.actions(s), key.String())
	switch field := d.typing(); {
	case field != nil && (printable(key) || !bound):
		d.err = nil
		field.Press(key)
	case bound && !key.Paste:
		s.run(action)
	}
}

func (d *Dialog) submit(s *Shell) {
	s.dialog = nil
	d.err = d.Submit()
	if d.err != nil {
		s.dialog = d
		return
	}
	for _, field := range d.Fields {
		if !field.Secret {
			s.remember(field.History, field.Value())
		}
	}
}

// recallActions take the arrows from moving between the fields, which tab still does.
func (d *Dialog) recallActions() (actions []Action) {
	input := d.typing()
	if input == nil {
		return nil
	}
	past := d.Fields[d.focus].recall
	if past == nil || len(past.entries) == 0 {
		return nil
	}
	actions = []Action{{Keys: []string{"up"}, Label: "history", Run: func() { past.step(input, 1) }}}
	if past.active(input) {
		actions = append(actions, Action{Keys: []string{"down"}, Run: func() { past.step(input, -1) }, Quiet: true})
	}
	return actions
}

func (d *Dialog) actions(s *Shell) []Action {
	var actions []Action
	if d.Submit != nil {
		actions = append(actions, Action{Keys: []string{"enter"}, Label: cmp.Or(d.Verb, "ok"), Run: func() { d.submit(s) }})
	}
	actions = append(actions, d.recallActions()...)
	for _, choice := range d.Choices {
		run := choice.Run
		choice.Run = func() { s.dialog = nil; run() }
		actions = append(actions, choice)
	}
	if count := len(d.Fields); count > 1 {
		actions = append(actions,
			Action{Keys: []string{"tab", "down"}, Label: "next field", Run: func() { d.focus = (d.focus + 1) % count }},
			Action{Keys: []string{"shift+tab", "up"}, Run: func() { d.focus = (d.focus + count - 1) % count }, Quiet: true})
	}
	if len(d.Fields) > 0 && d.typing() == nil {
		actions = append(actions,
			Action{Keys: []string{"right", " ", "l"}, Label: "change", Run: func() { d.Fields[d.focus].cycle(1) }},
			Action{Keys: []string{"left", "h"}, Run: func() { d.Fields[d.focus].cycle(-1) }, Quiet: true})
	}
	closing := Action{Keys: []string{"esc", "q"}, Label: "cancel", Run: func() { s.dialog = nil }}
	if d.Submit == nil && d.Choices == nil {
		closing.Keys, closing.Label = append(closing.Keys, "enter", "?"), "close"
	}
	for _, scroll := range d.pager.Actions() {
		if d.typing() == nil || strings.HasPrefix(scroll.Keys[0], "pg") {
			actions = append(actions, scroll)
		}
	}
	return append(actions, closing)
}

// drawOver dims the lines, and draws the box in their middle.
func (d *Dialog) drawOver(lines []Text, width int) {
	inner := min(cmp.Or(d.Width, 66), width-4)
	contents := d.contents(inner, len(lines)-2)
	border := func(text string) Text { return Styled(themes.Accent, text) }
	edge := func(left string, title Text, right string) Text {
		return Cat(border(left), title, border(strings.Repeat("─", inner+1-title.Width())+right))
	}
	box := []Text{edge("╭─", Cat(Space(1), Strong(d.Title).Abridge(inner-2), Space(1)), "╮")}
	for _, line := range contents {
		box = append(box, Cat(border("│ "), line.Fit(inner), border(" │")))
	}
	position := d.pager.Position()
	if position != nil {
		position = Cat(Space(1), position, Space(1))
	}
	box = append(box, edge("╰─", position, "╯"))

	top, left := (len(lines)-len(box))/3, (width-inner-4)/2
	for i := range lines {
		lines[i] = Styled(themes.Border, lines[i].String())
		switch {
		case i < top || i >= top+len(box):
		case left < 8: // scraps of words beside the box would only be noise
			lines[i] = Cat(Space(left), box[i-top])
		default:
			lines[i] = Cat(lines[i].Slice(0, left-1).Fit(left), box[i-top], Space(1), lines[i].Slice(left+inner+5, width))
		}
	}
}

// contents gives the fields and any error their room first, and the body the rest.
func (d *Dialog) contents(width, height int) []Text {
	var body, notes []Text
	for _, line := range d.Body {
		body = append(body, line.Wrap(width)...)
	}
	if d.err != nil {
		notes = append([]Text{nil}, Alert(width, themes.Bad, d.err.Error())...)
	} else if len(d.Fields) > 0 && d.Fields[d.focus].Hint != "" {
		notes = append([]Text{nil}, Dim(d.Fields[d.focus].Hint).Wrap(width)...)
	}
	notes = notes[:min(len(notes), height-1)]

	form := d.form(width)
	if room := height - len(notes); len(form) > room {
		first := max(d.focus-room+1, 0)
		form = form[first : first+room]
	}
	if len(body) > 0 && len(form) > 0 && len(form)+len(notes) < height {
		form = append([]Text{nil}, form...)
	}
	return slices.Concat(d.pager.Render(body, height-len(form)-len(notes)), form, notes)
}

func (d *Dialog) form(width int) (lines []Text) {
	labelWidth := 0
	for _, field := range d.Fields {
		labelWidth = min(max(labelWidth, Plain(field.Label).Width()), width*2/3)
	}
	for i, field := range d.Fields {
		label := Cat(Space(2), Dim(field.Label))
		if i == d.focus {
			label = Accent("▸ " + field.Label)
		}
		lines = append(lines, Cat(label.Fit(labelWidth+2), Space(2), field.render(width-labelWidth-4, i == d.focus)))
	}
	return lines
}
