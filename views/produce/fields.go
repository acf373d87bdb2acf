package produce

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"kwhere/internal/console"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/text/human"
	"kwhere/themes"
	"kwhere/ui"
	"kwhere/views/kit"
)

const formLabelWidth = 10

func fieldLabel(name string, focused bool) ui.Text {
	if focused {
		return ui.Accent("▸ " + name + " ")
	}
	return ui.Dim("  " + name + " ")
}

// rolesOf colours placeholders, and JSON's tokens if the text is meant as JSON.
func rolesOf(isJSON bool) func(string) []themes.Role {
	return func(line string) []themes.Role {
		roles := make([]themes.Role, len(line))
		set := func(start, end int, role themes.Role) {
			for i := start; i < end; i++ {
				roles[i] = role
			}
		}
		if isJSON {
			for token := range jsontext.Tokens(line) {
				set(token.Start, token.End, kit.JSONRoles[token.Kind])
			}
		}
		for span := range console.Placeholders(line) {
			if !span.Escaped {
				set(span.Start, span.End, themes.Changed)
			}
		}
		return roles
	}
}

// partLine draws the key or the value on one line.
func (f *recordForm) partLine(field console.Field, width int, focused bool) ui.Text {
	b, input := f.shown(), &f.inputs[field]
	if f.Null[field] {
		input = &ui.Input{Placeholder: [...]string{"(null: no key)", "(null: a tombstone)"}[field]}
	} else if field == console.Value && !focused {
		input = &ui.Input{Placeholder: input.Placeholder, Roles: input.Roles}
		input.Set(b.oneLine)
	}
	aside := f.aside(field, focused)
	room := width - formLabelWidth - aside.Width() - 2
	return ui.Cat(fieldLabel(field.String(), focused).Fit(formLabelWidth), input.Render(room, focused).Fit(room), ui.Space(2), aside)
}

// aside gives the type and size, and for the focused field the keys that change them.
func (f *recordForm) aside(field console.Field, focused bool) ui.Text {
	var size ui.Text
	if b := f.shown(); b.err == nil && !f.Null[field] {
		size = ui.Dim(human.Bytes(len([...][]byte{b.record.Key, b.record.Value}[field])))
	}
	if !focused {
		return ui.Join(ui.Space(2), size, ui.Dim(f.Formats[field].String()).Abridge(24))
	}
	return ui.Join(ui.Space(2), size, ui.Hint("ctrl+n", "null"), ui.Hint("ctrl+t", f.Formats[field].String()).Abridge(24))
}

// needsPane reports whether the value is too much for one line.
func (f *recordForm) needsPane(width int) bool {
	text, room := f.Text[console.Value], width-formLabelWidth-f.aside(console.Value, true).Width()-2
	return !f.Null[console.Value] && (len(text) > 4*room || strings.Contains(text, "\n") || ui.Plain(text).Width() >= room)
}

// paneLines draws the value on up to height lines, the last of which describes it.
func (f *recordForm) paneLines(width, height int) (lines []ui.Text) {
	status := f.paneStatus(width - formLabelWidth)
	for i, row := range f.inputs[console.Value].RenderRows(width-formLabelWidth, max(height-1, 1)) {
		var gutter ui.Text
		if row.Line > 0 {
			gutter = ui.Styled(themes.Border, strconv.Itoa(row.Line)+" ")
		}
		if i == 0 {
			gutter = fieldLabel("value", true).Fit(formLabelWidth)
		}
		lines = append(lines, ui.Cat(gutter.Right(formLabelWidth), row.Text))
	}
	return append(lines, ui.Cat(ui.Space(formLabelWidth), status))
}

func (f *recordForm) paneStatus(width int) ui.Text {
	b, input := f.shown(), &f.inputs[console.Value]
	if b.jsonErr != nil {
		return ui.Bad("! " + strings.TrimPrefix(b.jsonErr.Error(), "not valid JSON at ")).Clip(width)
	}
	text := input.Value()
	place := ui.Dim(fmt.Sprintf("line %d of %d", 1+strings.Count(text[:input.Cursor()], "\n"), 1+strings.Count(text, "\n")))
	var layout ui.Text
	switch {
	case b.isJSON && f.Layout != console.AsShown:
		layout = ui.Hint("f2", "sent as one line")
	case b.isJSON:
		layout = ui.Hint("f2", "sent as shown")
	}
	aside := f.aside(console.Value, true)
	left := ui.Join(ui.Space(2), place, layout)
	if left.Width()+aside.Width() >= width && layout != nil {
		left = layout
	}
	return ui.Spread(width, left, aside)
}

