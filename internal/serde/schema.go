package serde

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"kwhere/internal/serde/avroschema"
	"kwhere/internal/serde/jsontext"
	"kwhere/internal/serde/protoschema"
	"kwhere/internal/serde/registry"
	"kwhere/internal/text/textfile"
)

// A schema is compiled; the one field of its language is set.
type schema struct {
	language registry.Language
	id       int // 0 for a local file
	subject  string
	warning  string // why it may not be the one that was meant

	avro      *avroschema.Schema
	proto     *protoschema.File
	validator func() (*validator, error)
}

// A codec is a schema narrowed to one type of message.
type codec struct {
	*schema
	message   *protoschema.Message // of Protobuf
	noMessage error                // why there is none, where only a frame can choose it
	bareBytes bool                 // the schema is Avro's bytes, which Confluent's serializer writes without a length
}

func (s *schema) codec(message string) (c codec, err error) {
	c.schema, c.bareBytes = s, s.id != 0 && s.avro != nil && s.avro.IsBytes()
	if s.proto != nil && s.id == 0 {
		c.message, err = s.proto.AnyMessage(message)
	} else if s.proto != nil {
		c.message, err = s.proto.Message(message)
	} else if message != "" {
		err = fmt.Errorf("#%s names a Protobuf message, but the schema is %s", message, s.language)
	}
	return c, err
}

// read decodes payload, which is data or what follows its frame.
// A result can be Converted and have an error, if Java would tolerate that error.
func (c codec) read(data, payload []byte, only *jsontext.Selection) (out Decoded, err error) {
	out = Decoded{Kind: JSON, Raw: data, Format: string(c.language), codec: c}
	switch c.language {
	case registry.Avro:
		if c.bareBytes {
			payload = append(binary.AppendVarint(nil, int64(len(payload))), payload...)
		}
		out.Data, err = c.avro.DecodePart(payload, only)
	case registry.Protobuf:
		var message protoschema.Decoded
		message, err = c.message.Decode(payload)
		out.Data, out.Message, out.unknownFields, out.verbatim = message.JSON, c.message.Name(), message.Unknown, message.Verbatim != ""
		if message.Unknown {
			out.warn(fmt.Sprintf("%s has fields that its schema lacks, which show by number", out.Message))
		}
		if out.verbatim {
			out.warn(message.Verbatim)
		}
	default:
		err = jsontext.Check(payload)
		if err == nil {
			out.Data = payload
		}
	}
	out.Converted = out.Data != nil
	return out, err
}

func (c codec) encode(input []byte) ([]byte, error) {
	switch c.language {
	case registry.Avro:
		data, err := c.avro.Encode(input)
		if c.bareBytes {
			_, size := binary.Varint(data)
			data = data[size:]
		}
		return data, err
	case registry.Protobuf:
		return c.message.Encode(input)
	default:
		v, err := c.validator()
		if err != nil {
			return nil, err
		}
		return slices.Clone(input), v.validate(input)
	}
}

// registeredName is the file name of a schema from a registry, which gives it none.
const registeredName = "(schema)"

func compileRegistered(ctx context.Context, name string, found registry.Schema) (s *schema, err error) {
	s = &schema{language: found.Language, id: found.ID, subject: found.Subject, warning: found.Warning}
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
		s.validator = registeredValidator(found)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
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
		s.proto, err = loadProtobuf(ctx, path)
	default:
		var compiled *validator
		compiled, err = fileValidator(path)
		s.validator = func() (*validator, error) { return compiled, nil }
	}
	if err == nil {
		c, err = s.codec(f.message)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", f.source, err)
	}
	return c, nil
}

// loadProtobuf reads a descriptor set or the text of a schema.
func loadProtobuf(ctx context.Context, path string) (*protoschema.File, error) {
	imports := func(name string) (string, error) { return findImport(filepath.Dir(path), name) }
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := protoschema.CompileSet(ctx, data, imports)
	if errors.Is(err, protoschema.ErrNoDescriptorSet) {
		return protoschema.Compile(ctx, filepath.Base(path), imports)
	}
	return file, err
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
