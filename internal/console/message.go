package console

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"kwhere/internal/serde"
	"kwhere/internal/serde/registry"
)

// Message is a draft as it is stored, in the history or under a name.
type Message struct {
	Topic string `json:"topic"`
	// Key and Value are nil for null.
	Key   *string `json:"key"`
	Value *string `json:"value"`
	// KeyFormat and ValueFormat are as [serde.ParseFormat] takes them, and empty for text.
	KeyFormat   string `json:"key_format,omitempty"`
	ValueFormat string `json:"value_format,omitempty"`
	Layout      Layout `json:"layout,omitempty"`
	// Headers are as [ParseHeaders] takes them, one each.
	Headers    []string `json:"headers,omitempty"`
	Partition  string   `json:"partition,omitempty"`
	Time       string   `json:"time,omitempty"`
	RandomKeys int      `json:"random_keys,omitempty"`
}

// Message returns the draft in a form to store. The paths of its schema files are absolute.
func (d Draft) Message(topic string) (m Message, err error) {
	m = Message{Topic: topic, Layout: d.Layout, Partition: d.Text[Partition], Time: d.Text[Time], RandomKeys: d.RandomKeys}
	m.Headers = slices.DeleteFunc(strings.Split(d.Text[Headers], "\n"), func(row string) bool { return strings.TrimSpace(row) == "" })
	m.Key, m.KeyFormat, err = d.storedPart(Key)
	if err != nil {
		return m, err
	}
	m.Value, m.ValueFormat, err = d.storedPart(Value)
	return m, err
}

// storedPart falls back on hex for a copied record whose bytes no format's name would give again.
func (d Draft) storedPart(field Field) (text *string, format string, _ error) {
	named, ok := d.Formats[field].Pending, true
	if encoder := d.Formats[field].Encoder; encoder != nil {
		named, ok = encoder.Format()
		ok = ok && d.Formats[field].Warning == ""
	}
	if ok && !d.Formats[field].IsText() {
		format = named.WithFile(absolute).String()
	}
	switch {
	case d.Null[field]:
		return nil, format, nil
	case ok:
		return new(d.Text[field]), format, nil
	}
	t, err := d.Template("")
	if err != nil {
		return nil, "", err
	}
	if !t.parts[field].isConstant() {
		return nil, "", fmt.Errorf("the %s's format, %s, can only be stored as bytes, and so without placeholders: "+
			"take them out, or choose a schema with ctrl+y", field, d.Formats[field])
	}
	return new(hex.EncodeToString(t.constant[field])), string(serde.Hex), nil
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // it fails only where the current folder is gone
	return cmp.Or(whole, path)
}

// Draft leaves formats that need a file or the registry pending.
func (m Message) Draft() (d Draft, _ error) {
	d = Draft{Layout: m.Layout, RandomKeys: m.RandomKeys}
	d.Text[Headers], d.Text[Partition], d.Text[Time] = strings.Join(m.Headers, "\n"), m.Partition, m.Time
	for field, text := range []*string{m.Key, m.Value} {
		d.Null[field] = text == nil
		if text != nil {
			d.Text[field] = *text
		}
		format, err := serde.ParseFormat([]string{m.KeyFormat, m.ValueFormat}[field])
		if err != nil {
			return d, fmt.Errorf("%s_format: %w", Field(field), err)
		}
		d.Formats[field] = NewFormat(format)
	}
	switch {
	case !slices.Contains([]Layout{AsShown, Compact, Spaced}, m.Layout):
		return d, fmt.Errorf("layout is %q: write compact or spaced, or leave it out to send the value as it stands", m.Layout)
	case m.RandomKeys < 0:
		return d, errors.New("random_keys cannot be negative")
	}
	return d, nil
}

// Load returns a pending format with its encoder, or with the reason why it has none.
func (f Format) Load(ctx context.Context, client *registry.Client) Format {
	if f.Encoder != nil {
		return f
	}
	encoder, err := serde.NewEncoder(ctx, f.Pending, client)
	if err != nil {
		return Format{Pending: f.Pending, Warning: err.Error()}
	}
	return Format{Encoder: encoder}
}
