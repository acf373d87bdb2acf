package serde

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/registry"
)

// An Encoder turns input into the bytes of a key or a value, with no further
// use of the network. It is safe for concurrent use. The zero Encoder passes text through.
type Encoder struct {
	name  string
	typ   Type
	json  bool
	codec codec
	frame []byte

	// An inner encoder, if there is one, does the work, and this one compresses its bytes or adds a window to them.
	inner  *Encoder
	gzip   bool
	window window

	// For a Draft: unedited input gives the original bytes.
	draft, original []byte
}

// NewEncoder fetches or loads the format's schema, if it has one. The client may be nil.
func NewEncoder(ctx context.Context, f Format, client *registry.Client) (*Encoder, error) {
	if f.window != "" {
		inner, err := NewEncoder(ctx, f.withoutWindow(), client)
		if err != nil {
			return nil, err
		}
		return &Encoder{name: f.String(), inner: inner, window: f.window}, nil
	}
	e := &Encoder{name: f.String(), typ: f.typ, json: f.scheme == schemeJSON}
	var err error
	switch {
	case f.isFile():
		e.codec, err = loadFile(ctx, f)
	case f.scheme == schemeRegistry:
		err = errors.New("the format registry only reads: to write, name the schema as subject:NAME or id:N")
	case f.scheme == schemeProtobuf:
		err = errors.New("writing Protobuf needs a schema: use protobuf:FILE.proto or subject:NAME")
	case f.needsRegistry():
		e.codec, err = loadRegistered(ctx, f, client)
		if err == nil {
			e.frame = e.codec.frame()
		}
	case !e.json:
		e.name = string(f.typ)
	}
	if err != nil {
		return nil, err
	}
	return e, nil
}

func loadRegistered(ctx context.Context, f Format, client *registry.Client) (c codec, err error) {
	if err := f.checkRegistry(client); err != nil {
		return c, err
	}
	var found registry.Schema
	if f.scheme == schemeID {
		found, err = client.ByID(ctx, f.number)
	} else {
		found, err = client.BySubject(ctx, f.source, f.number)
	}
	if err != nil {
		return c, err
	}
	s, err := compileRegistered(ctx, fmt.Sprintf("schema id %d", found.ID), found)
	if err != nil {
		return c, err
	}
	return s.codec(f.message)
}

// String names the format.
func (e *Encoder) String() string { return cmp.Or(e.name, string(String)) }

// Encode returns new bytes for input. Nil stays nil, Kafka's null; nothing else becomes nil.
func (e *Encoder) Encode(input []byte) ([]byte, error) {
	switch {
	case input == nil:
		return nil, nil
	case e.original != nil && bytes.Equal(input, e.draft):
		return slices.Clone(e.original), nil
	}
	data, err := e.payload(input)
	if err != nil {
		return nil, err
	}
	if len(e.frame) == 0 {
		return data, nil
	}
	return slices.Concat(e.frame, data), nil
}

func (e *Encoder) payload(input []byte) ([]byte, error) {
	switch {
	case e.window != "":
		return e.encodeWindowed(input)
	case e.gzip:
		data, err := e.inner.Encode(input)
		return compressGzip(data), err
	case e.json:
		return slices.Clone(input), jsontext.Check(input)
	case e.codec.schema == nil:
		return e.typ.Encode(string(input))
	}
	data, err := e.codec.encode(input)
	if err != nil {
		return nil, fmt.Errorf("does not fit the %s schema: %w", e.codec.language, err)
	}
	return data, nil
}

func (e *Encoder) takesJSON() bool { return e.json || e.codec.schema != nil }

func (e *Encoder) encodeWindowed(input []byte) ([]byte, error) {
	key, times, err := e.window.split(input)
	if err != nil {
		return nil, err
	}
	text := key.Raw
	if !e.inner.takesJSON() {
		text = append([]byte{}, key.Text()...)
	}
	data, err := e.inner.Encode(text)
	return append(data, times...), err
}

// EncodeKey returns the bytes of a key that is typed the way d shows keys. They are never nil.
// A windowed key may be typed without its window, and then lacks it.
func (d *Decoder) EncodeKey(ctx context.Context, text string) ([]byte, error) {
	format := d.key.format
	if _, _, err := format.window.split([]byte(text)); err != nil {
		format = format.withoutWindow()
	}
	encoder, err := NewEncoder(ctx, format, d.Registry())
	if err != nil {
		return nil, err
	}
	return encoder.Encode(append([]byte{}, text...))
}
