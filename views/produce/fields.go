package produce

import (
	"context"
	"fmt"
	"slices"

	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

const formLabelWidth = 10

func (f *recordForm) render(width, focus int) []ui.Text {
	label := func(field int) ui.Text {
		if field == focus {
			return ui.Accent("▸ " + fieldNames[field] + " ")
		}
		return ui.Dim("  " + fieldNames[field] + " ")
	}
	var lines []ui.Text
	for field := keyField; field <= valueField; field++ {
		aside := f.aside(field, field == focus)
		room := width - formLabelWidth - aside.Width() - 2
		lines = append(lines, ui.Cat(label(field).Fit(formLabelWidth), f.part(field, room, field == focus).Fit(room), ui.Space(2), aside))
	}
	cell := func(field, room int) ui.Text {
		input := &f.inputs[field]
		if field == partitionField && f.kept {
			input = &ui.Input{Placeholder: fmt.Sprintf("(%d)", f.original.Partition)}
		}
		return input.Render(room, field == focus).Fit(room)
	}
	rest := ui.Cat(label(partitionField), cell(partitionField, 5), label(timeField), cell(timeField, min(width/6, 24)))
	for i, row := range f.headers.render(width-formLabelWidth-rest.Width(), focus == headersField) {
		if i == 0 {
			lines = append(lines, ui.Cat(label(headersField).Fit(formLabelWidth), row, rest))
		} else {
			lines = append(lines, ui.Cat(ui.Space(formLabelWidth), row))
		}
	}
	return lines
}

func (f *recordForm) part(field, width int, focused bool) ui.Text {
	input := &f.inputs[field]
	if f.null[field] {
		input = &ui.Input{Placeholder: [...]string{"(null: no key)", "(null: a tombstone)"}[field]}
	}
	return input.Render(width, focused)
}

// aside gives the type and size, and for the focused field the keys that change them.
func (f *recordForm) aside(field int, focused bool) ui.Text {
	kind := f.encoders[field].String()
	if kind == string(serde.String) || kind == "auto" {
		kind = "text"
	}
	var size ui.Text
	if record, _ := f.record(); [...][]byte{record.Key, record.Value}[field] != nil {
		size = ui.Dim(human.Bytes(len([...][]byte{record.Key, record.Value}[field])))
	}
	if !focused {
		return ui.Join(ui.Space(2), size, ui.Dim(kind).Clip(24))
	}
	return ui.Join(ui.Space(2), size, ui.Hint("ctrl+n", "null"), ui.Hint("ctrl+t", kind).Clip(24))
}

func (v *Screen) fieldActions() []ui.Action {
	f, field := v.form, v.focus
	actions := []ui.Action{
		kit.Quiet(kit.Do("up", "earlier record", "recall an earlier record", func() { f.recall(-1) })),
		kit.Quiet(kit.Do("down", "later record", "recall a later record", func() { f.recall(1) })),
	}
	if field > valueField {
		return actions
	}
	return append(actions,
		kit.Do("ctrl+o", "editor", "edit the field in $EDITOR", func() {
			v.Shell.Edit(f.text[field], ".json", func(text string) { f.takeEdited(field, text) })
		}),
		kit.Quiet(kit.Do("ctrl+n", "null", "switch between null and the text, which may be empty", func() { f.toggleNull(field) })),
		kit.Quiet(kit.Do("ctrl+t", "type", "switch between text, hex, int, long and UUID", func() {
			v.setFormat(field, nextType(f.encoders[field]).Format())
		})),
		kit.Quiet(kit.Do("ctrl+y", "schema", "encode JSON with a registry subject or a schema file", func() { v.askFormat(field) })))
}

func nextType(current *serde.Encoder) serde.Type {
	types := []serde.Type{serde.String, serde.Hex, serde.Int, serde.Long, serde.UUID}
	return types[(max(slices.Index(types, serde.Type(current.String())), 0)+1)%len(types)]
}

func (v *Screen) askFormat(field int) {
	v.Shell.Prompt(ui.Prompt{
		Label: fieldNames[field] + " format", Placeholder: "subject:NAME, avro:FILE, protobuf:FILE#MESSAGE, double…",
		Submit: func(text string) error {
			format, err := serde.ParseFormat(text)
			if err == nil {
				v.setFormat(field, format)
			}
			return err
		},
	})
}

func (v *Screen) setFormat(field int, format serde.Format) {
	set := func(encoder *serde.Encoder, err error) {
		if err != nil {
			v.Shell.Fail(err)
			return
		}
		v.form.setEncoder(field, encoder)
	}
	if _, err := serde.ParseType(format.String()); err == nil {
		set(serde.NewEncoder(v.Ctx, format, nil)) // nothing to load, and the next key may rely on it
		return
	}
	client := v.RecordDecoder(v.topic).Registry()
	ui.Await(v.Ctx, v.Shell, func(ctx context.Context) (*serde.Encoder, error) { return serde.NewEncoder(ctx, format, client) }, set)
}
