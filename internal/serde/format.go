package serde

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"kwhere/internal/serde/registry"
)

// FormatHelp lists what ParseFormat takes, for the help of a flag.
const FormatHelp = "auto, json, text, hex, int, long, short, float, double, uuid, registry, subject:NAME[@VERSION], " +
	"id:N, avro:FILE, protobuf[:FILE[#MESSAGE]], jsonschema:FILE, windowed[:FORMAT] or session[:FORMAT]"

// A Format says how to read or write a key or a value. The zero Format is
// "auto": detection when reading, and plain text when writing. A *Format is a flag value.
type Format struct {
	scheme  string // what stands before the colon
	typ     Type   // set in place of scheme
	source  string // a file or a subject
	number  int    // a subject's version, or a schema id
	message string // of Protobuf
	window  window // of a key of Kafka Streams; the rest describes what stands before it
}

const (
	schemeJSON     = "json"
	schemeRegistry = "registry"
	schemeSubject  = "subject"
	schemeID       = "id"
	schemeAvro     = string(registry.Avro)
	schemeProtobuf = string(registry.Protobuf)
	schemeJSONFile = string(registry.JSONSchema)
)

var fileSchemes = map[string]string{
	".avsc": schemeAvro, ".proto": schemeProtobuf, ".desc": schemeProtobuf,
	".protoset": schemeProtobuf, ".binpb": schemeProtobuf, ".pb": schemeProtobuf,
}

// ParseFormat reads one of the forms in FormatHelp. It opens no file yet.
func ParseFormat(text string) (Format, error) {
	text = strings.TrimSpace(text)
	scheme, rest, hasSource := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	switch scheme {
	case "", "auto":
		if !hasSource {
			return Format{}, nil
		}
	case schemeJSON, schemeRegistry:
		if !hasSource {
			return Format{scheme: scheme}, nil
		}
	case schemeProtobuf:
		if !hasSource {
			return Format{scheme: scheme}, nil
		}
		return parseSource(scheme, rest)
	case schemeAvro, schemeJSONFile, schemeSubject, schemeID:
		return parseSource(scheme, rest)
	case string(timeWindow), string(sessionWindow):
		f, err := ParseFormat(rest)
		if f.window != "" {
			return Format{}, errors.New("a key has only one window")
		}
		f.window = window(scheme)
		return f, err
	}
	if t, err := ParseType(text); err == nil {
		return t.Format(), nil
	}
	if path, _ := cutLast(text, "#"); fileSchemes[strings.ToLower(filepath.Ext(path))] != "" {
		return parseSource(fileSchemes[strings.ToLower(filepath.Ext(path))], text)
	}
	return Format{}, fmt.Errorf("unknown format %q: use %s", text, FormatHelp)
}

func parseSource(scheme, source string) (f Format, err error) {
	f = Format{scheme: scheme, source: source}
	if scheme != schemeAvro && scheme != schemeJSONFile {
		f.source, f.message = cutLast(source, "#")
	}
	switch scheme {
	case schemeID:
		id, err := strconv.ParseInt(f.source, 10, 32)
		if err != nil || id < 1 {
			return Format{}, errors.New("the format id needs a schema id, as in id:7")
		}
		f.number = int(id)
	case schemeSubject:
		var version string
		f.source, version = cutLast(f.source, "@")
		if f.source == "" {
			return Format{}, errors.New("the format subject needs a name, as in subject:orders-value")
		}
		if version == "" || version == "latest" {
			f.number = registry.Latest
			break
		}
		f.number, err = strconv.Atoi(version)
		if err != nil || f.number < 1 {
			return Format{}, fmt.Errorf("%q is not a version of a subject: use a number from 1, or latest", version)
		}
	default:
		if f.source == "" {
			return Format{}, fmt.Errorf("the format %s needs a schema: write %[1]s:FILE, or use --registry", scheme)
		}
	}
	return f, nil
}

func cutLast(text, separator string) (before, after string) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):]
	}
	return text, ""
}

// Format returns the Format that reads and writes t.
func (t Type) Format() Format { return Format{typ: t} }

// String gives the format as ParseFormat takes it.
func (f Format) String() string {
	switch {
	case f.window != "":
		return strings.TrimSuffix(string(f.window)+":"+f.withoutWindow().String(), ":auto")
	case f.typ != "":
		return string(f.typ)
	case f.scheme == "":
		return "auto"
	case f.source == "":
		return f.scheme
	}
	text := f.scheme + ":" + f.source
	if f.scheme == schemeSubject && f.number != registry.Latest {
		text += "@" + strconv.Itoa(f.number)
	} else if f.scheme == schemeSubject && strings.Contains(f.source, "@") {
		text += "@latest"
	}
	if f.message != "" {
		text += "#" + f.message
	}
	return text
}

// Set parses the value of a flag.
func (f *Format) Set(text string) (err error) {
	*f, err = ParseFormat(text)
	return err
}

// Type names the value of a flag in help.
func (*Format) Type() string { return "format" }

func (f Format) needsRegistry() bool {
	return f.scheme == schemeRegistry || f.scheme == schemeSubject || f.scheme == schemeID
}

func (f Format) withoutWindow() Format {
	f.window = ""
	return f
}

func (f Format) isFile() bool { return f.source != "" && !f.needsRegistry() }

func (f Format) checkRegistry(client *registry.Client) error {
	if f.needsRegistry() && client == nil {
		return fmt.Errorf("the format %s needs a Schema Registry: give --registry URL", f)
	}
	return nil
}
