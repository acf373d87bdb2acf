package produce

import (
	"fmt"
	"strings"
	"time"

	"kwhere/internal/console"
	"kwhere/internal/serde/jsontext"
	"kwhere/kafka/producer"
	"kwhere/ui"
)

// recordForm edits a draft, and remembers those that were sent.
type recordForm struct {
	console.Draft
	topic   string
	inputs  [console.FieldCount]ui.Input // that of the headers is unused
	headers headerRows
	// tall says that the value was last drawn in its pane, and not on one line.
	tall bool

	// draw has the values that the placeholders take in the next send.
	draw     console.Draw
	built    *built // nil after an edit
	editedAt time.Time
	earlier  []console.Draft // for undo

	past     []console.Draft
	recalled int // an index into past; len(past) for the draft being typed
	typed    console.Draft
}

// built is a draft's record, kept because encoding a long value at every frame would show.
type built struct {
	template *console.Template // nil if the draft has none
	record   producer.Record
	err      error
	kept     bool     // the record has the original's partition, and not one that was typed
	broken   []string // what is wrong with JSON in the record
	isJSON   bool     // of the value
	jsonErr  error
	oneLine  string // the start of the value
}

func newRecordForm(topic string, formats [2]console.Format) *recordForm {
	f := &recordForm{topic: topic, Draft: console.NewDraft(formats), draw: console.NewDraw(1)}
	f.headers.changed = func(text string) { f.setText(console.Headers, text) }
	f.headers.set("")
	for field, placeholder := range [...]string{"(empty)", "(empty)", "", "(any)", "(now)"} {
		input := &f.inputs[field]
		input.Placeholder, input.Changed = placeholder, func() { f.setText(console.Field(field), input.Value()) }
	}
	f.inputs[console.Key].Roles = rolesOf(false)
	f.inputs[console.Value].Multiline = true
	return f
}

func (f *recordForm) setText(field console.Field, text string) {
	const longestKey = 4
	before := f.Text[field]
	if isTyping := max(len(text)-len(before), len(before)-len(text)) <= longestKey; !isTyping || time.Since(f.editedAt) > time.Second {
		f.keepForUndo()
	}
	f.SetText(field, text)
	f.built, f.editedAt = nil, time.Now()
	if field == console.Value && before == "" {
		f.showValue(console.Arrange(text))
	}
}

// showValue changes how the value is laid out.
func (f *recordForm) showValue(text string, layout console.Layout) {
	if text != f.inputs[console.Value].Value() {
		f.setInput(console.Value, text)
	}
	f.Text[console.Value], f.Layout, f.built = text, layout, nil
}

// setInput starts text of several lines at its top.
func (f *recordForm) setInput(field console.Field, text string) {
	f.inputs[field].Set(text)
	if field == console.Value && strings.Contains(text, "\n") {
		f.inputs[field].SetCursor(0)
	}
}

// forEditor indents JSON of one line. An edit of it is sent in the layout.
func (f *recordForm) forEditor(field console.Field) (text string, _ console.Layout) {
	text = f.Text[field]
	if field != console.Value || strings.Contains(strings.TrimSpace(text), "\n") || !console.IsJSON(text) {
		return text, f.Layout
	}
	if shown, layout := console.Arrange(text); layout != console.AsShown {
		return shown, layout
	}
	return console.Indent(text), console.Compact
}

// takeEdited is for what comes back from an editor, which cannot show null. Without an edit, not a byte changes.
func (f *recordForm) takeEdited(field console.Field, text string) {
	given, layout := f.forEditor(field)
	if text == given {
		return
	}
	f.change(func(d *console.Draft) {
		d.Layout = layout
		d.SetText(field, text)
	})
}

// change applies an edit that is not typed into a field.
func (f *recordForm) change(edit func(*console.Draft)) {
	f.keepForUndo()
	d := f.Draft
	edit(&d)
	f.load(d)
}

func (f *recordForm) toggleNull(field console.Field) {
	f.change(func(d *console.Draft) { d.Null[field], d.Origin = !d.Null[field], "" })
}

func (f *recordForm) setFormat(field console.Field, format console.Format) {
	f.change(func(d *console.Draft) { d.Formats[field], d.Origin = format, "" })
}

// load leaves the cursor where it is in a field whose text stays.
func (f *recordForm) load(d console.Draft) {
	for field, text := range d.Text {
		if text != f.Text[field] {
			f.setInput(console.Field(field), text)
		}
	}
	if d.Text[console.Headers] != f.Text[console.Headers] {
		f.headers.set(d.Text[console.Headers])
	}
	f.Draft, f.built, f.editedAt = d, nil, time.Time{}
}

func (f *recordForm) input(field console.Field) *ui.Input {
	if field == console.Headers {
		return f.headers.rows[f.headers.at]
	}
	return &f.inputs[field]
}

// isWaiting reports that a large value is being typed in. It is checked and encoded once the typing pauses.
func (f *recordForm) isWaiting() bool {
	const largeValue, pause = 128 << 10, 400 * time.Millisecond
	return f.built == nil && len(f.Text[console.Value]) > largeValue && time.Since(f.editedAt) < pause
}

// shown is [recordForm.build] for drawing.
func (f *recordForm) shown() *built {
	if f.isWaiting() {
		return &built{err: producer.ErrNotLoaded, oneLine: "…"}
	}
	return f.build()
}

// build returns the record that a send would write now.
func (f *recordForm) build() *built {
	if f.built != nil {
		return f.built
	}
	const maxOneLine = 1000
	value := f.Text[console.Value]
	b := &built{isJSON: console.IsJSON(value), oneLine: strings.ToValidUTF8(value[:min(len(value), maxOneLine)], "")}
	if !b.isJSON {
		b.jsonErr = console.CheckShownJSON(value)
	} else if strings.Contains(value, "\n") {
		b.oneLine = string(jsontext.Compact([]byte(b.oneLine)))
	}
	f.built, f.inputs[console.Value].Roles = b, rolesOf(b.isJSON || b.jsonErr != nil)
	b.template, b.err = f.Template(f.topic)
	f.fill()
	return b
}

// fill makes the record anew for the present draw.
func (f *recordForm) fill() {
	if b := f.built; b != nil && b.template != nil {
		b.record, b.kept, b.err = b.template.Record(f.draw)
		b.broken = b.template.BrokenJSON(b.record)
	}
	if b := f.built; b != nil && b.err != nil && b.jsonErr != nil && f.Formats[console.Value].TakesJSON() && !f.Null[console.Value] {
		b.err = fmt.Errorf("value: %w", b.jsonErr) // the encoder counts columns in the filled text, which is not on screen
	}
}

// tick keeps the time in the preview within a second of the clock. A send takes the time that is shown.
func (f *recordForm) tick(now time.Time) {
	if now.Sub(f.draw.Now).Abs() < 900*time.Millisecond {
		return
	}
	f.draw.Now = now
	if b := f.built; b != nil && b.template != nil && b.template.UsesClock() {
		f.fill()
	}
}

// redraw gives the placeholders new values.
func (f *recordForm) redraw(sequence int64) {
	f.draw = console.NewDraw(sequence)
	f.fill()
}
