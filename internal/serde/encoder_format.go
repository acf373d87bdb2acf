package serde

import (
	"bytes"
	"strconv"
)

// TakesJSON reports whether the encoder's input is JSON.
func (e *Encoder) TakesJSON() bool {
	return e.takesJSON() || e.window != "" || e.gzip && e.inner.TakesJSON()
}

// Format returns the format from which [NewEncoder] makes an encoder like this one.
// That of a [Draft] may have none, as when it compresses or keeps another registry's frame.
func (e *Encoder) Format() (_ Format, ok bool) {
	ofDraft := e.original != nil
	switch {
	case ofDraft && e.inner != nil:
		return Format{}, false
	case ofDraft && e.codec.schema != nil:
		f := Format{scheme: schemeID, source: strconv.Itoa(e.codec.id), number: e.codec.id}
		if e.codec.message != nil {
			f.message = e.codec.message.Name()
		}
		return f, e.codec.id > 0 && bytes.Equal(e.frame, e.codec.frame())
	}
	f, err := ParseFormat(e.String())
	return f, err == nil && (!ofDraft || len(e.frame) == 0)
}

// Loads reports whether [NewEncoder] reads a file or asks a registry for this format.
func (f Format) Loads() bool { return f.source != "" }

// WithFile returns the format with the path of its schema file, if it has one, passed through change.
func (f Format) WithFile(change func(path string) string) Format {
	if f.isFile() {
		f.source = change(f.source)
	}
	return f
}
