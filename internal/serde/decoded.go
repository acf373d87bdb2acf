package serde

import (
	"encoding/hex"
	"fmt"
	"strings"

	"kwhere/internal/serde/jsontext"
)

// Kind says what the Data of a Decoded holds.
type Kind int

// The kinds.
const (
	Null   Kind = iota // a null key or value, which is not an empty one
	Text               // valid UTF-8, perhaps with control characters
	JSON               // one valid JSON value; a number type gives one too
	Binary             // the raw bytes, to be shown in hex
)

// A Decoded is a key or a value in readable form. It may share memory with the bytes given.
type Decoded struct {
	Kind Kind
	Data []byte
	Raw  []byte

	// Format names what Data was read as: "json", "text", "hex", "long", "avro", ...
	Format   string
	SchemaID int    // 0 unless the record names its schema by an id
	Subject  string // if the registry tells
	Message  string // the full name of a Protobuf message

	// Converted is true when Data is a successful translation of Raw rather than Raw itself. Output then adds a decoded
	// form.
	Converted bool
	// Note is a hint or a caveat for a person, such as "possibly an int: 42".
	Note string
	// Warning says why Data may be wrong or incomplete although nothing failed. It is the same for all records of a kind.
	Warning string
	// Err is why the bytes did not decode in the requested or detected format. Data is then the best that can be shown. If
	// Converted is also true, Data is what Java would read in spite of the error.
	Err error
	// Guessed is true when Err is about a format that was only detected: neither a format nor a registry called for it.
	Guessed bool
	// Ambiguity is nil unless the bytes could as well mean something else.
	Ambiguity *Ambiguity

	schemaName string // if the record names its schema by something other than an id

	// For Draft.
	codec         codec    // what read it
	frame         []byte   // what stood before the data
	inner         *Decoded // what gzip or a window held
	window        window
	compressed    bool // within the frame
	unknownFields bool // Data has Protobuf fields by number
	verbatim      bool // a part of Data has no form that could be encoded
}

func (d *Decoded) isComplete() bool { return d.Converted && d.Err == nil }

func (d *Decoded) warn(text string) {
	if d.Warning != "" {
		d.Warning += "; "
	}
	d.Warning += text
}

// Label describes the format in a few words: "avro, schema 7, orders-value".
func (d Decoded) Label() string {
	label := d.Format
	if d.Message != "" {
		label += " " + d.Message
	}
	if d.SchemaID != 0 {
		label += fmt.Sprintf(", schema %d", d.SchemaID)
	}
	if d.schemaName != "" {
		label += ", " + d.schemaName
	}
	if d.Subject != "" {
		label += ", " + d.Subject
	}
	return label
}

// String is the whole form, for copying: Data, in hex if Binary. Null gives "".
func (d Decoded) String() string {
	if d.Kind == Binary {
		return hex.EncodeToString(d.Data)
	}
	return string(d.Data)
}

// readable shows letters in place of their escapes, except in Avro, where an escape stands for a byte.
func (d Decoded) readable(text []byte) []byte {
	if strings.Contains(d.Format, schemeAvro) {
		return text
	}
	return jsontext.Readable(text)
}

// Indented is String with JSON laid out over lines.
func (d Decoded) Indented() string {
	if d.Kind == JSON {
		return string(jsontext.Indent(d.readable(d.Data)))
	}
	return d.String()
}
