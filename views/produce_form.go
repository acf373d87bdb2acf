package views

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/cluster"
	"kwhere/internal/console"
	"kwhere/internal/human"
	"kwhere/internal/serde"
	"kwhere/internal/when"
	"kwhere/kafka/producer"
	"kwhere/ui"
)

// The form's fields, in the order in which tab visits them.
const (
	keyField = iota
	valueField
	headersField
	partitionField
	timeField
	fieldCount
)

var fieldNames = [fieldCount]string{"key", "value", "headers", "partition", "time"}

// draft is a record as it is typed.
type draft struct {
	text [fieldCount]string
	// null and encoders are for the key and the value.
	null     [2]bool
	encoders [2]*serde.Encoder
	// origin says where a record that is sent again came from.
	origin string
}

// recordForm edits a draft, and remembers those that were sent.
type recordForm struct {
	topic  string
	inputs [fieldCount]ui.Input
	draft

	// built is the draft's record, kept because encoding a long value at every frame would show.
	built    *producer.Record
	builtErr error

	past     []draft
	recalled int // an index into past; len(past) for the draft being typed
	typed    draft
}

func newRecordForm(topic string, encoders [2]*serde.Encoder) *recordForm {
	f := &recordForm{topic: topic, draft: draft{null: [2]bool{keyField: true}, encoders: encoders}}
	f.inputs[headersField].Placeholder = "(none; type a=1, b=2)"
	f.inputs[partitionField].Placeholder = "(any)"
	f.inputs[timeField].Placeholder = "(now)"
	for field := range f.inputs {
		f.inputs[field].Changed = func() { f.setText(field, f.inputs[field].Value()) }
	}
	return f
}

// setText also decides null: a cleared key is no key, but a tombstone is never made by accident.
func (f *recordForm) setText(field int, text string) {
	if f.text[field], f.built = text, nil; field <= valueField {
		f.null[field] = field == keyField && text == ""
	}
}

func (f *recordForm) input(field int) *ui.Input { return &f.inputs[field] }

func (f *recordForm) load(d draft) {
	f.draft, f.built = d, nil
	for field, text := range d.text {
		f.inputs[field].Set(text)
	}
}

func (f *recordForm) remember() {
	const most = 200
	if len(f.past) == 0 || f.past[len(f.past)-1] != f.draft {
		f.past = append(f.past[max(len(f.past)-most, 0):], f.draft)
	}
	f.recalled = len(f.past)
}

// recall steps through what was sent, as a shell does, and back to what was being typed.
func (f *recordForm) recall(step int) {
	if f.recalled == len(f.past) {
		if f.typed = f.draft; step < 0 && f.recalled > 1 && f.past[f.recalled-1] == f.draft {
			step-- // the last one is still in the fields
		}
	}
	if f.recalled = max(min(f.recalled+step, len(f.past)), 0); f.recalled == len(f.past) {
		f.load(f.typed)
	} else {
		f.load(f.past[f.recalled])
	}
}

func (f *recordForm) record() (producer.Record, error) {
	if f.built == nil {
		record, err := f.build()
		f.built, f.builtErr = &record, err
	}
	record := *f.built
	if text := strings.TrimSpace(f.text[timeField]); text != "" && f.builtErr == nil {
		var err error
		if record.Timestamp, err = when.ParseTime(text, time.Now(), time.Local); err != nil {
			return record, fmt.Errorf("time: %w", err)
		}
	}
	return record, f.builtErr
}

func (f *recordForm) build() (record producer.Record, err error) {
	record.Topic = f.topic
	if text := strings.TrimSpace(f.text[partitionField]); text != "" {
		number, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return record, fmt.Errorf("partition: %q is not a partition's number; leave it empty for the partitioner to choose", text)
		}
		record.Partition = new(int32(number))
	}
	if record.Headers, err = console.ParseHeaders(f.text[headersField]); err != nil {
		return record, fmt.Errorf("headers: %w", err)
	}
	if record.Key, err = f.bytes(keyField); err != nil {
		return record, err
	}
	record.Value, err = f.bytes(valueField)
	return record, err
}

