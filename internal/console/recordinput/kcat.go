package recordinput

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"kwhere/kafka/record"
)

// kcat -J prints, with bytes that are not UTF-8 left raw inside the strings:
//
//	{"topic":"t","partition":0,"offset":1,"tstype":"create","ts":1700000000000,"broker":1,"headers":["h","1"],"key":"k","payload":"v"}
var (
	kcatFields           = []string{"topic", "partition", "ts", "headers", "key", "payload", "key_error", "payload_error"}
	kcatDescribingFields = []string{"offset", "tstype", "broker", "key_schema_id", "value_schema_id"}
)

func (p *envelopeParser) parseKcat(r *Record) (err error) {
	if err := checkNames(p.fields, kcatFields, kcatDescribingFields); err != nil {
		return err
	}
	if err := p.readOrigin(r, "ts"); err != nil {
		return err
	}
	r.Key, err = p.kcatBytes("key", "key", p.options.KeyFormat)
	if err != nil {
		return err
	}
	r.Value, err = p.kcatBytes("payload", "value", p.options.ValueFormat)
	if err != nil {
		return err
	}
	return p.readHeaders(r, p.kcatHeaders)
}

func (p *envelopeParser) kcatBytes(name, part string, format Format) ([]byte, error) {
	value := p.fields.get(name)
	switch {
	case p.fields.get(name+"_error") != nil:
		// kcat prints null in its place, which would be sent as a tombstone.
		return nil, fmt.Errorf("kcat could not decode the %s, and left its bytes out: export without -s", part)
	case p.fields.get(part+"_schema_id") != nil && format.IsZero():
		return nil, fmt.Errorf("kcat decoded the %s, and left its bytes out: export without -s, or give --%[1]s-format", part)
	case p.fields.get(part+"_schema_id") != nil:
		return format.Encode(part, value)
	}
	text, err := inputText(name, part, value, format)
	if err != nil {
		return nil, err
	}
	return format.Encode(part, text)
}

// kcatHeaders reads names and values that alternate in one array.
func (p *envelopeParser) kcatHeaders(value jsontext.Value) (headers []record.Header, _ error) {
	if value.Kind() == '{' {
		return p.headerMembers()
	}
	if len(p.items)%2 != 0 {
		return nil, errors.New(`"headers" lacks its last value: beside "payload" it is a list like ["name","value"], as kcat prints it`)
	}
	for i := 0; i < len(p.items); i += 2 {
		name, nameErr := stringField("name", p.items[i].value)
		value, valueErr := stringField("value", p.items[i+1].value)
		if err := errors.Join(nameErr, valueErr); err != nil {
			return nil, fmt.Errorf("header %d: %w", i/2+1, err)
		}
		headers = append(headers, record.Header{Key: string(name), Value: value})
	}
	return headers, nil
}
