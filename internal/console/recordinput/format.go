package recordinput

import (
	"bytes"
	"fmt"

	"kwhere/internal/serde"
)

// Format makes the bytes of a key or a value from text. The zero Format passes the text through.
type Format struct {
	source  serde.Format
	encoder *serde.Encoder
	// takesJSON tells a schema, or the format json, from a type such as long or hex.
	takesJSON bool
}

// NewFormat pairs a format with its encoder.
func NewFormat(format serde.Format, encoder *serde.Encoder) Format {
	typ, err := serde.ParseType(format.String())
	if format == (serde.Format{}) || err == nil && typ == serde.String {
		return Format{}
	}
	return Format{source: format, encoder: encoder, takesJSON: err != nil}
}

// IsZero reports whether text passes through unchanged.
func (f Format) IsZero() bool { return f.encoder == nil }

// Encode leaves nil, Kafka's null, as it is. For errors, part is "key" or "value".
func (f Format) Encode(part string, text []byte) ([]byte, error) {
	if f.encoder == nil {
		return text, nil
	}
	data, err := f.encoder.Encode(text)
	if err != nil {
		return nil, fmt.Errorf("the %s: %w", part, err)
	}
	return data, nil
}

// orNull returns nil for the text of --null.
func (o *Options) orNull(text []byte) []byte {
	if o.Null != nil && bytes.Equal(text, o.Null) {
		return nil
	}
	return text
}
