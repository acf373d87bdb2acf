package produce

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"kwhere/internal/console"
	"kwhere/internal/serde"
	"kwhere/internal/text/human"
	"kwhere/ui"
	"kwhere/views/kit"
)

// fieldActions are those of the field that has the focus.
func (v *Screen) fieldActions() (actions []ui.Action) {
	f, field := v.form, v.focus
	if !v.inPane() || !f.inputs[console.Value].Wraps() {
		earlier := kit.Do("up", "earlier", "recall an earlier record; in a value of several rows, move up", func() { v.recall(-1) })
		actions = append(actions, kit.Quiet(earlier), kit.Quiet(kit.Do("down", "later", "recall a later record", func() { v.recall(1) })))
	}
	actions = append(actions, kit.Quiet(kit.Do("ctrl+z", "undo", "take back the last edit", func() { f.undo(); v.loadFormats() })))
	if field > console.Value {
		return actions
	}
	return append(actions,
		kit.Do("ctrl+o", "editor", "edit the field in $EDITOR", func() {
			text, _ := f.forEditor(field)
			v.Shell.Edit(text, ".json", func(text string) { f.takeEdited(field, text) })
		}),
		kit.Quiet(kit.Do("ctrl+n", "null", "switch between null and the text, which may be empty", func() { f.toggleNull(field) })),
		kit.Quiet(kit.Do("ctrl+t", "type", "switch between text, hex, int, long and UUID", func() {
			f.setFormat(field, console.NewFormat(nextType(f.Formats[field]).Format()))
		})),
		kit.Quiet(kit.Do("ctrl+y", "schema", "encode JSON with a registry subject or a schema file", func() { v.askFormat(field) })),
		kit.Quiet(kit.Do("f4", "skeleton", "fill the field with the fields of its schema", func() { v.startFromSchema(field) })))
}

func (v *Screen) inPane() bool { return v.focus == console.Value && v.form.tall }

// valueActions work from every field, and show on the hint line in the value's pane.
func (v *Screen) valueActions() []ui.Action {
	actions := []ui.Action{
		kit.Do("ctrl+j", "new line", "break the value's line", func() {
			v.setFocus(console.Value)
			v.form.inputs[console.Value].BreakLine()
		}),
		kit.Do("f3", "find", "find text in the value, and stop at the end of that field's value", v.askFind),
		kit.Quiet(kit.Do("f2", "layout", "indent the value and send it as one line, or send it as it is shown", v.switchLayout)),
		kit.Quiet(kit.Do("f5", "preview", "show the record as it will go out, with its placeholders filled", v.preview)),
		kit.Quiet(kit.Do("f6", "no placeholders", "send everything that looks like a placeholder as text", func() {
			v.form.change((*console.Draft).EscapePlaceholders)
		})),
	}
	for i := range actions {
		actions[i].Quiet = actions[i].Quiet || !v.inPane()
	}
	return actions
}

func (v *Screen) switchLayout() {
	f := v.form
	if !console.IsJSON(f.Text[console.Value]) {
		v.Shell.Notify(ui.Warning("only a JSON object or array has a layout; other text is sent as it is shown"))
		return
	}
	f.change(func(d *console.Draft) {
		d.Origin = ""
		if d.Layout != console.AsShown {
			d.Layout = console.AsShown
			return
		}
		d.Text[console.Value], d.Layout = console.Indent(d.Text[console.Value]), console.Compact
	})
	v.setFocus(console.Value)
}

// toValueEnd matches from within a member's name to the end of its value, if that is a string or a number.
var toValueEnd = regexp.MustCompile(`^[^"\n]*"[ \t]*:[ \t]*(?:"(?:[^"\\\n]|\\.)*|[\w.+-]+)`)

// askFind starts from the last text, so that f3 and enter find the next place.
func (v *Screen) askFind() {
	v.setFocus(console.Value)
	input := &v.form.inputs[console.Value]
	start := input.Cursor()
	moveTo := func(wanted string) error {
		pattern, err := regexp.Compile("(?i)" + regexp.QuoteMeta(wanted))
		if err != nil {
			return err
		}
		for _, from := range []int{start, 0} {
			if found := pattern.FindStringIndex(input.Value()[from:]); found != nil {
				end := from + found[1]
				input.SetCursor(end + len(toValueEnd.FindString(input.Value()[end:])))
				return nil
			}
		}
		return fmt.Errorf("the value does not have %q", wanted)
	}
	v.Shell.Prompt(ui.Prompt{
		Label: "find", Placeholder: v.found,
		Change: func(text string) { _ = moveTo(text) }, // enter says so if nothing matches
		Cancel: func() { input.SetCursor(start) },
		Submit: func(text string) error {
			if text != "" {
				v.found = text
			}
			return moveTo(v.found)
		},
	})
}

