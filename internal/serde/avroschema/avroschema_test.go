package avroschema

import (
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"github.com/twmb/avro"
)

const (
	money = `{"type":"bytes","logicalType":"decimal","precision":10,"scale":2}`
	order = `{"type":"record","name":"Order","namespace":"shop","fields":[
		{"name":"id","type":"long"},
		{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","PAID"]},"default":"NEW"},
		{"name":"before","type":"State","default":"PAID"},
		{"name":"lines","type":{"type":"array","items":{"type":"record","name":"Line","fields":[{"name":"price","type":["null",` +
		money + `]}]}},"default":[]},
		{"name":"next","type":["null","Order"],"default":null}]}`
)

func logical(base, name string) string { return `{"type":"` + base + `","logicalType":"` + name + `"}` }

func mustParse(t testing.TB, text string, references ...string) *Schema {
	t.Helper()
	s, err := Parse(text, references...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

var pairs = []struct{ schema, hex, json string }{
	{`["null",` + money + `]`, "02040fda", `40.58`},
	{money, "0280", `-1.28`},
	{money, "040080", `1.28`},
	{money, "0200", `0.00`},
	{`{"type":"fixed","name":"F","size":4,"logicalType":"decimal","precision":6,"scale":3}`, "ffffffff", `-0.001`},
	{`"long"`, "8280808080808020", `9007199254740993`},
	{`"float"`, "cdcc8c3f", `1.1`},
	{`"boolean"`, "01", `true`},
	{`"bytes"`, "0641ff22", `"A\u00ff\u0022"`},
	{`"string"`, "083cc3a90a", `"<é\n"`},
	{logical("int", "date"), "01", `"1969-12-31"`},
	{logical("int", "time-millis"), "d20f", `"00:00:01.001"`},
	{logical("int", "time-millis"), "01", `-1`},
	{logical("long", "timestamp-millis"), "01", `"1969-12-31T23:59:59.999Z"`},
	{logical("long", "timestamp-millis"), "feffffffffffffffff01", `9223372036854775807`},
	{logical("long", "timestamp-nanos"), "ffffffffffffffffff01", `"1677-09-21T00:12:43.145224192Z"`},
	{logical("long", "local-timestamp-micros"), "02", `"1970-01-01T00:00:00.000001"`},
	{logical("string", "timestamp-millis"), "0261", `"a"`},
	{`{"type":"fixed","name":"U","size":16,"logicalType":"uuid"}`,
		"123e4567e89b12d3a456426614174000", `"123e4567-e89b-12d3-a456-426614174000"`},
	{`{"type":"fixed","name":"D","size":12,"logicalType":"duration"}`, "010000000200000003000000", `{"months":1,"days":2,"millis":3}`},
	{`{"type":"map","values":"int"}`, "04027a0202610400", `{"z":1,"a":2}`},
	{`["int","long"]`, "020e", `{"long":7}`},
	{`["null","double"]`, "02000000000000f87f", `"NaN"`},
	{`["string","double"]`, "02000000000000f87f", `{"double":"NaN"}`},
	{`["string","double"]`, "00064e614e", `"NaN"`},
	{`["string",{"type":"map","values":"string"}]`, "02020c737472696e67026100", `{"string":"a"}`},
	{order, "020200020000020400000000", `{"id":1,"state":"PAID","before":"NEW",` +
		`"lines":[{"price":null}],"next":{"id":2,"state":"NEW","before":"NEW","lines":[],"next":null}}`},
}

func TestBothWays(t *testing.T) {
	for _, c := range pairs {
		s := mustParse(t, c.schema)
		data, _ := hex.DecodeString(c.hex)
		if got, err := s.Decode(data); err != nil || string(got) != c.json {
			t.Errorf("%s: %s decodes as %s, %v; want %s", c.schema, c.hex, got, err, c.json)
		}
		if got, err := s.Encode([]byte(c.json)); err != nil || hex.EncodeToString(got) != c.hex {
			t.Errorf("%s: %s encodes as %x, %v; want %s", c.schema, c.json, got, err, c.hex)
		}
		var v any
		if rest, err := avro.MustParse(c.schema).Decode(data, &v); err != nil || len(rest) > 0 {
			t.Errorf("%s: another decoder refuses %s: %v", c.schema, c.hex, err)
		}
	}
}

func TestEncodeTakesOtherSpellings(t *testing.T) {
	for _, c := range []struct{ schema, json, hex string }{
		{order, `{"id":1}`, "0200020000"},
		{order, `{"next":{"shop.Order":{"id":2}},"id":1}`, "02000200020400020000"},
		{`{"type":"record","name":"R","fields":[{"name":"a","type":` + money + `,"default":"\u000f\u00da"}]}`, `{}`, "040fda"},
		{money, `"40.580"`, "040fda"},
		{`["int","long"]`, `4294967296`, "028080808020"},
		{logical("long", "timestamp-millis"), `"1970-01-01T01:00:01+01:00"`, "d00f"},
		{`["null",` + logical("long", "timestamp-millis") + `]`, `{"long":1000}`, "02d00f"},
	} {
		if got, err := mustParse(t, c.schema).Encode([]byte(c.json)); err != nil || hex.EncodeToString(got) != c.hex {
			t.Errorf("%s encodes as %x, %v; want %s", c.json, got, err, c.hex)
		}
	}
}

func TestEncodeNamesTheField(t *testing.T) {
	for input, want := range map[string]string{
		`{}`:                       "field id: missing",
		`{"id":"7"}`:               `field id: want long, got "7"`,
		`{"id":1.5}`:               "field id: want long",
		`{"id":1,"id":2}`:          "field id: given twice",
		`{"id":1,"stat":"NEW"}`:    "field stat: shop.Order has no such field, only id, state",
		`{"id":1,"state":"LOST"}`:  "not one of NEW, PAID",
		`{"id":1,"next":{"id":0.}`: "not valid JSON at line 1",
		`{"id":1,"next":{"id":9223372036854775808}}`:       "field next.id: 9223372036854775808 is out of range",
		`{"id":1,"lines":[{"price":1},{"price":1.005}]}`:   "field lines[1].price: 1.005 has more than the 2 decimal places",
		`{"id":1,"lines":[{"price":123456789}]}`:           "more than the 10 digits",
		`{"id":1,"lines":[{"price":true}]}`:                "want null or decimal(10,2), got true",
		`{"id":1,"next":{"shop.Order":{"id":1,"next":5}}}`: "field next.next: want null or shop.Order",
	} {
		if _, err := mustParse(t, order).Encode([]byte(input)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", input, err, want)
		}
	}
	if _, err := mustParse(t, logical("long", "timestamp-millis")).Encode([]byte(`"2026-01-01T00:00:00.0001Z"`)); err == nil {
		t.Error("microseconds were dropped silently")
	}
}

func TestDecodeRefusesWhatDoesNotFit(t *testing.T) {
	for _, c := range []struct{ schema, hex, want string }{
		{order, "02", "field state: the data ends early"},
		{order, "0208", "no symbol 4"},
		{order, "020000000000", "1 of 6 bytes are left over"},
		{order, strings.Repeat("0200000002", 2000), "past the limit"},
		{`"string"`, "feffffffffffffff7f", "ends early"},
		{`"string"`, "02ff", "UTF-8"},
		{`"int"`, "8080808020", "too large"},
		{`{"type":"array","items":"null"}`, "feffffffffffffff7f", "past the limit"},
	} {
		data, _ := hex.DecodeString(c.hex)
		if _, err := mustParse(t, c.schema).Decode(data); err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 300 {
			t.Errorf("%.20s: %v; want %q", c.hex, err, c.want)
		}
	}
}

func TestBlocksWithSizesAndReferences(t *testing.T) {
	s := mustParse(t, `{"type":"array","items":"a.E"}`, `{"type":"enum","name":"a.E","symbols":["X","Y"]}`)
	if got, err := s.Decode([]byte{3, 4, 0, 2, 2, 2, 0}); string(got) != `["X","Y","Y"]` {
		t.Errorf("got %s, %v", got, err)
	}
}

func FuzzDecodeThenEncode(f *testing.F) {
	var schemas []*Schema
	for i, c := range pairs {
		data, _ := hex.DecodeString(c.hex)
		schemas = append(schemas, mustParse(f, c.schema))
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte) {
		s := schemas[int(i)%len(schemas)]
		text, err := s.Decode(data)
		if err != nil {
			return
		}
		again, err := s.Encode(text)
		if json.Valid(text) && err != nil && strings.Contains(err.Error(), "digits of decimal") {
			return // a writer may ignore the precision
		}
		if same, _ := s.Decode(again); err != nil || string(same) != string(text) {
			t.Errorf("%x is %s, then %x, %v, then %s", data, text, again, err, same)
		}
	})
}