// headerLines gives the headers up to height rows.
func (f *recordForm) headerLines(width, height int, focused bool) []ui.Text {
	lines, label := f.headers.render(width-formLabelWidth, height, focused), fieldLabel("headers", focused)
	for i := range lines {
		lines[i], label = ui.Cat(label.Fit(formLabelWidth), lines[i]), nil
	}
	return lines
}

// destinationLine has the partition, the time and the topic.
func (v *Screen) destinationLine(width int) ui.Text {
	f := v.form
	cell := func(field console.Field, room int) ui.Text {
		input := &f.inputs[field]
		if field == console.Partition && f.shown().kept {
			input = &ui.Input{Placeholder: fmt.Sprintf("(%d)", f.Original.Partition)}
		}
		return ui.Cat(fieldLabel(field.String(), field == v.focus), input.Render(room, field == v.focus).Fit(room))
	}
	timeWidth := 5
	if f.Text[console.Time] != "" {
		timeWidth = min(width/4, 24)
	}
	line := ui.Cat(cell(console.Partition, 6), cell(console.Time, timeWidth+1), fieldLabel("topic", v.focus == topicField))
	if v.focus == topicField {
		return ui.Cat(line, v.destination.input.Render(width-line.Width(), true))
	}
	return ui.Cat(line, ui.Plain(v.topic).Abridge(width-line.Width()))
}

// maxFills is how many placeholders the preview lists. The whole record shows them all.
const maxFills = 12

func fillsText(template *console.Template, draw console.Draw) ui.Text {
	var facts []ui.Text
	for _, fill := range template.Fills(draw, maxFills) {
		name, _, hasArgument := strings.Cut(fill.Placeholder, ":")
		if hasArgument {
			name += "}"
		}
		facts = append(facts, ui.Cat(ui.Dim(name+"="), ui.Plain(fill.Value)))
	}
	if escaped := template.Escaped(); escaped != "" {
		facts = append(facts, ui.Dim(escaped+" is sent as {"+escaped[2:]))
	}
	return ui.Join(ui.Space(2), facts...)
}

// previewLines gives the values that the placeholders take in the next send.
func (f *recordForm) previewLines(width int) []ui.Text {
	template := f.shown().template
	if template == nil || !template.Varies() && template.Escaped() == "" {
		return nil
	}
	whole := ui.Hint("f5", "all")
	lines := ui.Hang(width-whole.Width()-2, ui.Dim("  sends").Fit(formLabelWidth), fillsText(template, f.draw))
	if len(lines) > 2 {
		lines = []ui.Text{lines[0], ui.Cat(lines[1], ui.Dim("…"))}
	}
	lines[len(lines)-1] = ui.Spread(width, lines[len(lines)-1], whole)
	return lines
}

// formLines draws the fields and the route. The value's pane, while it has the focus, takes up to height in all.
func (v *Screen) formLines(width, height int) []ui.Text {
	f := v.form
	f.tall = v.focus == console.Value && f.needsPane(width)
	headerRows := 4
	if f.tall {
		headerRows = 1
	} else if v.focus == console.Headers {
		headerRows = max(height-7, 4)
	}
	below := slices.Concat(f.headerLines(width, headerRows, v.focus == console.Headers), []ui.Text{v.destinationLine(width)})
	if v.focus == topicField && v.destination.isEdited(v.topic) {
		below = append(below, v.destination.matchLines(width)...)
	} else {
		below = slices.Concat(below, f.previewLines(width), v.routeLines(width))
	}
	lines := []ui.Text{f.partLine(console.Key, width, v.focus == console.Key)}
	if f.tall {
		return slices.Concat(lines, f.paneLines(width, height-1-len(below)), below)
	}
	return slices.Concat(lines, []ui.Text{f.partLine(console.Value, width, v.focus == console.Value)}, below)
}
