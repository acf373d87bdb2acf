package serde

import (
	"context"

	"kwhere/kafka/record"
)

// A KeyForm says how the result of [Decoder.EncodeKey] relates to the keys that mean the same.
type KeyForm int

const (
	// TypedKey is the text as it was typed. A key with a schema means the same if it is shown so.
	TypedKey KeyForm = iota
	// ExactKey is the only way to write that key.
	ExactKey
	// EncodedKey is one of several ways: the key may have another frame or version of its schema.
	EncodedKey
	// UUIDKey is in lower case, and may also be written in upper case or as 16 bytes.
	UUIDKey
)

// KeyForm returns the form that d's format for keys gives.
func (d *Decoder) KeyForm() KeyForm {
	switch f := d.key.format.withoutWindow(); {
	case f == Format{}:
		return TypedKey
	case f.typ == UUID:
		return UUIDKey
	case f.source != "":
		return EncodedKey
	}
	return ExactKey
}

// KeyBeforeWindow returns a key without the window that d's format for keys gives it, if any.
func (d *Decoder) KeyBeforeWindow(key []byte) []byte {
	if d.key.format.window == "" || len(key) < d.key.format.window.size() {
		return key
	}
	return key[:len(key)-d.key.format.window.size()]
}

// InnerKey is Key for bytes that have no window, whatever d's format says. It is not Converted unless all of them decode.
func (d *Decoder) InnerKey(ctx context.Context, topic string, key []byte) Decoded {
	s := d.key
	s.format = s.format.withoutWindow()
	out := d.decode(ctx, &s, topic, keyRole, &record.Record{Key: key}, nil)
	out.Converted = out.isComplete()
	return out
}
