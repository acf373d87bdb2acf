package serde

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// An Ambiguity says that bytes were read in one way and could have been meant in another. That is no error, since it is true
// of most large longs. It matters only to a search that the other way would satisfy.
type Ambiguity struct {
	// Framed is true if the bytes may have a schema, which could also make them an object, a date or a decimal.
	Framed bool

	data  []byte
	frame frame
	hint  Type
}

// Err says what the bytes may be, and how to settle that.
func (a *Ambiguity) Err() error {
	if !a.Framed {
		return fmt.Errorf("may be text, or the %s that the settings name: give the format text or %[1]s", a.hint)
	}
	return fmt.Errorf("may be a plain number, or Schema Registry data with %s: "+
		"give a format such as long, or --registry with a registry that has the schema", a.frame)
}

// Readings returns the strings and numbers that the bytes may be, as far as that can be told without a schema.
func (a *Ambiguity) Readings() (readings []Decoded) {
	if !a.Framed {
		return []Decoded{{Kind: Text, Data: a.data, Raw: a.data, Converted: true}, decodeTyped(a.hint, a.data)}
	}
	add := func(kind Kind, text []byte) {
		readings = append(readings, Decoded{Kind: kind, Data: text, Raw: a.data, Converted: true})
	}
	if len(a.data) == Long.size() {
		readings = append(readings, decodeTyped(Long, a.data))
	}
	body := a.frame.body
	if json.Valid(body) {
		add(JSON, body)
	}
	avro := [][]byte{body}
	if len(body) > 1 && (body[0] == 0 || body[0] == 2) { // the first or second branch of a union
		avro = append(avro, body[1:])
	}
	for _, data := range avro {
		n, size := binary.Varint(data)
		switch {
		case size <= 0:
		case size == len(data):
			add(JSON, strconv.AppendInt(nil, n, 10))
		case n == int64(len(data)-size) && utf8.Valid(data[size:]):
			add(Text, data[size:])
		}
	}
	return readings
}

// plainDespiteFrame reads bytes that start like a frame whose schema is not at hand.
func plainDespiteFrame(p part) Decoded {
	out := plain(p.data)
	out.Ambiguity = &Ambiguity{Framed: true, data: p.data, frame: p.frame}
	return out
}

// decodeHinted reads data of the size of the number that the settings name. Eight printable bytes are taken as text, since
// only one random long in 2,800 looks so. Shorter numbers, and fractions, often do.
func decodeHinted(hint Type, data []byte) Decoded {
	out := decodeTyped(hint, data)
	if slices.ContainsFunc(data, func(c byte) bool { return c < ' ' || c > '~' }) {
		return out
	}
	if hint == Long {
		out = plain(data)
	}
	out.Ambiguity = &Ambiguity{data: data, hint: hint}
	return out
}

// warnOfLong is for a long that fits a schema by chance. An id of the topic's own subject is no chance.
func (d *Decoded) warnOfLong(p part) {
	subject := p.topic + "-" + string(p.role)
	if p.topic != "" && d.Subject != subject && !strings.HasSuffix(d.Subject, ":"+subject) {
		d.warn(fmt.Sprintf("a %s of 8 bytes was read with a schema that is not in the subject %s: "+
			"if it is a plain number, give the format long", p.role, subject))
	}
}
