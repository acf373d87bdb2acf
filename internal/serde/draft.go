package serde

import (
	"slices"
)

// A Draft is a key or a value made ready to be edited and sent again.
type Draft struct {
	Null bool
	Text string
	// Encoder writes Text, edited or not, in the format and with the schema id of
	// the original. Unedited, it gives exactly the original bytes.
	Encoder *Encoder
	// Warning says what an edit would lose, if anything.
	Warning string
}

// Draft offers the decoded form where that can be encoded again, and otherwise text or hex.
func (d Decoded) Draft() Draft {
	if d.Kind == Null {
		return Draft{Null: true, Encoder: &Encoder{}}
	}
	draft, ok := d.decodedDraft()
	if !ok {
		t, notTyped := ParseType(d.Format)
		text, ok := t.Text(d.Raw)
		if notTyped != nil || !ok {
			t = Hex
			text, _ = Hex.Text(d.Raw)
		}
		draft = Draft{Text: text, Encoder: &Encoder{name: string(t), typ: t}}
	}
	draft.Encoder.draft, draft.Encoder.original = []byte(draft.Text), slices.Clone(d.Raw)
	return draft
}

func (d Decoded) decodedDraft() (draft Draft, ok bool) {
	if d.inner != nil {
		draft = d.inner.Draft()
		if d.window != "" {
			draft.Text = d.String()
			ok = draft.Encoder.takesJSON() == (d.inner.Kind == JSON) || draft.Encoder.typ.size() > 0
			draft.Encoder = &Encoder{name: d.Label(), inner: draft.Encoder, window: d.window}
			return draft, ok
		}
		draft.Encoder = &Encoder{name: d.Label(), inner: draft.Encoder, gzip: true}
		return draft, true
	}
	draft = Draft{Text: d.String(), Encoder: &Encoder{name: d.Label(), codec: d.codec, frame: slices.Clone(d.frame)}}
	switch {
	case d.compressed || d.verbatim || d.Converted && d.Err != nil:
		return draft, false
	case d.unknownFields:
		known, err := d.codec.message.DecodeKnown(d.Raw[len(d.frame):])
		draft.Text, draft.Warning = string(known.JSON), "an edit drops the fields that the schema does not have"
		return draft, err == nil
	case d.codec.schema != nil:
		draft.Warning = d.Warning
		return draft, true
	}
	draft.Encoder.json = true
	return draft, d.Format == schemeJSON
}