func (f *recordForm) bytes(field int) ([]byte, error) {
	if f.null[field] {
		return nil, nil
	}
	return f.encode(field, append([]byte{}, f.text[field]...))
}

func (d draft) encode(field int, text []byte) ([]byte, error) {
	data, err := d.encoders[field].Encode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", fieldNames[field], err)
	}
	return data, nil
}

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
	cell := func(field, room int) ui.Text { return f.inputs[field].Render(room, field == focus).Fit(room) }
	rest := ui.Cat(label(partitionField), cell(partitionField, 5), label(timeField), cell(timeField, min(width/6, 24)))
	return append(lines, ui.Cat(label(headersField), cell(headersField, width-formLabelWidth-rest.Width()), rest))
}

func (f *recordForm) part(field, width int, focused bool) ui.Text {
	input := &f.inputs[field]
	if input.Placeholder = "(empty)"; f.null[field] {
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

func (v *produceScreen) fieldActions() []ui.Action {
	f, field := v.form, v.focus
	actions := []ui.Action{
		quiet(do("up", "earlier record", "recall an earlier record", func() { f.recall(-1) })),
		quiet(do("down", "later record", "recall a later record", func() { f.recall(1) })),
	}
	if field > valueField {
		return actions
	}
	return append(actions,
		do("ctrl+o", "editor", "edit the field in $EDITOR", func() {
			v.shell.Edit(f.text[field], ".json", func(text string) {
				f.inputs[field].Set(text)
				f.setText(field, text)
			})
		}),
		quiet(do("ctrl+n", "null", "switch between null and the text, which may be empty", func() { f.null[field], f.built = !f.null[field], nil })),
		quiet(do("ctrl+t", "type", "switch between text, hex, int, long and UUID", func() { v.setFormat(field, nextType(f.encoders[field]).Format()) })),
		quiet(do("ctrl+y", "schema", "encode JSON with a registry subject or a schema file", func() { v.askFormat(field) })))
}

func nextType(current *serde.Encoder) serde.Type {
	types := []serde.Type{serde.String, serde.Hex, serde.Int, serde.Long, serde.UUID}
	return types[(max(slices.Index(types, serde.Type(current.String())), 0)+1)%len(types)]
}

func (v *produceScreen) askFormat(field int) {
	v.shell.Prompt(ui.Prompt{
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

func (v *produceScreen) setFormat(field int, format serde.Format) {
	set := func(encoder *serde.Encoder, err error) {
		if err != nil {
			v.shell.Fail(err)
			return
		}
		v.form.encoders[field], v.form.built = encoder, nil
	}
	if _, err := serde.ParseType(format.String()); err == nil {
		set(serde.NewEncoder(v.ctx, format, nil)) // nothing to load, and the next key may rely on it
		return
	}
	ui.Await(v.ctx, v.shell, func(ctx context.Context) (*serde.Encoder, error) {
		client, err := cluster.OpenRegistry(v.settings)
		if err != nil {
			return nil, err
		}
		return serde.NewEncoder(ctx, format, client)
	}, set)
}

// draftOf makes a record editable. Unedited, its key, value and headers go out byte for byte.
func draftOf(ctx context.Context, s *session, about subject) (draft, error) {
	client, err := cluster.OpenRegistry(s.settings)
	if err != nil {
		return draft{}, err
	}
	decoder, err := serde.NewDecoder(ctx, serde.Format{}, serde.Format{}, client)
	if err != nil {
		return draft{}, err
	}
	r := about.record
	d := draft{origin: fmt.Sprintf("a copy of offset %d in partition %d", r.Offset, *about.partition)}
	if r.Offset < 0 {
		d.origin = ""
	}
	d.text[headersField] = console.FormatHeaders(r.Headers)
	for field, decoded := range []serde.Decoded{decoder.Key(ctx, about.topic, r.Key), decoder.Value(ctx, about.topic, r.Key, r.Value)} {
		part := decoded.Draft()
		d.text[field], d.null[field], d.encoders[field] = part.Text, part.Null, part.Encoder
		if part.Warning != "" {
			d.origin += "; " + part.Warning
		}
	}
	return d, nil
}
