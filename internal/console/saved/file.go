package saved

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"kwhere/internal/config/configfile"
	"kwhere/internal/console"
	"kwhere/internal/serde"
	"kwhere/internal/text/suggest"
	"kwhere/internal/text/textfile"
)

const version = 1

var fieldNames = []string{"version", "topic", "key", "key_format", "headers", "partition", "time", "random_keys",
	"value_format", "layout", "value"}

// Read opens a saved message. The paths of its schema files start at the file's own folder.
func Read(path string) (m console.Message, _ error) {
	text, err := console.ReadFile(path)
	if err != nil {
		return m, err
	}
	text, err = textfile.Decode(text)
	if err == nil {
		m, err = decode(text)
	}
	if err == nil {
		_, err = m.Draft()
	}
	if err != nil {
		return m, fmt.Errorf("%s: %w", path, err)
	}
	return withSchemaFiles(m, func(schema string) string { return configfile.Locate(schema, filepath.Dir(path)) }), nil
}

func withSchemaFiles(m console.Message, change func(string) string) console.Message {
	for _, name := range []*string{&m.KeyFormat, &m.ValueFormat} {
		if format, err := serde.ParseFormat(*name); err == nil && format.Loads() {
			*name = format.WithFile(change).String()
		}
	}
	return m
}

// fieldsOf returns the top-level names and values in turn.
func fieldsOf(text []byte) ([]*yaml.Node, error) {
	var document yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("it is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("it is not a saved message, which starts with version: 1 and has a topic and a value")
	}
	var next yaml.Node
	if err := decoder.Decode(&next); !errors.Is(err, io.EOF) && (err != nil || next.Content[0].Tag != "!!null") {
		return nil, errors.New("it has a second document after ---: keep one message in each file")
	}
	return document.Content[0].Content, nil
}

func checkVersion(fields []*yaml.Node) error {
	for pair := range slices.Chunk(fields, 2) {
		if pair[0].Value != "version" {
			continue
		}
		switch number, err := strconv.Atoi(pair[1].Value); {
		case err != nil || number < 1:
			return fmt.Errorf("line %d: version must be %d", pair[0].Line, version)
		case number > version:
			return fmt.Errorf("it has version %d, and this kwhere reads up to %d: upgrade kwhere", number, version)
		}
		return nil
	}
	return fmt.Errorf("it has no version: start it with version: %d", version)
}

func decode(text []byte) (m console.Message, _ error) {
	fields, err := fieldsOf(text)
	if err != nil {
		return m, err
	}
	if err := checkVersion(fields); err != nil {
		return m, err
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(fields, 2) {
		name := pair[0].Value
		err := decodeField(&m, name, pair[1])
		if seen[name] {
			err = errors.New("it is given twice")
		}
		if err != nil {
			return m, fmt.Errorf("line %d: %s: %w", pair[0].Line, name, err)
		}
		seen[name] = true
	}
	if !seen["value"] {
		return m, errors.New("it has no value: write value: null for a tombstone")
	}
	return m, nil
}

func decodeField(m *console.Message, name string, node *yaml.Node) (err error) {
	if !slices.Contains(fieldNames, name) {
		return fmt.Errorf("a saved message has no such field%s", suggest.Question(name, fieldNames))
	}
	if name == "headers" {
		m.Headers, err = decodeHeaders(node)
		return err
	}
	text, err := scalar(node)
	switch {
	case err != nil:
		return err
	case name == "value" && text == nil && node.Value == "":
		return errors.New(`write null for a tombstone, or "" for an empty value`)
	case name == "value":
		m.Value = text
	case name == "key":
		m.Key = text
	case text == nil, name == "version":
	case name == "layout":
		m.Layout = console.Layout(*text)
	case name == "random_keys":
		m.RandomKeys, err = strconv.Atoi(*text)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", *text)
		}
	default:
		*map[string]*string{"topic": &m.Topic, "key_format": &m.KeyFormat, "value_format": &m.ValueFormat,
			"partition": &m.Partition, "time": &m.Time}[name] = *text
	}
	return nil
}

