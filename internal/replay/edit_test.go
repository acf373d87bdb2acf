package replay

import (
	"fmt"
	"strings"
	"testing"

	"kwhere/internal/records"
	"kwhere/internal/serde"
	"kwhere/internal/serde/registry"
	"kwhere/internal/serde/registrytest"
	"kwhere/kafka/record"
)

func TestAnEditChangesOnlyWhatItNames(t *testing.T) {
	url := registrytest.Start(t,
		registrytest.Schema{ID: 1, Subject: "t-value",
			Text: `{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"zip","type":"string"}]}`},
		registrytest.Schema{ID: 2, Subject: "t-value", Version: 2, Type: "PROTOBUF",
			Text: `syntax = "proto3"; message M { int64 id = 1; string zip = 2; }`})
	client, err := registry.New(registry.Config{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	decoder, err := serde.NewDecoder(t.Context(), serde.Format{}, serde.Format{}, client)
	if err != nil {
		t.Fatal(err)
	}
	const (
		plain = `{ "z": 9007199254740993, "big": 123456789012345678901234567890, "price": 1.10, "s": "\u00fc", "zip": null }`
		avro  = "\x00\x00\x00\x00\x01\x82\x80\x80\x80\x80\x80\x80\x20" // and the id 2^53+1
		proto = "\x00\x00\x00\x00\x02\x00\x08\x81\x80\x80\x80\x80\x80\x80\x10"
	)
	for _, c := range []struct{ value, edit, want, refusal string }{
		{value: plain, edit: `.value.zip = "1" | .value.a = .value.z + 2`,
			want: `{"z":9007199254740993,"big":123456789012345678901234567890,"price":1.10,"s":"\u00fc","zip":"1","a":9007199254740995}`},
		{value: plain, edit: `.`, want: plain},
		{value: plain, edit: `.value.zip = null`, want: plain},
		{value: plain, edit: `{key, value, headers}`, want: plain},
		{value: `{"id":`, edit: `.value += "2}"`, want: `{"id":2}`},
		{value: "\xff\x00", edit: `.headers += [{key: "a", value: "b"}]`, want: "\xff\x00"},
		{value: "\xff\x00", edit: `.value_b64 = "/w=="`, want: "\xff"},
		{value: avro + "\x02a", edit: `.value.zip = "bc"`, want: avro + "\x04bc"},
		{value: proto + "\x12\x01a", edit: `.value.zip = "bc"`, want: proto + "\x12\x02bc"},
		{value: avro + "\x02a", edit: `.value.zip = 5`, refusal: "does not fit"},
		{value: proto + "\x18\x01", edit: `.value.zip = "bc"`, refusal: "drops the fields"},
		{value: "\x00\x00\x00\x00\x09abcdef", edit: `.value = {}`, refusal: "did not decode"},
		{value: "\xff\x00", edit: `.value = "a"`, refusal: "did not decode"},
		{value: plain, edit: `.zip = "1"`, refusal: "is .value.zip"},
		{value: plain, edit: `.partition = 3`, refusal: "it sets .partition"},
		{value: plain, edit: `., .`, refusal: "the one record"},
		{value: plain, edit: `empty`, refusal: "the one record"},
		{value: plain, edit: `.headers = {a: "b"}`, refusal: "must be a list"},
	} {
		e, err := newEditor(c.edit, decoder)
		if err != nil {
			t.Fatal(err)
		}
		read := &records.Record{Batch: &records.Batch{}, Record: record.Record{
			Key: []byte{0xfe}, Value: []byte(c.value), Headers: []record.Header{{Key: "n", Value: []byte{0, 0, 0, 7}}},
		}}
		read.Batch.Topic = "t"
		got, err := e.apply(t.Context(), read)
		switch {
		case c.refusal != "" && strings.Contains(fmt.Sprint(err), c.refusal):
		case c.refusal != "" || err != nil || string(got.Value) != c.want:
			t.Errorf("%s on %q gives %q, %v", c.edit, c.value, got.Value, err)
		case string(got.Key) != "\xfe" || string(got.Headers[0].Value) != "\x00\x00\x00\x07":
			t.Errorf("%s gives the key %q and the headers %q", c.edit, got.Key, got.Headers)
		}
	}
}
