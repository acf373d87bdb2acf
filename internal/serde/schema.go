package serde

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
	"kwhere/internal/serde/registry"
	"kwhere/internal/textfile"
)

// A schema is compiled; the one field of its language is set.
type schema struct {
	language registry.Language
	id       int // 0 for a local file
	subjects []string

	avro     *avroschema.Schema
	proto    *protoschema.File
	validate func(input []byte) error
}

// A codec is a schema narrowed to one type of message.
type codec struct {
	*schema
	message *protoschema.Message // of Protobuf
}

func (s *schema) codec(message string) (c codec, err error) {
	c.schema = s
	if s.proto != nil {
		c.message, err = s.proto.Message(message)
	} else if message != "" {
		err = fmt.Errorf("#%s names a Protobuf message, but the schema is %s", message, s.language)
	}
	return c, err
}

// omitsLength is true for Avro's bytes in a registry, which Confluent's serializer writes bare.
func (c codec) omitsLength() bool { return c.id != 0 && c.avro.IsBytes() }

// decode returns JSON, and a note if that leaves something out.
func (c codec) decode(data []byte) (out []byte, note string, err error) {
	switch c.language {
	case registry.Avro:
		if c.omitsLength() {
			data = append(binary.AppendVarint(nil, int64(len(data))), data...)
		}
		out, err = c.avro.Decode(data)
	case registry.Protobuf:
		var unknown int
		if out, unknown, err = c.message.Decode(data); unknown > 0 {
			note = fmt.Sprintf("%d bytes are in fields that the schema does not have; the format protobuf shows them", unknown)
		}
	default:
		out, err = data, jsontext.Check(data)
	}
	return out, note, err
}

func (c codec) encode(input []byte) ([]byte, error) {
	switch c.language {
	case registry.Avro:
		data, err := c.avro.Encode(input)
		if c.omitsLength() {
			_, size := binary.Varint(data)
			data = data[size:]
		}
		return data, err
	case registry.Protobuf:
		return c.message.Encode(input)
	default:
		return slices.Clone(input), c.validate(input)
	}
}

// registeredName is the file name of a schema from a registry, which gives it none.
const registeredName = "(schema)"

func compileRegistered(ctx context.Context, found registry.Schema) (s *schema, err error) {
	s = &schema{language: found.Language, id: found.ID, subjects: found.Subjects}
	var texts []string
	for _, ref := range found.References {
		texts = append(texts, ref.Text)
	}
	switch found.Language {
	case registry.Avro:
		s.avro, err = avroschema.Parse(found.Text, texts...)
	case registry.Protobuf:
		s.proto, err = protoschema.Compile(ctx, registeredName, func(name string) (string, error) {
			if name == registeredName {
				return found.Text, nil
			}
			if i := slices.IndexFunc(found.References, func(r registry.Reference) bool { return r.Name == name }); i >= 0 {
				return texts[i], nil
			}
			return "", fs.ErrNotExist
		})
	default:
		s.validate = registeredValidator(found)
	}
	if err != nil {
		return nil, fmt.Errorf("schema id %d: %w", found.ID, err)
	}
	return s, nil
}

// loadFile compiles the local schema that a format names.
func loadFile(ctx context.Context, f Format) (c codec, err error) {
	path, err := filepath.Abs(f.source)
	if err != nil {
		return c, err
	}
	text, err := textfile.Read(f.source)
	if err != nil {
		return c, fmt.Errorf("cannot read the schema: %w", err)
	}
	s := &schema{language: registry.Language(f.scheme)}
	switch s.language {
	case registry.Avro:
		s.avro, err = avroschema.Parse(string(text))
	case registry.Protobuf:
		s.proto, err = protoschema.Compile(ctx, filepath.Base(path), func(name string) (string, error) {
			return findImport(filepath.Dir(path), name)
		})
	default:
		s.validate, err = fileValidator(path)
	}
	if err == nil {
		c, err = s.codec(f.message)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", f.source, err)
	}
	return c, nil
}

// findImport looks in dir and then above it, as imports start from the root of a tree.
func findImport(dir, name string) (string, error) {
	for {
		text, err := textfile.Read(filepath.Join(dir, filepath.FromSlash(name)))
		if !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
			return string(text), err
		}
		dir = filepath.Dir(dir)
	}
}
