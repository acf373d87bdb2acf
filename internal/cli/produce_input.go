package cli

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"

	"kwhere/kafka/producer"
	"kwhere/kafka/record"
)

// lineParser turns a line of input into a record.
type lineParser struct {
	template               producer.Record // what the flags give every record
	encodeKey, encodeValue encodeFunc

	separator []byte

	jsonl, restamp, keepPartition bool
}

func (p *lineParser) parse(line []byte) (r producer.Record, err error) {
	if p.jsonl {
		return p.parseJSON(line)
	}
	var key []byte
	if len(p.separator) > 0 {
		if before, after, found := bytes.Cut(line, p.separator); found {
			key, line = before, after
		}
	}
	r = p.template
	if r.Key, err = p.encodeKey(key); err == nil {
		r.Value, err = p.encodeValue(line)
	}
	return r, err
}

// inputPair is the key and the value of a record or a header in JSON.
type inputPair struct {
	Key      inputText `json:"key"`
	KeyB64   inputText `json:"key_b64"`
	Value    inputText `json:"value"`
	ValueB64 inputText `json:"value_b64"`
}

// inputText is a JSON string or null, and tells both from an absent field.
type inputText struct {
	present bool
	text    []byte
	wrong   bool // neither a string nor null
}

func (t *inputText) UnmarshalJSON(data []byte) error {
	var text *string
	*t = inputText{present: true, wrong: json.Unmarshal(data, &text) != nil}
	if text != nil {
		t.text = []byte(*text)
	}
	return nil
}

// pickBytes takes the base64 form as it is, and the plain one through encode.
func pickBytes(name string, plain, b64 inputText, encode encodeFunc) ([]byte, error) {
	switch {
	case plain.wrong || b64.wrong:
		return nil, fmt.Errorf("%q must be a string or null: JSON inside it has to be quoted", name)
	case b64.text == nil:
		return encode(plain.text)
	case plain.text != nil:
		return nil, fmt.Errorf("it has both %q and \"%s_b64\": keep one", name, name)
	}
	data, err := base64.StdEncoding.AppendDecode([]byte{}, b64.text)
	if err != nil {
		return nil, fmt.Errorf("\"%s_b64\" is not base64: %w", name, err)
	}
	return data, nil
}

func (p inputPair) bytes(encodeKey, encodeValue encodeFunc) (key, value []byte, err error) {
	if key, err = pickBytes("key", p.Key, p.KeyB64, encodeKey); err == nil {
		value, err = pickBytes("value", p.Value, p.ValueB64, encodeValue)
	}
	return key, value, err
}

type inputRecord struct {
	inputPair
	Partition *int32      `json:"partition"`
	Timestamp *int64      `json:"timestamp"`
	Headers   []inputPair `json:"headers"`
	Marker    string      `json:"marker"`
}

const recordInJSON = `{"key":"k","value":"v","headers":[{"key":"h","value":"1"}]}`

func decodeInputRecord(line []byte) (in inputRecord, _ error) {
	if !utf8.Valid(line) {
		// encoding/json would put U+FFFD in place of the bytes.
		return in, errors.New("it is not UTF-8: save the file as UTF-8, or give the bytes in key_b64 or value_b64")
	}
	err := json.Unmarshal(line, &in)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return in, fmt.Errorf("%q cannot be a JSON %s: partition and timestamp are whole numbers, and a line looks like %s", wrong.Field, wrong.Value, recordInJSON)
	} else if ok {
		return in, fmt.Errorf("it is a JSON %s, and each line must be one object like %s", wrong.Value, recordInJSON)
	} else if err != nil {
		return in, fmt.Errorf("it is not JSON (%w): each line must be one object like %s", err, recordInJSON)
	}
	if in.Marker != "" {
		return in, errors.New("it is a transaction's marker, which only a broker writes: export without --markers")
	}
	if !in.Value.present && !in.ValueB64.present {
		// Taking this for null would turn any stray object into a tombstone.
		return in, errors.New(`it has no "value": write "value":null for a tombstone, or use --input lines to send the line itself`)
	}
	return in, nil
}

func (p *lineParser) parseJSON(line []byte) (producer.Record, error) {
	r := p.template
	in, err := decodeInputRecord(line)
	if err != nil {
		return r, err
	}
	if r.Key, r.Value, err = in.bytes(p.encodeKey, p.encodeValue); err != nil {
		return r, err
	}
	r.Headers = make([]record.Header, 0, len(in.Headers)+len(p.template.Headers))
	for i, header := range in.Headers {
		key, value, err := header.bytes(verbatim, verbatim)
		if err == nil && key == nil {
			err = errors.New(`it has no "key"`)
		}
		if err != nil {
			return r, fmt.Errorf("header %d: %w", i+1, err)
		}
		r.Headers = append(r.Headers, record.Header{Key: string(key), Value: value})
	}
	r.Headers = append(r.Headers, p.template.Headers...)
	if in.Timestamp != nil && *in.Timestamp != record.NoTimestamp && !p.restamp {
		r.Timestamp = time.UnixMilli(*in.Timestamp)
	}
	if p.keepPartition {
		if r.Partition = in.Partition; r.Partition == nil {
			return r, errors.New(`it has no "partition", which --keep-partition needs`)
		}
	}
	return r, nil
}