// scalar is the text as it was written, so that 007 and 1.0 stay what they are. It is nil for null.
func scalar(node *yaml.Node) (*string, error) {
	switch {
	case node.Kind != yaml.ScalarNode:
		return nil, errors.New("it must be text: put it in single quotes, or write |- and indent it on the next lines")
	case node.Anchor != "", node.Style&yaml.TaggedStyle != 0 && node.Tag != "!!str":
		return nil, errors.New("YAML drops a first word that starts with ! or &: put the text in single quotes")
	case node.Style == 0 && len(node.LineComment) > 1 && !strings.ContainsAny(node.LineComment[1:2], " \t#"):
		return nil, errors.New("YAML drops the text from # on: put it all in single quotes, or start a comment with a space after #")
	case node.Tag == "!!null":
		return nil, nil
	}
	return &node.Value, nil
}

func decodeHeaders(node *yaml.Node) (rows []string, _ error) {
	errShape := errors.New("write one a line, as in - source=web")
	if node.Kind != yaml.SequenceNode && node.Tag != "!!null" {
		return nil, errShape
	}
	for _, item := range node.Content {
		row, err := scalar(item)
		if err != nil && item.Kind == yaml.ScalarNode {
			return nil, err
		}
		if err != nil || row == nil || strings.Contains(*row, "\n") {
			return nil, errShape
		}
		rows = append(rows, *row)
	}
	_, err := console.ParseHeaders(strings.Join(rows, "\n"))
	return rows, err
}

// encode writes several lines as a block, which reads well in a diff. Not all text survives a block, so it checks.
func encode(m console.Message) ([]byte, error) {
	for _, text := range []*string{m.Key, m.Value} {
		if text != nil && !utf8.ValidString(*text) {
			return nil, errors.New("only UTF-8 can be saved as text: switch the type to hex")
		}
	}
	for _, style := range []yaml.Style{0, yaml.DoubleQuotedStyle} {
		var text bytes.Buffer
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(document(m, style)), encoder.Close()); err != nil {
			return nil, err
		}
		back, err := decode(text.Bytes())
		if err != nil && style != 0 {
			return nil, err
		}
		if err == nil && sameText(back.Key, m.Key) && sameText(back.Value, m.Value) && slices.Equal(back.Headers, m.Headers) {
			return text.Bytes(), nil
		}
	}
	return nil, errors.New("this text cannot be saved exactly: switch the type to hex")
}

func sameText(a, b *string) bool { return a == b || a != nil && b != nil && *a == *b }

func document(m console.Message, style yaml.Style) *yaml.Node {
	root := &yaml.Node{Kind: yaml.MappingNode}
	plain := func(text string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: text} }
	quoted := func(text *string) *yaml.Node {
		if text == nil {
			return plain("null")
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: *text, Style: style}
	}
	add := func(name string, value *yaml.Node, wanted bool) {
		if wanted {
			root.Content = append(root.Content, plain(name), value)
		}
	}
	headers := &yaml.Node{Kind: yaml.SequenceNode}
	for _, row := range m.Headers {
		headers.Content = append(headers.Content, quoted(&row))
	}
	add("version", plain(strconv.Itoa(version)), true)
	add("topic", quoted(&m.Topic), true)
	add("key", quoted(m.Key), true)
	add("key_format", quoted(&m.KeyFormat), m.KeyFormat != "")
	add("headers", headers, len(m.Headers) > 0)
	add("partition", plain(m.Partition), m.Partition != "")
	add("time", quoted(&m.Time), m.Time != "")
	add("random_keys", plain(strconv.Itoa(m.RandomKeys)), m.RandomKeys > 0)
	add("value_format", quoted(&m.ValueFormat), m.ValueFormat != "")
	add("layout", plain(string(m.Layout)), m.Layout != console.AsShown)
	add("value", quoted(m.Value), true)
	return root
}

// IsMessage reports whether a file is meant as a saved message, and not as a value that happens to be YAML.
func IsMessage(path string) bool {
	if !isYAML(path) {
		return false
	}
	text, _ := console.ReadFile(path) // whoever loads it reports a failure
	text, _ = textfile.Decode(text)
	fields, _ := fieldsOf(text)
	found := 0
	for pair := range slices.Chunk(fields, 2) {
		if slices.Contains([]string{"version", "topic", "value"}, pair[0].Value) {
			found++
		}
	}
	return found >= 3
}
