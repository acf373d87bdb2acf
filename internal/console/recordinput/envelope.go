package recordinput

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"kwhere/internal/serde"
	"kwhere/internal/text/suggest"
	"kwhere/kafka/record"
)

// Any field that is in none of these lists is refused, since it may be a misspelt one, or a part of the user's value.
var (
	// recordFields decide what is sent.
	recordFields = []string{
		"topic", "partition", "timestamp", "key", "value", "headers", "key_b64", "value_b64",
		"key_decoded", "key_format", "key_decoded_hash", "value_decoded", "value_format", "value_decoded_hash",
		"aborted", "transaction", "deleted", "marker",
	}
	// describingFields are printed by consume, log dump or log find, and say nothing of what to send.
	describingFields = []string{
		"offset", "key_error", "value_error", "key_note", "value_note", "segment", "position", "steps", "bytes_read", "fields",
		"fields_error", "dead_letter",
	}
	headerFields = []string{"key", "value", "key_b64", "value_b64"}
)

// envelopeParser reads one record in JSON, as kwhere or kcat prints it.
type envelopeParser struct {
	options *Options
	counts  *counts

	splitter
	fields, items, header fields // kept for their memory
	decoders              map[string]*serde.Decoder
	localDecoders         map[string]*serde.Decoder // by part
	keyNulls, valueNulls  nullWatch
}

// parse reports false for a record that is left out.
func (p *envelopeParser) parse(ctx context.Context, object jsontext.Value, r *Record) (_ bool, err error) {
	p.fields = p.withoutIgnored(p.split(object, p.fields[:0]))
	f := p.fields
	if f.get("payload") != nil && f.get("value") == nil && f.get("value_b64") == nil {
		if err := p.parseKcat(r); err != nil {
			return false, err
		}
		p.dropReplacedHeaders(r)
		return true, nil
	}
	if !utf8.Valid(object) {
		return false, errors.New("it is not UTF-8: save the file as UTF-8, or give the bytes in key_b64 or value_b64")
	}
	if !isNull(f.get("marker")) {
		return false, errors.New("it is a transaction's marker, which only a broker writes: export without --markers")
	}
	unknown := checkNames(f, recordFields, describingFields)
	if f.get("value") == nil && f.get("value_b64") == nil && f.get("value_decoded") == nil {
		// Taking this for null would turn any stray object into a tombstone.
		return false, errors.Join(
			errors.New(`it has no "value": write "value":null for a tombstone, or use --input lines to send the line itself`), unknown)
	}
	if unknown != nil {
		return false, unknown
	}
	if p.leavesOut() {
		return false, nil
	}
	if err := p.readOrigin(r, "timestamp"); err != nil {
		return false, err
	}
	if err := p.readHeaders(r, p.headerObjects); err != nil { // first, since one may name the schema of the key or the value
		return false, err
	}
	r.Key, err = p.wrappedBytes(ctx, keyNames, p.options.KeyFormat, r)
	if err != nil {
		return false, err
	}
	r.Value, err = p.wrappedBytes(ctx, valueNames, p.options.ValueFormat, r)
	if err != nil {
		return false, err
	}
	p.dropReplacedHeaders(r)
	return true, p.checkNulls(r)
}

func (p *envelopeParser) withoutIgnored(f fields) fields {
	return slices.DeleteFunc(f, func(f field) bool { return slices.Contains(p.options.IgnoreFields, string(f.name)) })
}

func checkNames(f fields, used, describing []string) error {
	for i, field := range f {
		if !contains(used, field.name) && !contains(describing, field.name) {
			name := excerpt(field.name)
			return fmt.Errorf("%q is not a field of a record, and would be lost%s\n"+
				"--input lines sends each line as a value, and --ignore-field %s sends the records without that field",
				name, suggest.Question(name, used), name)
		}
		if f[:i].get(string(field.name)) != nil {
			return fmt.Errorf("it has %q twice: keep one", field.name)
		}
	}
	return nil
}

func contains(names []string, name []byte) bool {
	for _, known := range names {
		if known == string(name) {
			return true
		}
	}
	return false
}

// leavesOut counts and reports a record that no committed read would return, unless the user asked for its like.
func (p *envelopeParser) leavesOut() bool {
	transaction := string(p.fields.get("transaction"))
	withhold := func(is bool, name string, count *int) bool {
		if !is || slices.Contains(p.options.Include, name) {
			return false
		}
		*count++
		return true
	}
	return withhold(transaction == `"aborted"` || string(p.fields.get("aborted")) == "true", "aborted", &p.counts.aborted) ||
		withhold(transaction == `"open"` || transaction == `"unknown"`, "open", &p.counts.open) ||
		withhold(string(p.fields.get("deleted")) == "true", "deleted", &p.counts.deleted)
}

