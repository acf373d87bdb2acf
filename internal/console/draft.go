package console

import (
	"bytes"
	"context"
	"fmt"

	"kwhere/internal/serde"
	"kwhere/kafka/record"
)

// Field is a part of a draft that has text.
type Field int

// The fields. Those up to Value have a format, and can be null.
const (
	Key Field = iota
	Value
	Headers
	Partition
	Time
	FieldCount
)

func (f Field) String() string { return [...]string{"key", "value", "headers", "partition", "time"}[f] }

// Draft is a record as it is edited. Drafts can be compared.
type Draft struct {
	// Text has placeholders in the key, the value and the values of headers. Headers are one a line.
	Text    [FieldCount]string
	Null    [2]bool
	Formats [2]Format
	Layout  Layout // of the value
	// RandomKeys is how many numbers {key} is drawn from; 0 stands for [DefaultRandomKeys].
	RandomKeys int
	// Loaded marks text that came from the cluster or a file, and outlasts edits. No such text is stored in the history.
	Loaded [FieldCount]bool
	// Name is what it was saved as, if anything.
	Name string
	// Origin says where the record came from, for as long as it is that record.
	Origin string
	// Original is the key and the partition of a record that is sent again, which outlast edits.
	Original *Original
}

// Format is how a key or a value becomes bytes.
type Format struct {
	// Encoder is nil while the format named Pending has not been loaded. Nothing can be sent then.
	Encoder *serde.Encoder
	Pending serde.Format
	// Warning says what an edit would lose, or why Pending could not be loaded.
	Warning string
}

// TextFormat passes text through.
func TextFormat() Format { return Format{Encoder: textEncoder} }

var textEncoder = new(serde.Encoder)

// NewFormat leaves a format pending if it needs a file or the registry.
func NewFormat(format serde.Format) Format {
	if format == (serde.Format{}) {
		return TextFormat()
	}
	if format.Loads() {
		return Format{Pending: format}
	}
	encoder, err := serde.NewEncoder(context.Background(), format, nil)
	if err != nil {
		return Format{Pending: format, Warning: err.Error()}
	}
	return Format{Encoder: encoder}
}

func (f Format) String() string {
	if f.Encoder == nil {
		return f.Pending.String()
	}
	if f.IsText() {
		return "text"
	}
	return f.Encoder.String()
}

// IsText reports whether text goes out as it is.
func (f Format) IsText() bool {
	return f.Encoder != nil && (f.Encoder.String() == string(serde.String) || f.Encoder.String() == "auto")
}

// TakesJSON reports whether the text must be JSON.
func (f Format) TakesJSON() bool { return f.Encoder == nil || f.Encoder.TakesJSON() }

// NewDraft has a null key and an empty value.
func NewDraft(formats [2]Format) Draft { return Draft{Null: [2]bool{Key: true}, Formats: formats} }

// SetText takes an edit. It also decides null: a cleared key is no key, but a tombstone is never made by accident.
func (d *Draft) SetText(field Field, text string) {
	d.Text[field] = text
	if field <= Value {
		d.Null[field] = field == Key && text == ""
	}
	if field <= Headers {
		d.Origin = ""
	}
	if text == "" {
		d.Loaded[field] = false
	}
	if text == "" && field == Value {
		d.Layout = AsShown
	}
}

// IsBlank reports whether there is nothing in it to lose.
func (d Draft) IsBlank() bool { return d.Text == [FieldCount]string{} }

// SentText is a field's text as it is encoded, but with its placeholders.
func (d Draft) SentText(field Field) string {
	if field == Value {
		return d.Layout.Apply(d.Text[Value])
	}
	return d.Text[field]
}

// EscapePlaceholders has everything that looks like a placeholder sent as text.
func (d *Draft) EscapePlaceholders() {
	d.Text[Key], d.Text[Value] = Escape(d.Text[Key]), Escape(d.Text[Value])
	if headers, err := ParseHeaders(d.Text[Headers]); err == nil {
		d.Text[Headers] = escapedHeaders(headers)
	}
}

func escapedHeaders(headers []record.Header) string {
	escaped := make([]record.Header, len(headers))
	for i, header := range headers {
		escaped[i] = header
		if header.Value != nil {
			escaped[i].Value = append([]byte{}, Escape(string(header.Value))...)
		}
	}
	return FormatHeaders(escaped)
}

// DraftOf makes a record editable. Unedited, its key, value and headers go out byte for byte.
func DraftOf(ctx context.Context, decoder *serde.Decoder, topic string, partition int32, r *record.Record) (d Draft) {
	if r.Offset >= 0 {
		d.Origin = fmt.Sprintf("a copy of offset %d in partition %d", r.Offset, partition)
		d.Original = &Original{Partition: partition, Key: bytes.Clone(r.Key)}
	}
	d.Text[Headers] = escapedHeaders(r.Headers)
	for field, decoded := range []serde.Decoded{decoder.Key(ctx, topic, r), decoder.Value(ctx, topic, r)} {
		part := decoded.Draft()
		d.Text[field], d.Null[field], d.Formats[field] = Escape(part.Text), part.Null, Format{Encoder: part.Encoder, Warning: part.Warning}
	}
	d.Text[Value], d.Layout = Arrange(d.Text[Value])
	d.MarkLoaded()
	return d
}

// MarkLoaded keeps the draft out of the history.
func (d *Draft) MarkLoaded() {
	for field := Key; field <= Headers; field++ {
		d.Loaded[field] = d.Text[field] != ""
	}
}
