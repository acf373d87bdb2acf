package recordinput

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"kwhere/internal/text/lazyregexp"
)

// This file recognises input that was given without --input, and is not what the default takes it for.

// openingTag matches a line that holds only the start of an XML element.
var openingTag = lazyregexp.New(`^<[A-Za-z_][\w:.-]*(\s+[\w:.-]+="[^"]*")*>\s*$`)

// checkLaterLine refuses indented JSON among lines of JSON.
func (s *lineSource) checkLaterLine(line []byte) error {
	if !s.json || string(line) != "{" {
		return nil
	}
	return errors.New("it starts JSON that goes on over several lines, each of which would become a record. " +
		"jq -c puts each value on one line, and --input lines sends the lines as they are")
}

func (s *lineSource) checkFirstLine(line []byte) error {
	o := &s.options
	if o.Explicit {
		return nil
	}
	asWhole := fmt.Sprintf("To send it as one record, name the file, as in 'kwhere produce %s order.json', or use --input whole", o.Topic)
	var cause string
	switch {
	case !bytes.Contains(o.KeySeparator, []byte{0}) && (bytes.IndexByte(line, 0) >= 0 || isPNGOrPDF(line)):
		cause = "the input is binary, or UTF-16 without a byte order mark, and would be cut at every byte that looks like a " +
			"line end. " + asWhole
	case !bytes.Contains(o.KeySeparator, []byte("\r")) && bytes.IndexByte(line, '\r') >= 0:
		cause = `its lines seem to end in a carriage return (CR) alone, so they would all become one record. Convert them, ` +
			`as with tr '\r' '\n'`
	case isExport(line):
		cause = "it is a whole record in JSON, as consume -o json or kcat -J prints it, and would become the value of a new one. " +
			"To send the records that it describes, use --input jsonl"
	case isExportHeader(line):
		cause = "it is the header of consume -o csv. To copy records, export them with -o json and use --input jsonl"
	case isOpenJSON(line) && isOpenJSON(append(slices.Clip(line), '\n')):
		cause = "it starts JSON that goes on over several lines, each of which would become a record. " + asWhole +
			". For indented records as consume prints them, use --input jsonl"
	case bytes.HasPrefix(line, []byte("<?xml")) && bytes.HasSuffix(bytes.TrimSpace(line), []byte("?>")), openingTag.Match(line):
		cause = "it starts an XML document, each line of which would become a record. " + asWhole
	case len(o.KeySeparator) > 0 && !bytes.Contains(line, o.KeySeparator):
		cause = fmt.Sprintf("it lacks the separator %q of -K, so its key would be null. Check -K", o.KeySeparator)
	default:
		return nil
	}
	return fmt.Errorf("%s. --input lines sends the lines as they are", cause)
}

// checkSplit refuses a separator that was found at that index inside JSON, or inside a quoted cell.
func (s *lineSource) checkSplit(line []byte, at int) error {
	if s.options.Explicit || at == 0 || strings.IndexByte(`{["`, line[0]) < 0 {
		return nil
	}
	value, err := newDecoder(bytes.NewBuffer(line)).ReadValue()
	if err != nil || len(value) <= at {
		return nil
	}
	return fmt.Errorf("the first %q lies inside JSON or quotes, so -K would make the key %s. Use a separator that the keys lack, "+
		`such as -K '\t'; no -K if the line has no key; or --input csv for quoted cells. --input lines splits the lines as they are`,
		s.options.KeySeparator, excerpt(line[:at]))
}

// checkWholeFile refuses a file that plainly holds many records.
func (s *wholeSource) checkWholeFile(name string, text []byte) error {
	const asItIs = "--input whole sends the file as one record"
	extension := strings.ToLower(filepath.Ext(name))
	switch {
	case isExport(text):
		return errors.New("it holds records in JSON, as consume -o json or kcat -J prints them. --input jsonl sends those, and " + asItIs)
	case (extension == ".jsonl" || extension == ".ndjson") && bytes.Contains(bytes.TrimSpace(text), []byte("\n")):
		return errors.New("it holds a JSON value on each line. --input lines sends each as a record, and " + asItIs)
	}
	return nil
}

// isExport reports whether text starts with a record as kwhere or kcat prints it, or with an array of such.
// It asks for the record's place, since a value may well have fields named key and value.
func isExport(text []byte) bool {
	decoder := newDecoder(bytes.NewBuffer(text))
	if decoder.PeekKind() == '[' {
		_, _ = decoder.ReadToken() // it was just seen
	}
	value, err := decoder.ReadValue()
	if err != nil || value.Kind() != '{' {
		return false
	}
	fields := new(splitter).split(value, nil)
	has := func(names ...string) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return fields.get(name) == nil })
	}
	return has("topic", "partition", "offset") &&
		(has("timestamp", "headers") && (has("value") || has("value_b64")) || has("broker", "payload"))
}

func isExportHeader(line []byte) bool {
	return bytes.HasPrefix(line, []byte("topic,partition,offset,timestamp,key,value,headers,key_encoding,value_encoding"))
}

// isPNGOrPDF knows the common binary files whose first line has no zero byte.
func isPNGOrPDF(line []byte) bool {
	return string(line) == "\x89PNG" || bytes.HasPrefix(line, []byte("%PDF-"))
}

// isOpenJSON reports whether text is the start of an object or an array, and lacks only the rest.
func isOpenJSON(text []byte) bool {
	decoder := newDecoder(bytes.NewBuffer(text))
	if kind := decoder.PeekKind(); kind != '{' && kind != '[' {
		return false
	}
	_, err := decoder.ReadValue()
	return errors.Is(err, io.ErrUnexpectedEOF)
}

// newDecoder leaves names and strings unchecked: a value's own JSON may repeat a name, and kcat prints raw bytes.
func newDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// excerpt shortens input for a message.
func excerpt(text []byte) string {
	const maxBytes = 60
	if len(text) > maxBytes {
		return strings.ToValidUTF8(string(text[:maxBytes]), "") + "…"
	}
	return cmp.Or(string(text), `""`)
}
