package produce

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kwhere/internal/console"
	"kwhere/internal/serde"
	"kwhere/internal/text/when"
	"kwhere/kafka/producer"
	"kwhere/ui"
	"kwhere/views/kit"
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
	// null, encoders and warnings are for the key and the value.
	null     [2]bool
	encoders [2]*serde.Encoder
	warnings [2]string
	// origin says where a record that is sent again came from, for as long as it is that record.
	origin string
	// original is that record's key and partition, which outlast edits.
	original *console.Original
}

// recordForm edits a draft, and remembers those that were sent.
type recordForm struct {
	topic   string
	inputs  [fieldCount]ui.Input // that of the headers is unused
	headers headerRows
	draft

	// built is the draft's record, kept because encoding a long value at every frame would show.
	built    *producer.Record
	builtErr error
	kept     bool     // built has the original's partition, and not one that was typed
	broken   []string // what is wrong with JSON in built

	past     []draft
	recalled int // an index into past; len(past) for the draft being typed
	typed    draft
}

func newRecordForm(topic string, encoders [2]*serde.Encoder) *recordForm {
	f := &recordForm{topic: topic, draft: draft{null: [2]bool{keyField: true}, encoders: encoders}}
	f.headers.changed = func(text string) { f.setText(headersField, text) }
	f.headers.set("")
	f.inputs[keyField].Placeholder = "(empty)"
	f.inputs[valueField].Placeholder = "(empty)"
	f.inputs[partitionField].Placeholder = "(any)"
	f.inputs[timeField].Placeholder = "(now)"
	for field := range f.inputs {
		f.inputs[field].Changed = func() { f.setText(field, f.inputs[field].Value()) }
	}
	return f
}

// setText also decides null: a cleared key is no key, but a tombstone is never made by accident.
func (f *recordForm) setText(field int, text string) {
	f.text[field] = text
	if field <= valueField {
		f.null[field] = field == keyField && text == ""
	}
	f.edited(field)
}

// takeEdited is for what comes back from an editor, which cannot show null.
func (f *recordForm) takeEdited(field int, text string) {
	if text != f.text[field] {
		f.inputs[field].Set(text)
		f.setText(field, text)
	}
}

func (f *recordForm) toggleNull(field int) {
	f.null[field] = !f.null[field]
	f.edited(field)
}

func (f *recordForm) setEncoder(field int, encoder *serde.Encoder) {
	f.encoders[field], f.warnings[field] = encoder, ""
	f.edited(field)
}

func (f *recordForm) edited(field int) {
	f.built = nil
	if field <= headersField {
		f.origin = ""
	}
}

func (f *recordForm) input(field int) *ui.Input {
	if field == headersField {
		return f.headers.rows[f.headers.at]
	}
	return &f.inputs[field]
}

func (f *recordForm) load(d draft) {
	f.draft, f.built = d, nil
	for field, text := range d.text {
		f.inputs[field].Set(text)
	}
	f.headers.set(d.text[headersField])
}

// replace loads a draft. What was being typed can still be recalled.
func (f *recordForm) replace(d draft) {
	if f.text != [fieldCount]string{} {
		f.remember()
	}
	f.load(d)
}

func (f *recordForm) remember() {
	const maxDrafts = 200
	if len(f.past) == 0 || f.past[len(f.past)-1] != f.draft {
		f.past = append(f.past[max(len(f.past)-maxDrafts, 0):], f.draft)
	}
	f.recalled = len(f.past)
}

// recall steps through what was sent, as a shell does, and back to what was being typed.
func (f *recordForm) recall(step int) {
	if f.recalled == len(f.past) {
		f.typed = f.draft
		if step < 0 && f.recalled > 1 && f.past[f.recalled-1] == f.draft {
			step-- // the last one is still in the fields
		}
	}
	f.recalled = max(min(f.recalled+step, len(f.past)), 0)
	if f.recalled == len(f.past) {
		f.load(f.typed)
	} else {
		f.load(f.past[f.recalled])
	}
}

func (f *recordForm) record() (producer.Record, error) {
	if f.built == nil {
		record, err := f.build()
		f.kept, f.broken = err == nil && f.original.Keep(&record), f.brokenJSON(record.Key, record.Value)
		f.built, f.builtErr = &record, err
	}
	record := *f.built
	if text := strings.TrimSpace(f.text[timeField]); text != "" && f.builtErr == nil {
		var err error
		record.Timestamp, err = when.ParseTime(text, time.Now(), time.Local)
		if err != nil {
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
	record.Headers, err = console.ParseHeaders(f.text[headersField])
	if err != nil {
		return record, fmt.Errorf("headers: %w", err)
	}
	record.Key, err = f.bytes(keyField)
	if err != nil {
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

// draftOf makes a record editable. Unedited, its key, value and headers go out byte for byte.
func draftOf(ctx context.Context, decoder *serde.Decoder, about kit.Record) (d draft) {
	r := about.Record
	if r.Offset >= 0 {
		d.origin = fmt.Sprintf("a copy of offset %d in partition %d", r.Offset, about.Partition)
		d.original = &console.Original{Partition: about.Partition, Key: bytes.Clone(r.Key)}
	}
	d.text[headersField] = console.FormatHeaders(r.Headers)
	for field, decoded := range []serde.Decoded{decoder.Key(ctx, about.Topic, r), decoder.Value(ctx, about.Topic, r)} {
		part := decoded.Draft()
		d.text[field], d.null[field], d.encoders[field], d.warnings[field] = part.Text, part.Null, part.Encoder, part.Warning
	}
	return d
}