// preview shows the very record that enter in its dialog sends.
func (v *Screen) preview() {
	const maxShown = 64 << 10
	b, draw := v.form.build(), v.form.draw
	if b.err != nil {
		v.Shell.Fail(b.err)
		return
	}
	var body []ui.Text
	section := func(title, about, text string) {
		body = append(body, ui.Facts(ui.Strong(title), ui.Dim(about)))
		for line := range strings.Lines(text[:min(len(text), maxShown)]) {
			body = append(body, ui.Plain(strings.TrimSuffix(line, "\n")))
		}
		if len(text) > maxShown {
			body = append(body, ui.Dim("… and "+human.Bytes(len(text)-maxShown)+" more"))
		}
	}
	part := func(field console.Field, data []byte) {
		about := "null"
		if data != nil {
			about = human.Bytes(len(data)) + " as " + v.form.Formats[field].String()
		}
		section(field.String(), about, string(b.template.Text(field, draw)))
	}
	part(console.Key, b.record.Key)
	section("headers", human.Count(len(b.record.Headers)), console.FormatHeaders(b.record.Headers))
	part(console.Value, b.record.Value)
	v.Shell.Ask(&ui.Dialog{Title: "The next record for " + v.topic, Width: 120, Body: body,
		Choices: []ui.Action{kit.Writing(kit.Do("enter", "send", "", func() { v.sendDrawn(draw) }))}})
}

func nextType(current console.Format) serde.Type {
	types := []serde.Type{serde.String, serde.Hex, serde.Int, serde.Long, serde.UUID}
	return types[(max(slices.Index(types, serde.Type(current.String())), 0)+1)%len(types)]
}

// usualSubject is the subject under which Confluent's serializers register a field's schema, or empty without a registry.
func (v *Screen) usualSubject(field console.Field) string {
	if v.RecordDecoder(v.topic).Registry() == nil {
		return ""
	}
	return fmt.Sprintf("subject:%s-%s", v.topic, field)
}

// askFormat starts an empty field from the schema's skeleton.
func (v *Screen) askFormat(field console.Field) {
	v.Shell.Prompt(ui.Prompt{
		Label: field.String() + " format", Placeholder: "subject:NAME, avro:FILE, protobuf:FILE#MESSAGE, double…", History: "format",
		Submit: func(text string) error {
			return v.chooseFormat(field, text, func() {
				if v.form.Text[field] == "" {
					_ = v.fillSkeleton(field) // f4 says why there is none
				}
			})
		},
	})
}

// chooseFormat calls then once the field has the format. Until that has loaded, nothing can be sent.
func (v *Screen) chooseFormat(field console.Field, name string, then func()) error {
	parsed, err := serde.ParseFormat(name)
	if err != nil {
		return err
	}
	before, format := v.form.Formats[field], console.NewFormat(parsed)
	v.form.setFormat(field, format)
	v.loadFormat(field, func(loaded console.Format) {
		if loaded.Encoder == nil {
			v.form.Formats[field] = before
			v.Shell.Fail(errors.New(loaded.Warning))
			return
		}
		then()
	})
	return nil
}

// loadFormats loads the schemas that a stored record names.
func (v *Screen) loadFormats() {
	v.loadFormat(console.Key, func(console.Format) {})
	v.loadFormat(console.Value, func(console.Format) {})
}

func (v *Screen) loadFormat(field console.Field, done func(console.Format)) {
	f, client := v.form, v.RecordDecoder(v.topic).Registry()
	pending := f.Formats[field]
	if pending.Encoder != nil {
		return
	}
	ui.Await(v.Ctx, v.Shell, func(ctx context.Context) (console.Format, error) { return pending.Load(ctx, client), nil },
		func(loaded console.Format, _ error) {
			if f.Formats[field] == pending {
				f.Formats[field], f.built = loaded, nil
				done(loaded)
			}
		})
}

// startFromSchema turns to the registry's usual subject if the field has no schema yet.
func (v *Screen) startFromSchema(field console.Field) {
	fill := func() {
		if err := v.fillSkeleton(field); err != nil {
			v.Shell.Fail(err)
		}
	}
	err := v.fillSkeleton(field)
	switch subject := v.usualSubject(field); {
	case errors.Is(err, serde.ErrNoSchema) && subject != "":
		err = v.chooseFormat(field, subject, fill)
	case errors.Is(err, serde.ErrNoSchema):
		err = fmt.Errorf("the %s has no schema: ctrl+y chooses a file or a subject", field)
	}
	if err != nil {
		v.Shell.Fail(err)
	}
}

func (v *Screen) fillSkeleton(field console.Field) error {
	encoder := v.form.Formats[field].Encoder
	if encoder == nil {
		return errors.New("the schema has not loaded")
	}
	skeleton, err := encoder.Skeleton()
	if err != nil {
		return err
	}
	v.form.change(func(d *console.Draft) {
		d.SetText(field, "")
		d.SetText(field, console.Escape(string(skeleton)))
		if field == console.Value {
			d.Text[field], d.Layout = console.Arrange(d.Text[field])
		}
	})
	return nil
}