// readOrigin reads the topic, the partition, the offset and the timestamp, whose field has the given name.
func (p *envelopeParser) readOrigin(r *Record, timestamp string) error {
	topic, err := stringField("topic", p.fields.get("topic"))
	if err != nil {
		return err
	}
	r.FromTopic = string(topic)
	if value := p.fields.get("partition"); !isNull(value) {
		partition, err := wholeNumber(value, 32)
		if err != nil {
			return fmt.Errorf(`"partition" must be a whole number, not %s`, excerpt(value))
		}
		r.FromPartition = new(int32(partition))
	}
	if offset, err := wholeNumber(p.fields.get("offset"), 64); err == nil && offset >= 0 {
		r.FromOffset = &offset
	}
	value := p.fields.get(timestamp)
	if isNull(value) || p.options.Now {
		return nil
	}
	millis, err := wholeNumber(value, 64)
	if err != nil {
		return fmt.Errorf("%q must be a whole number of Unix milliseconds, not %s: --now gives records the time of sending",
			timestamp, excerpt(value))
	}
	return p.options.setTimestamp(r, millis)
}

// wholeNumber also takes 7.0 and "7", as data frames and spreadsheets write them.
func wholeNumber(value jsontext.Value, bits int) (int64, error) {
	return strconv.ParseInt(strings.TrimSuffix(strings.Trim(string(value), `"`), ".0"), 10, bits)
}

// readHeaders puts the record's own headers, which read takes from the members or elements of the field, before those of -H.
func (p *envelopeParser) readHeaders(r *Record, read func(jsontext.Value) ([]record.Header, error)) error {
	value := p.fields.get("headers")
	if isNull(value) || string(value) == "[]" {
		return nil
	}
	if kind := value.Kind(); kind != '[' && kind != '{' {
		return fmt.Errorf(`"headers" cannot be a JSON %s: a record looks like %s`, kindName(value), example)
	}
	p.items = p.split(value, p.items[:0])
	headers, err := read(value)
	r.Headers = append(headers, r.Headers...)
	return err
}

// headerObjects reads [{"key":"h","value":"1"}], or {"h":"1"}.
func (p *envelopeParser) headerObjects(value jsontext.Value) ([]record.Header, error) {
	if value.Kind() == '{' {
		return p.headerMembers()
	}
	headers := make([]record.Header, len(p.items))
	for i, item := range p.items {
		var err error
		headers[i], err = p.headerObject(item.value)
		if err != nil {
			return nil, fmt.Errorf("header %d: %w", i+1, err)
		}
	}
	return headers, nil
}

func (p *envelopeParser) headerObject(object jsontext.Value) (header record.Header, err error) {
	if object.Kind() != '{' {
		return header, fmt.Errorf("it is a JSON %s: a record looks like %s", kindName(object), example)
	}
	p.header = p.withoutIgnored(p.split(object, p.header[:0]))
	if err := checkNames(p.header, headerFields, nil); err != nil {
		return header, err
	}
	key, err := storedBytes(p.header, keyNames)
	if err != nil {
		return header, err
	}
	if key == nil {
		return header, errors.New(`it has no "key"`)
	}
	header.Key = string(key)
	header.Value, err = storedBytes(p.header, valueNames)
	return header, err
}

func (p *envelopeParser) headerMembers() ([]record.Header, error) {
	headers := make([]record.Header, len(p.items))
	for i, item := range p.items {
		value, err := stringField(string(item.name), item.value)
		if err != nil {
			return nil, fmt.Errorf("header %d: %w", i+1, err)
		}
		headers[i] = record.Header{Key: string(item.name), Value: value}
	}
	return headers, nil
}

// stringField returns nil for a field that is null or absent.
func stringField(name string, value jsontext.Value) ([]byte, error) {
	if isNull(value) {
		return nil, nil
	}
	if value.Kind() != '"' {
		return nil, fmt.Errorf("%q must be a string or null: JSON inside it has to be quoted", name)
	}
	text, err := unquote(value)
	if err != nil {
		return nil, fmt.Errorf("%q %w", name, err)
	}
	return text, nil
}
