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
	e := &Encoder{name: d.Label(), codec: d.codec, frame: slices.Clone(d.frame), draft: []byte(d.String())}
	draft := Draft{Encoder: e}
	t, notTyped := ParseType(d.Format)
	switch {
	case d.codec.schema != nil:
		if d.Note != "" {
			draft.Warning = "an edit drops the fields that the schema does not have"
		}
	case d.Format == schemeJSON:
		e.json = true
	default:
		text, ok := t.Text(d.Raw)
		if notTyped != nil || !ok {
			t = Hex
			text, _ = Hex.Text(d.Raw)
		}
		*e = Encoder{name: string(t), typ: t, draft: []byte(text)}
	}
	draft.Text, e.original = string(e.draft), slices.Clone(d.Raw)
	return draft
}
